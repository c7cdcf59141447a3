package fca

// The tuned numbers that several files share, or that were chosen by measurement. Times are in seconds, and ratios of level are in power, unless a comment says otherwise.

// The time scales of talk. Every memory and wait is one of these, unless measurement has shown that it needs its own.
const (
	phoneSeconds    = 0.03
	syllableSeconds = 0.125
	wordSeconds     = 0.5
	phraseSeconds   = 0.8 // Also the longest pause between words.
	turnSeconds     = 4
	exchangeSeconds = 12 // A few turns, in which whoever is present mostly speaks.

	reviewSeconds = wordSeconds / 2 // Between decisions that need not follow each frame.
)

// Frames.
const (
	liveFrame    = 0.064 // Longer frames separate no better at a short delay, and cost more.
	offlineFrame = 0.128
	onsetFrame   = 0.016 // Short enough to hold a sound's direct path before most of its echoes.
	updateHop    = 0.008 // Between estimates of who sounds. Twice this costs 0.4 dB, mostly in overlap and at onsets.

	ambientSlower = 4 // The covariances of the noise and the room are inverted this many times less often than a talker's.

	bandLowHz, bandHighHz     = 125, 5000  // The band that says who speaks.
	trebleLowHz, trebleHighHz = 2500, 6000 // The one that shows small movements.
)

// Onsets, and the sightings that they make.
const (
	onsetLowHz     = 375   // Lower, a short frame tells too little of delays.
	onsetRise      = 1.5   // A cell is an onset beyond this many times the recent power, and soundFloor times the noise.
	sightingFrames = 2     // So few that one talker mostly has all of their onsets.
	leastOnsets    = 0.015 // The share of their cells that must be onsets.
	leastFocus     = 0.24  // How well one position must explain them: 0 is chance, and 1 is exactly.
	gainFocus      = 0.6   // How far unequal gains count towards that. Two close talkers at once have those too.

	shortDelay = 1e-3 // The longest across a tabletop array, or round a head.
	longDoubt  = 0.85 // A correlation within it beats a peak beyond that is not this much higher.
)

// The balance of the microphones.
const (
	betweenWords = 0.01 // Of the latest peak.
	peakSeconds  = 60   // The memory of each microphone's.

	usualImbalance, mostImbalance = 0.25, 0.01 // Down to the first is left alone, and at most the second is made up for.
)

// Polarity. Evidence is how far a microphone's correlation peaks beyond its trough, in the weights of sightings.
const (
	mostWiring    = 0.3    // The most that is kept.
	doubtedWiring = -0.005 // Under this, sightings are not believed,
	wrongWiring   = -0.03  // and under this the microphone is taken the other way round.
	doubtKept     = 0.98   // Of evidence under zero, from one sighting to the next.
)

// Places. Distances are those of position.distance, and weights those of sightings.
const (
	finestDelay = 30e-6 // Positions whose delays differ by less are alike on any array.

	mostUnevenness = 5 // Where a small array's gains differ, by up to 12 dB, delays count up to this many times more.
	soleGains      = 5 // Gains count this many times more where there are no delays, as between coincident capsules.

	samePlace = 0.35 // The distance within which a sighting is a seated person's.
	walkReach = 2    // It grows by this many times the distance that they have lately come,
	mostReach = 0.5  // up to where neighbours at a table begin.
	soundBias = 0.5  // Of two places that a sighting is near, it is this much nearer to one that has all the sound.
	farWeight = 0.8  // A sighting loses this much of its weight for each unit of distance.

	placeMemory, anchorMemory = 0.06, 2 // Weights: a few onsets, and a few seconds of speech.
	roamMemory                = 1       // That of how far someone is from their anchor, and their sightings from them.

	farDelay = 4 * finestDelay // The most that one sighting moves a delay.

	leastPlace = 0.03 // The weight at which a place that is no source's becomes a candidate.

	closeLead = 2.5 // A microphone is someone's own if the others hear them this much fainter, or well after.

	swayDelay = 0.2e-3 // Among such microphones, a swaying head changes a delay by this much: about 7 cm.
)

