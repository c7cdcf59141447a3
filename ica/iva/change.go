package iva

// Ages of the model, in seconds of sound since the last change.
const (
	restartAge = 2   // The most that it starts from.
	watchAge   = 2.5 // Until then it is learning anyway, so no alarm is raised.
	reviewAge  = 3   // It can then judge the audio from before the change.
	anchorAge  = 6   // Until then it holds on to where the talkers were.
)

// relearn answers the watch's alarm. It goes back to short frames, and sets aside the memory of
// anyone who may have moved.
func (l *learner) relearn() {
	// nudge is the misfit below which the sound must be from a known talker, a little out of place.
	const nudge = 0.08
	const recentSeconds = 4
	onset, second := l.watch.onset, int64(l.spec.Rate)
	switch {
	case !l.roster.vacant():
		// Someone who moves out of an array's beams leaves their row quiet, so suspect all who just spoke.
		l.memory.doubt(onset, l.watch.loudRows()|l.memory.talkersSince(onset-recentSeconds*second))
		l.hindsight.cut(onset)
	case l.watch.misfitSinceOnset() < nudge:
		l.memory.doubt(onset, l.watch.loudRows())
		l.hindsight.cut(onset)
	default:
		// The next filters suit the earlier talkers too, so they can come early for the first word.
		l.hindsight.cut(onset - second)
	}
	l.model.anchor(l.roster.talkers())
	l.model.envelopes.onset = onset
	l.age = min(restartAge, float64(l.memory.now()-onset)/float64(second))
	l.watch, l.trial = watch{}, newTrial()
	l.analyse(l.frameSize(l.age, l.age, l.spectra.mics.len(), 0), l.spectra.mics)
}

// review takes back the pages set aside that the new model explains. If most are, the alarm was for a
// passing sound, such as a door, and the model regains its age.
func (l *learner) review() {
	var check watch
	check.restart(&l.model)
	balance := 0
	for _, p := range l.memory.pages {
		if !p.doubted {
			continue
		}
		p.doubted = false
		var total misfit
		l.spectra.addPage(p, func(slot int) { total.add(check.measure(&l.model, slot)) })
		if total.share() < l.watch.tolerance() {
			balance++
		} else {
			p.validFrom = p.end
			l.spectra.release(p)
			balance--
		}
	}
	if balance > 0 {
		l.age, l.model.envelopes.onset, l.stale = max(l.age, l.spectra.seconds()), 0, true
	}
}

// chooseMics leaves out faulty microphones at once. One that returns is left out until most of the
// memory has it, unless the rows need it.
func (l *learner) chooseMics(good set) {
	if good == 0 {
		return
	}
	use := l.spectra.mics & good
	if use.len() <= max(1, l.model.rows) || 3*l.memory.samplesWith(good) >= 2*l.memory.samplesWith(use) {
		use = good
	}
	if use == l.spectra.mics {
		return
	}
	l.hindsight.cut(l.memory.now())
	l.watch = watch{}
	l.analyse(l.spectra.size, use)
	l.age = min(l.age, l.spectra.seconds())
}

// followDrift reports whether an instantaneous mix has drifted enough for an update. Such a mix is
// learned so exactly that the least misfit shows.
func (l *learner) followDrift() bool {
	const drift, leastSeconds = 1e-4, 0.4
	if !l.model.instant.holds || l.age < anchorAge || l.fresh < leastSeconds || l.watch.sinceUpdate.share() < drift {
		return false
	}
	l.hindsight.cut(l.memory.now() - int64((instantSeconds+l.fresh/2)*float64(l.spec.Rate)))
	return true
}
