package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// An outlook says what a long linear filter has to offer.
type outlook int

const (
	hopeless  outlook = iota
	plausible         // It is worth keeping if it fits.
	promising         // Several sources stand quite still, sound at once for long, or were mixed with no room at all.
)

// overlapping reports whether more than one source has lately had a good share of the sound.
func (j *judge) overlapping() bool {
	sounding := 0
	for _, src := range j.placed() {
		if j.lately[src.slot] > overlapShare && (src.state == talker || !j.spec.CountTalkers) {
			sounding++
		}
	}
	return sounding > 1
}

// weighLinear follows each judgement.
func (l *listener) weighLinear() {
	now := 0.0
	if l.judge.overlapping() {
		now = 1
	}
	l.density.Add(now, l.judgeSeconds(), densitySeconds)
	if l.overlap += (now - l.overlap) * l.judgeSeconds() / overlapSeconds; l.lessons.judged%l.judgements(outlookHop) != 0 {
		return
	}
	if l.density.Weight > 1 && l.density.Value > denseOverlap {
		l.denseUntil = l.clock + presentSeconds
	}
	still, realness := l.lessons.stillness, l.realness()
	l.roomless = realness > stillReal
	several := l.stillTalkers() > 1 || !l.spec.CountTalkers && l.spec.Tracks > 1
	stretches := float64(stillMemory) // Where people take turns there is no hurry.
	if l.clock < l.denseUntil || !l.spec.CountTalkers {
		stretches = leastStretches
	}
	switch {
	case l.overlap > enoughOverlap, realness > enoughReal, several && still.exceeds(stillRatio, stretches):
		l.outlook = promising
	case still.exceeds(stillEnough, leastStretches):
		l.outlook = plausible
	default:
		l.outlook = hopeless
	}
	l.note("overlap", l.all[roomSlot], l.overlap)
	l.note("realness", l.all[roomSlot], realness)
	l.note("stillness", l.all[roomSlot], still.ratio())
}

// stillTalkers counts those who have said enough to seem still.
func (l *listener) stillTalkers() (n int) {
	for _, src := range l.placed() {
		if src.state == talker && l.lessons.stillness.ripples[src.slot].exceeds(stillEnough, 1) {
			n++
		}
	}
	return n
}

// realness returns the share of the room's coherence, in the treble, that has no phase. It is 1 for a
// panned or electrical mix.
func (s *scene) realness() float64 {
	var parts [2]float32
	from, to := s.trebleBins()
	for i := range s.mics {
		for j := range i {
			for part := range parts {
				x := s.all[roomSlot].covariance.Entry(i, j).At(part)[from:to]
				parts[part] += vec.Dot(x, x)
			}
		}
	}
	return float64(parts[0] / (parts[0] + parts[1] + floor.Silence))
}

func (s *scene) talkers() (n int) {
	for _, src := range s.placed() {
		if src.state == talker {
			n++
		}
	}
	return n
}