// Presence. A place that is far off also fits the echoes of others, but their onsets do not come from it.
const (
	presenceShare = 0.25  // A place is fully present with this share of the latest sightings,
	presenceFloor = 0.002 // or while they weigh less than this in all.

	leastHeeded   = 0.85 // An absent place's likelihood is scaled by this in the E-step, since sightings miss words in overlap,
	leastLearning = 0.1  // and by this in the M-step.

	faintShare    = 0.08 // A place speaks if it has this share of the greatest loudness of late.
	speakPresence = 0.6  // One that is this present has onsets of its own.
)

// Links, which say how easily someone could have got from one place to another.
const (
	mostNear = 0.8 // Two places that the filter tells apart are never quite one.

	// Distances are measured against this many times the finest delay, plus this many times how far someone roams.
	linkFinest = 1.2
	linkRoam   = 5
	nearPlace  = 0.15 // Nearness is greatest up to this distance,
	farPlace   = 0.7  // and nothing from this.

	sameWords  = 0.8  // The loudness of one voice that is split between two places has a correlation above this,
	otherWords = 0.55 // and two voices under this.
)

// gainDrift is what chance and a talker's own echoes gain in the trial of a candidate, in bits of likelihood for each cell.
const gainDrift = 0.03

// Signatures, and the rivals that they find. Advantages are in the bits of a trial's gain.
const (
	blurHz = 200 // A room's ripple averages out within about this.

	surpriseDrift, enoughSurprise = 0.05, 0.05 // What a turn of the head costs, and the bit-seconds beyond that which call a rival.

	leastAdvantage = 0.1 // With less, a place has no signature, as a walker's has not.

	leanGain     = 0.45 // What a rival typically gains when someone leans.
	rivalSeconds = 30   // Of speech in all, after which a lean is as likely as a newcomer.
)

// Speech, and its spells.
const (
	leastSpeech = 0.45 // The speech model's probability, above which somebody speaks.
	maskFloor   = 0.1  // The share of all the sound that the model hears beside a source's own.

	plainSpeech, plainStride = 0.9, 4 // Above this probability, it hears one frame in so many of a known talker.

	speechEnough = 0.02 // The evidence that makes a talker.

	leastPurity = 0.6 // A frame tells of a voice if that has more than this share of the energy of all places.

	spellSeconds = 1.5 // The longest spell,
	pauseSeconds = 0.4 // and the longest pause in one.

	otherPlace = 0.1 // A line of a script is this much further from any place but its own.
	micLead    = 1.6 // With hindsight, someone sounds like the first microphone that is within this of their loudest.
)

// The mixture. Shares are of the band's cells.
const (
	soundFloor = 3 // Any sound but steady noise is at least this many times the floor.

	priorFloor    = 0.002 // Keeps a silent talker able to start.
	priorSeconds  = 0.02  // The memory of recent shares. More blunts the first word at a close microphone.
	priorRounds   = 2
	speakingShare = 0.08
	leastActive   = 0.015 // A source with less is left out of the filter.
)

// Learning. Memories and weights are in seconds of a source's own sound in a bin.
const (
	learnLag     = 0.1 // A frame is learned from once it is known who spoke this long after it.
	lookAhead    = 1.0 // Offline, the scene is learned this far ahead of the frame that it separates.
	batchSeconds = 0.4 // The scene is handed on this often. Shorter batches would mostly wake threads.

	surveyedEchoes = 120 // Offline, the late echoes are first learned from this much of the start.

	youngSeconds = 2   // Of speech, after which a talker is known well.
	roomDecay    = 0.5 // A cell is reverberation if it has less than this share of the recent power.

	guessWeight = 0.05 // Of the covariance that a position implies, for each microphone.
	directShare = 0.8  // Of the direct sound in that guess,
	trialShare  = 0.6  // and in a candidate's, who may be far off or face away.

	// For each unit of distance that someone has come beyond swayReach, their guess gains as much direct sound
	// again, and walkDiffuse times as much reverberation. Forgetting instead leaves too little to go by.
	swayReach, walkDiffuse = 0.05, 4

	diagonalLoad = 1e-4 // Of the trace. Much more would blur what small arrays hear in the bass.
	youngLoad    = 1e-5 // More, over the weight so far.
)

