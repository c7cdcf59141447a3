package people

// The model's numbers. Odds are natural logarithms, against someone being new.
const (
	twinOdds  = 5.0 // Some people sound alike, so what it has beyond this
	twinTrust = 0.3 // counts only this much.

	stayOdds = 4.0  // That speech from someone's place or microphone is theirs,
	moveOdds = -3.0 // and that speech from far away is.
	micOdds  = 30.0 // That speech from someone's place at their own microphone is theirs. It is as much against, into another's.

	overlapOdds  = 3.0  // Against one person, for each second of other words elsewhere,
	hopOdds      = 3.0  // and for starting elsewhere
	hopSeconds   = 1.5  // within this time of a spell.
	stepNearness = 0.7  // From this on, it is only a step.
	confusion    = 0.4  // Near places share out one voice, which explains up to this much of their conflict.
	mostConflict = 10.0 // Errors add up too, so conflict is bounded as the voice's ratio is.

	arrivalSeconds = 120 // Of speech, after which moveOdds holds. It grows in proportion.
	soloSeconds    = 3.0 // Of speech, that show where someone has been.

	// That what was never heard as the main voice is a shadow of someone else. They fall by e with each of these seconds that were.
	shadowOdds    = 10.0
	shadowSeconds = 0.7

	// That a spell is an echo, for each second beside the same words. They fall by e with each of these in which it led.
	echoOdds       = 2.0
	glimpseSeconds = 0.05

	goOnOdds = 3.0 // That speech which goes on without a pause is still the same person's.

	loyalty   = 1.0 // The margin by which a live decision is taken back.
	doubtOdds = 2.0 // A decision with a smaller margin is in doubt, and two live people stay apart.

	otherOdds = 2.5 // The margin by which someone is not the person of a clip,
	foundOdds = 1.5 // and how much less that is once somebody is.
)
