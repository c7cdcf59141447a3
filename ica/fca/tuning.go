package fca

// The tuned numbers that several files share, or that were chosen by measurement. Times are in seconds, and ratios of level are in power, unless a comment says otherwise.

// Frames.
const (
	liveFrame    = 0.064 // Longer frames separate no better at a short delay, and cost more.
	offlineFrame = 0.128
	onsetFrame   = 0.016 // Short enough to hold a sound's direct path before most of its echoes.
	updateHop    = 0.008 // Between estimates of who sounds. Twice this costs 0.4 dB.

	refreshHop    = 0.128 // Between inversions of a talker's covariance.
	ambientSlower = 4     // Those of the noise and the room are this many times further apart.

	bandLowHz, bandHighHz     = 250, 5000  // The band that says who speaks.
	trebleLowHz, trebleHighHz = 2500, 6000 // The one that shows small movements.
)

// Onsets, and the sightings that they make.
const (
	onsetLowHz, onsetHighHz = 600, 7000

	onsetRise      = 1.5   // A cell is an onset beyond this many times the recent power,
	onsetOverFloor = 3     // and this many times the noise.
	onsetMemory    = 0.03  // Of that recent power.
	sightingFrames = 2     // So few that one talker mostly has all of their onsets.
	leastOnsets    = 0.015 // The share of their cells that must be onsets.
	leastFocus     = 0.3   // How well one position must explain them: 0 is chance, and 1 is exactly.
	gainFocus      = 0.6   // How far unequal gains count towards that. Two close talkers at once have those too.

	shortDelay = 0.7e-3 // The longest across a tabletop array.
	longDoubt  = 0.85   // A correlation within it beats a peak beyond that is not this much higher.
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
	finestDelay = 30e-6 // Positions whose delays differ by less are alike on any array,
	finestAngle = 0.25  // as are those within this many radians on a large one,

	mostUnevenness = 5 // Where a small array's gains differ, by up to 12 dB, delays count up to this many times more.
	soleGains      = 5 // Gains count this many times more where there are no delays, as between coincident capsules.

	samePlace  = 0.35 // The distance within which a sighting is a seated person's.
	walkReach  = 2    // It grows by this many times the distance that they have lately come,
	mostReach  = 0.5  // up to where neighbours at a table begin.
	soundBias  = 0.5  // Of two places that a sighting is near, it is this much nearer to one that has all the sound.
	fixedReach = 0.12 // That of a source which never sways.
	farWeight  = 0.8  // A sighting loses this much of its weight for each unit of distance.

	placeMemory, anchorMemory = 0.06, 2 // Weights: a few onsets, and a few seconds of speech.
	scatterMemory             = 0.5     // That of the mean distance of sightings.
	roamMemory                = 1       // That of how far someone is from their anchor.

	farDelay = 4 * finestDelay // The most that one sighting moves a delay.

	placeSeconds = 0.5  // The memory of a place that is no source's.
	leastPlace   = 0.03 // The weight at which it becomes a candidate.

	closeLead  = 2.5    // A microphone is someone's own if the others hear them this much fainter,
	sameGains  = 0.99   // Among such microphones, positions whose gains are this alike are one person's.
	closeDelay = 0.8e-3 // or this much later, which is further than across any tabletop array.

	swayDelay = 0.2e-3 // There, a swaying head changes a delay by this much: about 7 cm.

	// Whatever has closeOver times as much power there as at each of up to closeOthers more is theirs.
	closeOver, closeOthers = 5.7, 3
)

// Presence. A place that is far off also fits the echoes of others, but their onsets do not come from it.
const (
	presenceSeconds = 0.15  // The memory of sightings.
	presenceShare   = 0.25  // A place is fully present with this share of them,
	presenceFloor   = 0.002 // or while they weigh less than this in all.
	presenceReach   = 0.25  // A sighting counts for every place within this distance.

	leastHeeded   = 0.85 // An absent place's likelihood is scaled by this in the E-step, since sightings miss words in overlap,
	leastLearning = 0.1  // and by this in the M-step.

	faintShare    = 0.08 // A place speaks if it has this share of the greatest loudness
	peakSeconds   = 1    // of about this time.
	speakPresence = 0.6
)

