package iva

// The numbers in this file were tuned on simulated and measured rooms. Seconds count sound, not silence.

// phaseEnds holds the age, in seconds, at which each phase gives way to the next.
var phaseEnds = [settled]float64{searching: 2.5, watching: 3, reviewing: 6, unanchored: 8}

// When to learn, and how hard.
const (
	// fewestFrames is how many frames the first sweep needs.
	fewestFrames = 8

	// polishUpdates is how many more updates a finished recording gets once it falls silent.
	polishUpdates = 3

	// unrestSeconds is how much sound Fit.Misfit is averaged over.
	unrestSeconds = 3

	// restartAge is the most seconds that the model's age starts from after a change.
	restartAge = 2

	// An update comes after this share of the age in new sound. Past plateauAge seconds, more sound teaches
	// ever less, and the wait grows to longestInterval seconds.
	updateShare     = 0.11
	plateauAge      = 22
	longestInterval = 40

	// For each row, up to mostSearchedRows, an update sweeps over about this many seconds, in at most so many sweeps.
	sweepSeconds                 = 3.2
	mostSweeps, mostSearchedRows = 2, 4

	// passesPerSweep is how often each row moves for one set of covariances, which cost more.
	passesPerSweep = 2
)

// Frames.
const (
	// Frames of 0.25 s start to pay at an age of quarterSecondAge seconds. For other frames, that age grows by
	// the power frameGrowth of their length.
	quarterSecondAge, frameGrowth = 1.8, 1.65

	// Frames of over veryLongFrame seconds gain so little that they need framesPerMic of their own length for
	// each microphone.
	veryLongFrame, framesPerMic = 0.75, 8.5

	// How many frames cover each sample. Those under shortSeconds serve a young model, which needs all
	// that it can get of its little audio.
	shortOverlap = 4
	longOverlap  = 3
	shortSeconds = 0.3

	// highestHz is the top of the band that is separated. Tracks hold nothing above it.
	highestHz = 24000
)

// The treble.
const (
	// Every sweep learns the core, which is the whole band halved until it ends by coreHz. A band fades out over edgeHz.
	coreHz, edgeHz = 8000, 1000

	// The treble is learned again once this share of the model's age has passed, in so many passes.
	trebleShare, treblePasses = 0.5, 3

	// A row's variance there is its power in the core from guideHz on.
	guideHz = 1500
)

// The source model: a talker's variance in a bin is the power of its tile and those beside, a little of
// their power over all bins, and a floor. The last two are relative to the mean.
const (
	besideShare    = 0.25 // Of each neighbouring tile, against 1 for its own.
	broadbandShare = 0.012
	varianceFloor  = 1e-3

	// audible is the share of its typical power at which a row counts as talking.
	audible = 0.15
)

// Instantaneous mixes.
const (
	// One real matrix counts as unmixing the microphones once its outputs cohere less than the first of
	// these, and until they cohere more than the second.
	enteringCoherence, leavingCoherence = 0.04, 0.12

	// instantSeconds is how much of each talker's latest speech is enough for such a matrix.
	instantSeconds = 1.2
)

// Keeping each talker in one row across frequency.
const (
	// Bands are this wide, or this share of their frequency if that is more.
	narrowestBandHz, bandShare = 100, 0.15

	// Below harmonicHz a tile holds one pitch of a voice, so it is also compared with its harmonics.
	harmonicHz, lastHarmonic = 600, 4

	// inertia is how much better another order must score before a tile takes it.
	inertia = 0.05

	// anchorWeight is the say of the steering from before a change, and guideWeight that of a guide.
	anchorWeight, guideWeight = 0.15, 0.3

	// tdoaSeconds is how much audio it takes to halve the say of the TDOAs against the envelopes.
	tdoaSeconds = 7

	// bassHz is the top of the band in which one source often sounds alone: a bass line, hum, a low voice.
	bassHz = 150

	// twinShare is how much closer than their talkers' directions two rows must point to hold one source,
	// as a ratio of squared sines.
	twinShare = 0.2

	// clearShare is how much closer they must point to one direction than to the other. Room modes bend the
	// bass, and a wrong guess costs more than the split.
	clearShare = 0.4
)

// Detecting a change.
const (
	judgedTiles       = 96  // Enough to judge a model by.
	leakSeconds       = 1   // How far back leaks between rows are estimated.
	usualSeconds      = 6   // How far back the usual misfit is averaged,
	leastUsualSeconds = 0.6 // and how much sound it takes to know it.

	// A frame counts towards an alarm if its misfit is this many times the usual, and above the least.
	misfitJump, leastMisfit = 3, 0.015

	// alarmEvidence is in seconds, times the logarithm of how far the misfit exceeded that.
	alarmEvidence = 0.5
)

// Counting talkers.
const (
	// trialSeconds is how long after a change a spare row may try to find a talker.
	trialSeconds = 8

	// nextTrialSeconds is the least that the next row gets once one has found a talker.
	nextTrialSeconds = 2

	// secondsPerTalker is how much sound it takes before a further row finds a talker, and not half of one.
	secondsPerTalker = 2.2

	// faintDoubt is the doubt that a row earns for each factor of e by which it is fainter than all together.
	faintDoubt = 0.07

	// twinDoubt is what it earns for having the direction of a louder one.
	twinDoubt = 0.45

	// leastSpread is what one source stays under in a room, by its late echoes, and two exceed at a small array.
	leastSpread = 0.02

	// judgeSeconds is the seconds of sound that it takes to make or unmake a talker.
	judgeSeconds = 1.7

	// A row becomes a talker below the first doubt, and stops being one above the second. They are
	// lower by up to earlyCaution at first, when a voice and its echoes can differ by chance.
	talkerDoubt, echoDoubt, earlyCaution = 0.68, 0.86, 0.2

	// A talker has at least this share of the power, and varies by more than steady noise does.
	faintestLevel, leastModulation = 0.004, 0.19
)

// Choosing tracks and microphones.
const (
	// newSeconds is how long a new talker's track and microphone are provisional.
	newSeconds = 3.5

	// Another microphone takes over a track with this much more power: 0.5 dB at first, then 3 dB.
	newHopRatio, hopRatio = 1.12, 2

	// A close microphone gets closeRatio times the power of any other: 4.8 dB. That is measured below
	// closeHz, where a head or a housing casts no shadow.
	closeRatio, closeHz = 3, 700
)

// Fitting filters.
const (
	// fitsPerSecond paces a live learner, so that no step takes long. A fit counts twice the core's bins
	// times the microphones, and one second of audio pays for this many.
	fitsPerSecond = 1.5e6

	// leakWeight is how much worse it is to let another talker through than to distort this one.
	leakWeight = 1.4

	// lowestHz is where tracks start. Rumble below it is too steady to tell whose it is.
	lowestHz = 30

	// The iteration stops when a step takes less than this share off the error. The slow gains are in
	// the freedom that a third microphone gives, and only a settled model is exact enough to show them.
	roughProgress  = 0.1
	fineProgress   = 0.008
	mostIterations = 24

	// colourUses is how many fits share one measurement of the colour, which changes slowly.
	colourUses = 24
)
