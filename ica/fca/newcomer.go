package fca

import "slices"

// A trial decides whether a candidate is a talker. It must explain the sound better than the known sources
// can, which an echo of one of them does not, and it must be a voice.
type trial struct {
	source *source // Nil while there is no candidate.
	others []*source
	priors priors // Of the mixture without it.

	gain   float64 // Bit-seconds, as a cumulative sum test.
	voiced float64 // Seconds.
	idle   float64 // Seconds since gain last rose.
}

// nominate puts the strongest stray place on trial, unless a likelier one is.
func (l *listener) nominate() {
	t, best := &l.trial, l.strays.strongest()
	if best.Weight < leastPlace || t.source != nil && (t.gain > enoughGain/4 && t.idle < candidateSeconds/4 || best.Weight < t.source.place.Weight) {
		return
	}
	l.dismiss()
	src := l.all[slices.IndexFunc(l.all[:], func(s *source) bool { return s.state == vacant })]
	src.start(candidate)
	src.place, best.Weight = *best, 0
	src.mic = l.micFor(src)
	l.list()
	l.refresh(src)
	l.lessons.forget(src.slot)
	*t = trial{source: src, others: t.others, priors: l.judge.recent}
	l.judge.recent[src.slot] = speakingShare / 2
	l.note("candidate", src, float64(src.place.Weight))
}

// dismiss ends the trial, if there is one, with no talker.
func (l *listener) dismiss() {
	if t := &l.trial; t.source != nil {
		l.note("dismissed", t.source, t.gain)
		t.source.state, t.source = vacant, nil
		l.list()
	}
}

// try weighs the evidence of the frame that was just judged.
func (l *listener) try() {
	t, j, seconds := &l.trial, l.judge, l.judgeSeconds()
	if t.source == nil {
		return
	}
	t.others = t.others[:0]
	for _, src := range l.sources {
		if src != t.source {
			t.others = append(t.others, src)
		}
	}
	t.priors = j.now
	t.priors[roomSlot] += j.now[t.source.slot]
	j.estimate(&t.priors, t.others)
	gain := float64(j.logLikelihood(&j.now, l.sources)-j.logLikelihood(&t.priors, t.others)) / l.gainScale()
	t.gain, t.idle = max(0, t.gain+(gain-gainDrift)*seconds), t.idle+seconds
	if gain > gainDrift {
		t.idle = 0
		depth := l.voicing.measure(l.frame.power, j.share.At(t.source.slot), l.floor.Power)
		if depth > leastVoicing {
			t.voiced += seconds
		}
		l.note("gain", t.source, gain)
		l.note("voicing", t.source, float64(depth))
	}
	switch {
	case t.gain > enoughGain && t.voiced >= voicedSeconds:
		l.admit()
	case t.idle > candidateSeconds:
		l.dismiss()
	}
}

// gainScale is about how the evidence in a cell grows with the microphones.
func (l *listener) gainScale() float64 { return float64(sqrt(float32(max(1, l.heard-1)))) }

// admit makes the candidate a talker, or finds that it is one who has moved.
func (l *listener) admit() {
	src := l.trial.source
	if known, distance := l.nearest(&src.place.position, nil); known != nil && distance < sameTalker {
		l.note("moved", known, float64(distance))
		known.place, known.stale = src.place, true
		l.dismiss()
		return
	}
	l.trial.source = nil
	if len(l.placed()) > mostTalkers {
		l.retire()
	}
	src.state, src.lastSpoke = talker, l.clock
	src.mic = l.micFor(src)
	l.assign(src)
	l.lessons.catchUp(l.history, src)
	l.note("talker", src, float64(src.track))
}

// retire forgets the talker who has said least for the time since they last spoke.
func (l *listener) retire() {
	var least *source
	worth := func(s *source) float64 { return s.spoken / (1 + l.clock - s.lastSpoke) }
	for _, src := range l.placed() {
		if src.state == talker && (least == nil || worth(src) < worth(least)) {
			least = src
		}
	}
	l.note("retired", least, least.spoken)
	least.state = vacant
	l.list()
}
