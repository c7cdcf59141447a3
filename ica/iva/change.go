package iva

// relearn answers the change detector's alarm. It goes back to short frames, and sets aside the memory of
// anyone who may have moved.
func (l *Learner) relearn() {
	// nudge is the misfit below which the sound must be from a known talker, a little out of place.
	const nudge = 0.08
	const recentSeconds = 4
	onset, second := l.changes.onset, int64(l.spec.Rate)
	switch {
	case !l.assignment.vacant():
		// Someone who moves out of an array's beams leaves their row quiet, so suspect all who just spoke.
		l.memory.doubt(onset, l.changes.loudRows()|l.memory.talkersSince(onset-recentSeconds*second))
		l.hindsight.cut(onset)
	case l.changes.misfitSinceOnset() < nudge:
		l.memory.doubt(onset, l.changes.loudRows())
		l.hindsight.cut(onset)
	default:
		// The next filters suit the earlier talkers too, so they can come early for the first word.
		l.hindsight.cut(onset - second)
	}
	l.model.anchor(l.assignment.talkers())
	l.model.envelopes.onset, l.model.treble.current = onset, false
	l.epoch.restart(float64(l.memory.now()-onset) / float64(second))
	l.changes, l.trial = cusum{}, newTrial()
	l.analyse(l.frameSize(l.epoch.age, l.epoch.age, l.spectra.mics.len(), 0), l.spectra.mics)
}

// review takes back the pages set aside that the new model explains. If most are, the alarm was for a
// passing sound, such as a door, and the model regains its age.
func (l *Learner) review() {
	var check cusum
	check.restart(&l.model)
	balance := 0
	for _, p := range l.memory.pages {
		if !p.doubted {
			continue
		}
		p.doubted = false
		var total misfit
		l.spectra.addPage(p, func(slot int) { total.add(check.measure(&l.model, slot)) })
		if total.share() < l.changes.tolerance() {
			balance++
		} else {
			p.validFrom = p.end
			l.spectra.release(p)
			balance--
		}
	}
	if balance > 0 {
		l.epoch.restore(l.spectra.seconds())
		l.model.envelopes.onset = 0
	}
}

// chooseMics leaves out faulty microphones at once. One that returns is left out until most of the
// memory has it, unless the rows need it.
func (l *Learner) chooseMics(good set) {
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
	l.changes = cusum{}
	l.analyse(l.spectra.size, use)
	l.epoch.shrink(l.spectra.seconds())
}

// followDrift reports whether an instantaneous mix has drifted enough for an update. Such a mix is
// learned so exactly that the least misfit shows.
func (l *Learner) followDrift() bool {
	const drift, leastSeconds = 1e-4, 0.4
	if !l.model.instant.holds || l.epoch.phase() < unanchored || l.epoch.fresh < leastSeconds || l.changes.sinceUpdate.share() < drift {
		return false
	}
	l.hindsight.cut(l.memory.now() - int64((instantSeconds+l.epoch.fresh/2)*float64(l.spec.Rate)))
	return true
}
