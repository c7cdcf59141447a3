package fca

// Frames, in seconds.
const (
	liveFrame    = 0.064 // Longer frames separate no better at a short delay, and cost more.
	offlineFrame = 0.128
	onsetFrame   = 0.016 // Short enough to hold a sound's direct path before most of its echoes.
	judgeHop     = 0.008 // The least time between two estimates of the talkers' powers.
	learnHop     = 0.032
	learnLag     = 0.1 // A frame is learned from once it is known who spoke this long after it.
	lookAhead    = 1.0 // Offline, the scene is learned this far ahead of the frame that it separates.
	introSeconds = 4.0
	pastSeconds  = 0.5 // A newcomer is taught from this much of the past.
)

// Onsets and places.
const (
	onsetLowHz, onsetHighHz = 600, 7000
	onsetRise               = 1.5   // A cell is an onset if it has this many times the recent power,
	onsetOverFloor          = 3     // and this many times the noise.
	onsetMemory             = 0.03  // Seconds in which that recent power falls by e.
	sightingFrames          = 2     // Onset frames that make one sighting.
	leastOnsets             = 0.015 // The share of their cells that must be onsets.
	leastFocus              = 0.3   // How well one position must explain them: 0 is chance, and 1 is exactly.

	gainFocus    = 0.6
	finestDelay  = 30e-6 // Seconds. Positions whose delays differ by less are alike on any array,
	finestAngle  = 0.25  // as are those within this many radians on a large one.
	samePlace    = 0.48  // The distance within which a sighting belongs to a place.
	placeMemory  = 0.06  // The weight of sightings over which a place's position is averaged.
	placeSeconds = 0.5   // An unclaimed place fades by e in this time.
	leastPlace   = 0.03  // The weight at which it becomes a candidate.
)

// Newcomers.
const (
	gainDrift                     = 0.03  // Bits in each cell by which a candidate must explain the sound better than the rest do.
	enoughGain                    = 0.012 // Bit-seconds beyond that which make it real.
	candidateSeconds              = 0.8   // It is dropped after this long without any.
	leastVoicing                  = 3.3   // The cepstral peak of a voiced frame.
	voicedSeconds                 = 0.012 // How much of such sound makes it a talker.
	lowestPitchHz, highestPitchHz = 70, 400
	loudestSeconds                = 0.5
	mostClicks                    = 0.35
	leastHeard                    = 0.008
	clickMemory                   = 3
	faintVoice                    = 2
	harmonicsHz                   = 2000
	mostKurtosis                  = 10
	leastRipple                   = 0.05
	unvoicedCost                  = 0.2
	mostDoubt                     = 0.3
	rivalShare                    = 1.0
	voicedShare                   = 0.2
	strangerSeconds               = 0.08
	thingSeconds                  = 10
	anchorMemory                  = 2.0
	farWeight                     = 0.8
	shortDelay                    = 0.7e-3
	longDoubt                     = 0.85
	fixedMemory                   = 20
	lateGain                      = 0.04
	offlineLateGain               = 0.12
	lateSeconds                   = 0.08
	lateRise                      = 0.04
	fixedReach                    = 0.12
	fixedStretches                = 6
	walkReach                     = 2
	mostReach                     = 0.75
)

// The mixture.
const (
	bandLowHz, bandHighHz = 250, 5000 // The band that says who speaks.
	floorSeconds          = 8         // How long a sound must last to be steady noise.
	noiseCap              = 4         // Noise is at most this many times the floor,
	soundFloor            = 3         // and any other sound at least this many.
	sharpness             = 1.0
	priorFloor            = 0.002 // Keeps a silent talker able to start.
	priorRounds           = 2
	priorSeconds          = 0.02
	leadSeconds           = 0.1
	speakingShare         = 0.12 // Of the band's cells.
)

// Learning. Weights are in seconds of a source's own sound in a bin.
const (
	talkerMemory = 3
	noiseMemory  = 10.0
	roomMemory   = 5.0
	guessWeight  = 0.05 // Of the covariance that a position implies, for each microphone.
	directShare  = 0.7  // Of the direct sound in that guess.
	diagonalLoad = 1e-4
	youngLoad    = 1e-5
	presenceSpan = 0.15 // Seconds before a frame in which a talker still counts as present.
	refreshHop   = 0.128
	roomDecay    = 0.5 // A cell is reverberation if it has less than this share of the recent power.
)

// The filter.
const (
	levelSeconds = 0.03
	feedback     = 0.7
	noiseGain    = 2.5
	leastActive  = 0.015
	roomTone     = 0.18 // The gain of the noise that stays on every track: -15 dB.
)

const (
	roomDrop = 2
	noiseOwn = 0.5
)

// The linear filter.
const (
	overlapSeconds = 2.5
	enoughOverlap  = 0.68
	overlapShare   = 0.12
	trebleLowHz    = 2500
	trebleHighHz   = 6000
	stillStretch   = 0.15
	stillStretches = 8
	stillMemory    = 20
	leastStretches = 4
	stillEnough    = 0.78
	stillRatio     = 0.92
	denseOverlap   = 0.3
	presentSeconds = 15
	densitySeconds = 8
	closeLead      = 2.5
	closeDelay     = 0.8e-3
	stillReal      = 0.85
	enoughReal     = 0.95
	outlookHop     = 0.25
	backlogSeconds = 12
	catchUpSteps   = 4
	firstPatience  = 3
	provenPatience = 15
	firstRest      = 30
	longestRest    = 600
	mostMisfit     = 0.007
	stillMisfit    = 0.03
	linearSeconds  = 1.5
	matchSeconds   = 4.0
)