// Links, which say how easily someone could have got from one place to another.
const (
	mostNear = 0.8 // Two places that the filter tells apart are never quite one.

	// Distances are measured against this many times the finest delay, plus this many times how far someone roams.
	linkFinest  = 1.2
	linkRoam    = 5
	roamSeconds = 4    // That says less, the longer they have been silent.
	nearPlace   = 0.15 // Nearness is greatest up to this distance,
	farPlace    = 0.7  // and nothing from this.

	envelopeSeconds = 0.5  // The memory of how two places' loudness goes together.
	sameWords       = 0.8  // One voice that is split between them has a correlation above this,
	otherWords      = 0.55 // and two voices under this.
	echoMemory      = 5    // That of how often a place has had another's words.
)

// The trial of a candidate. Gains are in bits of likelihood for each cell.
const (
	gainDrift        = 0.03  // What chance and a talker's own echoes give.
	enoughGain       = 0.012 // Bit-seconds beyond that which make it real: about a syllable.
	candidateSeconds = 0.8   // It is dropped after this long without any.
	forgetSeconds    = 10    // What is real but no voice is forgotten after this much silence.
)

// Signatures, and the rivals that they find. Advantages are in the bits of a trial's gain.
const (
	blurHz      = 200  // A room's ripple averages out within about this.
	blurSeconds = 0.25 // Of sound, between blurs.

	surpriseDrift, enoughSurprise = 0.05, 0.05 // What a turn of the head costs, and the bit-seconds beyond that which call a rival.

	leastAdvantage = 0.1 // With less, a place has no signature, as a walker's has not.

	blurWeight   = 0.5 // The seconds that a rival's first covariance counts for.
	leanGain     = 0.3 // What a rival typically gains when someone leans.
	rivalSeconds = 30  // Of speech in all, after which a lean is as likely as a newcomer.
)

// Speech, and its spells.
const (
	leastSpeech = 0.5  // The speech model's probability, above which somebody speaks.
	speechBias  = 0.55 // A source is speech while that is above this on the whole.
	maskFloor   = 0.1  // The share of all the sound that the model hears beside a source's own.

	speechEnough    = 0.03 // The evidence that makes a talker,
	strangerSeconds = 0.08 // and that marks speech in sound which has no place.
	speechSure      = 0.6  // From this on, a talker is not tested any more.
	mostDoubt       = 2    // Evidence is held within this.
	lendSeconds     = 0.3  // Of sound, after which what is not speech gets a track.

	leastPurity = 0.6 // A frame tells of a voice if that has more than this share of the energy of all places.

	spellSeconds  = 1.5 // The longest spell,
	pauseSeconds  = 0.4 // and the longest pause in one.
	reviewSeconds = 0.2 // Between live decisions on who speaks it.

	scriptSeconds = 0.5 // A line of a script counts for this long before and after it,
	otherPlace    = 0.1 // and is this much further from any place but its own.
	micLead       = 1.6 // With hindsight, someone sounds like the first microphone that is within this of their loudest.
)

// The mixture. Shares are of the band's cells.
const (
	floorSeconds = 8 // How long a sound must last to be steady noise.
	soundFloor   = 3 // Any other sound is at least this many times the floor.

	priorFloor    = 0.002 // Keeps a silent talker able to start.
	priorRounds   = 2
	priorSeconds  = 0.02 // The memory of recent shares,
	latelySeconds = 0.1  // and of those that bridge the gaps in a word.
	speakingShare = 0.12
	leastActive   = 0.015 // A source with less is left out of the filter.
)

// Learning. Memories and weights are in seconds of a source's own sound in a bin.
const (
	learnLag     = 0.1  // A frame is learned from once it is known who spoke this long after it,
	presenceSpan = 0.15 // and this long before.
	lookAhead    = 1.0  // Offline, the scene is learned this far ahead of the frame that it separates,
	introSeconds = 4.0  // and each talker starts as they were after this much speech.
	firstSeconds = 0.5  // They stand where they did after this much.
	batchSeconds = 0.4  // The scene is handed on this often. Shorter batches would mostly wake threads.

	surveyedEchoes = 120 // Offline, the late echoes are first learned from this much of the start.

	youngSeconds = 2 // Of speech, after which a talker is known well.
	talkerMemory = 3 // Short enough to follow a swaying head.
	fixedMemory  = 20
	noiseMemory  = 10
	roomMemory   = 5
	roomDecay    = 0.5 // A cell is reverberation if it has less than this share of the recent power.

	guessWeight = 0.05 // Of the covariance that a position implies, for each microphone.
	directShare = 0.8  // Of the direct sound in that guess,
	trialShare  = 0.6  // and in a candidate's, who may be far off or face away.

	// For each unit of distance that someone has come beyond swayReach, their guess gains as much direct sound
	// again, and walkDiffuse times as much reverberation. Forgetting instead leaves too little to go by.
	swayReach, walkDiffuse = 0.05, 4

	diagonalLoad = 1e-4 // Of the trace. Much more would blur what small arrays hear in the bass.
	youngLoad    = 1e-5 // More, over the weight so far.

	returnSeconds = 0.5 // M-steps without a microphone spoil a covariance after this long.
)

