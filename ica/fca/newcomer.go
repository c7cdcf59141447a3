package fca

import (
	"cmp"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/level"
)

// A trial decides whether a candidate is real. It must explain the sound better than the known sources
// can, which an echo of one of them does not.
type trial struct {
	source *source // Nil while there is no candidate.
	others []*source

	gain float64 // Bit-seconds, as a cumulative sum test.
	idle float64 // Seconds since gain last rose.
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
	src.place, src.anchor, best.Weight = *best, *best, 0
	src.mic = l.micFor(src)
	l.list()
	l.refresh(src)
	l.lessons.forget(src.slot)
	*t = trial{source: src, others: t.others}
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
	without := j.now
	without[roomSlot] += j.now[t.source.slot]
	j.estimate(&without, t.others)
	gain := float64(j.logLikelihood(&j.now, l.sources)-j.logLikelihood(&without, t.others)) / l.gainScale()
	if l.mayBlend() {
		gain = 0
	}
	t.gain, t.idle = max(0, t.gain+(gain-gainDrift)*seconds), t.idle+seconds
	if gain > gainDrift {
		t.idle = 0
		l.note("gain", t.source, gain)
	}
	switch {
	case t.gain > enoughGain:
		l.admit()
	case t.idle > candidateSeconds:
		l.dismiss()
	}
}

// mayBlend reports whether two talkers sound at once where only gains tell places apart. Together they then
// pass for a third between them.
func (l *listener) mayBlend() bool {
	if !l.prospects.roomless || l.talkers() < l.heard {
		return false
	}
	sounding := 0
	for _, src := range l.placed() {
		if src.state == talker && l.judge.lately[src.slot] > blendShare {
			sounding++
		}
	}
	return sounding > 1
}

// gainScale is about how the evidence in a cell grows with the microphones.
func (l *listener) gainScale() float64 { return float64(sqrt(float32(max(1, l.heard-1)))) }

// admit makes the candidate a thing, or finds that it is someone who has moved.
func (l *listener) admit() {
	src := l.trial.source
	at := &src.place.position
	if known := cmp.Or(l.owner(at, src), l.echoedTalker(at), l.pausingWalker(at)); known != nil {
		l.note("moved", known, float64(known.place.distance(at, l.ruler())))
		known.place.position, known.stale = *at, true
		known.lastSighted = l.clock
		l.dismiss()
		return
	}
	l.trial.source = nil
	if len(l.placed()) > mostTalkers {
		l.retire()
	}
	src.state, src.lastSpoke = thing, l.clock
	l.lessons.catchUp(src)
	l.note("thing", src, 0)
}

// hearVoices makes a talker of each thing that has sounded like a voice, and forgets those that have fallen silent.
func (l *listener) hearVoices() {
	if room := l.all[roomSlot]; l.judge.strangeness() > 0 {
		l.weighVoice(room)
		room.voiced = max(0, room.voiced)
	} else {
		room.voiced *= 1 - l.judgeSeconds()/latelySeconds
	}
	for _, src := range l.placed() {
		if src.state == talker {
			continue
		}
		l.weighVoice(src)
		l.lend(src)
		switch {
		case src.state == candidate:
		case l.clock-src.lastSpoke > thingSeconds:
			src.state = vacant
			l.list()
			return
		case src.voiced >= voicedSeconds:
			l.promote(src)
			l.note("talker", src, float64(src.track))
		}
	}
}

// weighVoice runs a cumulative sum test over the frames that a source has most of.
func (l *listener) weighVoice(src *source) {
	for _, other := range l.placed() {
		if l.judge.now[src.slot] < max(voicedShare, l.judge.now[other.slot]) {
			return
		}
	}
	power, peak := l.voicing.measure(l.frame, l.sounding(src), l.judge.share.At(src.slot), l.floor.Power, &src.timbre)
	src.loudest.Follow(float64(power), level.Decay(l.judgeSeconds(), loudestSeconds))
	seconds := l.judgeSeconds() * float64(power) / (float64(src.loudest) + faintVoice)
	if src.timbre.add(l.voicing.novel, seconds); peak == 0 {
		src.clicks.Add(1, seconds, clickMemory)
	} else {
		src.clicks.Add(0, seconds, clickMemory)
	}
	seconds *= min(max(float64(peak)-leastVoicing, -unvoicedCost), 1)
	l.note("voicing", src, float64(peak))
	src.voiced = min(max(src.voiced+seconds, -mostDoubt), mostDoubt)
}

// retire forgets a thing if it can, and else the talker who has said least for the time since they last spoke.
func (l *listener) retire() {
	var least *source
	worth := func(s *source) float64 {
		if s.state == thing {
			return s.lastSpoke - l.clock
		}
		return s.spoken / (1 + l.clock - s.lastSpoke)
	}
	for _, src := range l.placed() {
		if src.state != candidate && (least == nil || worth(src) < worth(least)) {
			least = src
		}
	}
	l.note("retired", least, least.spoken)
	least.state = vacant
	l.list()
}