// The Wiener filter.
const (
	noiseOwn    = 0.5  // How much of the E-step's power for the noise is added, which follows babble.
	roomDrop    = 2    // The room counts once its share is this many times the known sources'.
	roomTone    = 0.18 // The amplitude of the noise that stays on every track: -15 dB.
	roomToneCap = 1.7  // A cell has at most this many times the floor before that, so that few of the noise's own are cut.
	lateSeconds = 0.1  // The memory of the power of a moment ago.
)

// A strictness says how readily sound is put down to noise, or to a known place. More noise is cleaner in babble and
// helps a recogniser, but drops faint words, and leaves quiet turns worse than at the microphone.
type strictness struct {
	noiseCap  float32 // The mixture's noise is at most this many times the floor,
	noiseGain float32 // and the filter's at least this many.
	lateGain  float32 // The share of the power of a moment ago that is late echoes which prediction has missed.

	// Positions within this many radians are alike on a large array. Finer places keep a walker off a neighbour, but
	// more of them only share one voice, and a script would keep those.
	finestAngle float32
	enoughGain  float64 // The bit-seconds beyond gainDrift that make a candidate real: about a syllable.

	youngMisfit float64 // The linear filter is of some use up to this many times the misfit that it should have, since it may still be settling.
}

// Offline, longer frames and hindsight tell speech from the rest more surely.
var (
	liveStrictness    = strictness{noiseCap: 4, noiseGain: 1.7, finestAngle: 0.2, enoughGain: 0.008, youngMisfit: 4}
	offlineStrictness = strictness{noiseCap: 7, noiseGain: 3.5, lateGain: 0.04, finestAngle: 0.25, enoughGain: 0.012, youngMisfit: 1.4}
)

// Stillness. A ratio is that of persistence.ratio.
const (
	stillStretches = 8    // The older stretch is the first of this many.
	stillMemory    = 20   // Stretches.
	leastStretches = 4    // To judge all talkers by, in a hurry,
	fixedStretches = 6    // and one.
	leastLikeness  = 0.33 // Of a loudspeaker's ripple to the last.
	chanceLikeness = 0.1  // Under this, the ratio is one of two random numbers.
	stillRatio     = 0.92 // Sources are still from this ratio on,
	stillEnough    = 0.78 // and until it falls under this.
)

// Background.
const (
	constantShare       = 0.85 // Of the time, in which something sounds that hardly pauses.
	backgroundRatio     = 0.87 // It is background with this lasting ratio,
	backgroundAdvantage = 0.2  // and a signature this sharp, which babble lacks.

	caution = 2 // It counts this many times less in the filter, since a lost word costs more than a leak.
)

// The linear filter.
const (
	densitySeconds, denseOverlap = 8, 0.35 // Conversation has a tenth, and two who never stop a half.
	enoughReal, stillReal        = 0.95, 0.85
	leastReal                    = 0.7 // A talker in a mix has more realness, and one to the side of an array under 0.6.
	mostClipMics                 = 8   // With more, a short clip does not wake it on the off chance.

	fillingFloor = 0.016 // Of the mean power: -18 dB.
	leastPaused  = 0.03  // Of the time. Lively talk stops for more, and music or two loudspeakers for less.

	catchUpSteps = 8 // When it wakes, it catches up at this many times the pace.

	firstRest, longestRest = 30, 600 // How long it sleeps after waking in vain.

	settledMisfit = 0.007                // It fits a still room this well once it has settled.
	trustedMisfit = 0.75 * settledMisfit // Among turns it is wholly believed up to this, and in a crowd up to twice this.

	wienerError = 0.2 // What the Wiener filter typically gets wrong of the energy that sources have at once.
)