// The Wiener filter.
const (
	levelSeconds = 0.03 // The memory of the E-step's powers.
	feedback     = 0.7  // How far a power follows what the filter last gave its source instead.
	noiseOwn     = 0.5  // How much of the E-step's power for the noise is added, which follows babble.
	nearLead     = 2    // What a close microphone has beyond this many times the power of all others is no bleed.
	roomDrop     = 2    // The room counts once its share is this many times the known sources'.
	roomTone     = 0.18 // The amplitude of the noise that stays on every track: -15 dB.
	roomToneCap  = 1.7  // A cell has at most this many times the floor before that, so that few of the noise's own are cut.

	lateRise, lateSeconds = 0.04, 0.08 // The two smoothings that give the power of a moment ago.
)

// A strictness says how readily sound is put down to noise. More is cleaner in babble and helps a recogniser,
// but drops faint words, and leaves quiet turns worse than at the microphone.
type strictness struct {
	noiseCap  float32 // The mixture's noise is at most this many times the floor,
	noiseGain float32 // and the filter's at least this many.
	lateGain  float32 // The share of the power of a moment ago that is late echoes which prediction has missed.
}

// Offline, longer frames and hindsight tell speech from the rest more surely.
var (
	liveStrictness    = strictness{noiseCap: 4, noiseGain: 1.7}
	offlineStrictness = strictness{noiseCap: 7, noiseGain: 3.5, lateGain: 0.04}
)

// Stillness. A ratio is that of persistence.ratio.
const (
	stillStretch   = 0.15 // Of a talker's own cells, which takes about three times as much speech.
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
	backgroundSeconds   = 12   // For which a source must have sounded,
	backgroundShare     = 0.85 // for this share of the time,
	backgroundRatio     = 0.87 // with this lasting ratio,
	backgroundAdvantage = 0.2  // and a signature this sharp, which babble lacks.

	caution        = 2   // It counts this many times less in the filter, since a lost word costs more than a leak.
	strangerMemory = 0.5 // By the clock, since the next talker may stand anywhere.
)

// The linear filter.
const (
	overlapShare                 = 0.12   // Of the cells, which two sources must each have.
	densitySeconds, denseOverlap = 8, 0.3 // Conversation has a tenth, and two who never stop a half.
	constantOverlap              = 0.85   // From this share of talking at once, a live one starts to learn before stillness can be told.
	enoughReal, stillReal        = 0.95, 0.85
	leastReal                    = 0.7 // A talker in a mix has more realness, and one to the side of an array under 0.6.
	mostClipMics                 = 8   // With more, a short clip does not wake it on the off chance.
	outlookHop                   = 0.25

	backlogSeconds = 12 // Of audio that it catches up on when it wakes,
	catchUpSteps   = 4  // at this many times the pace.

	firstPatience, provenPatience = 3, 15   // How long it may not fit, before and after it once has.
	firstRest, longestRest        = 30, 600 // How long it sleeps after waking in vain.

	mostMisfit  = 0.007 // It fits a still room this well once it has settled,
	stillMisfit = 0.03  // and this well while it is young. So it does for some people who move.

	wordPause    = 0.8  // Two sources are talking at once if neither has paused for longer.
	agreeSeconds = 0.5  // The memory of how far its outputs are from the Wiener filter's.
	mostMiss     = 0.12 // Where that works well, it takes over only if they differ by less than this share of their energy,
	worstMiss    = 0.4  // and until they differ by more than this.

	linearSeconds    = 1.5  // It plays on for this long after an overlap.
	presentSeconds   = 15   // It must serve everyone who has spoken in this time.
	hindsightSeconds = 1    // Offline, the choice is made this far ahead, and so in time for the first sound.
	matchSeconds     = 4.0  // The memory of the match between its outputs and the tracks.
	sureSeconds      = 0.5  // It is believed after this long.
	chooseSeconds    = 0.03 // A crossfade to or from it.
)
