package fca

import "github.com/demix-audio/demix/internal/dsp/level"

// An outlook says whether a long linear filter has anything to offer. It has where several sources sound
// at once for long, where they stand quite still, and where they were mixed with no room at all.
type outlook struct {
	overlap float64    // The share of recent time in which more than one source has sounded.
	flat    level.Mean // The share of sightings that have had no delays.
	wanted  bool
}

func (o *outlook) sight(s *sighting, mics int) {
	const memory = 30 // Sightings.
	flat := 1.0
	for _, delay := range s.Delays[:mics] {
		if max(delay-s.Delays[0], s.Delays[0]-delay) > flatDelay {
			flat = 0
		}
	}
	o.flat.Add(flat, 1, memory)
}

func (o *outlook) roomless() bool { return o.flat.Weight > 10 && o.flat.Value > enoughFlat }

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

func (l *listener) weighLinear() {
	o, now := &l.outlook, 0.0
	if l.judge.overlapping() {
		now = 1
	}
	o.overlap += (now - o.overlap) * l.judgeSeconds() / overlapSeconds
	o.wanted = o.overlap > enoughOverlap || o.roomless() || l.lessons.stillness.still() && (l.talkers() > 1 || !l.spec.CountTalkers && l.spec.Tracks > 1)
	if l.trace != nil && l.lessons.judged%l.judgements(2) == 0 {
		l.note("overlap", l.all[roomSlot], o.overlap)
		l.note("flat", l.all[roomSlot], o.flat.Value)
		l.note("stillness", l.all[roomSlot], l.lessons.stillness.ratio())
	}
}

func (s *scene) talkers() (n int) {
	for _, src := range s.placed() {
		if src.state == talker {
			n++
		}
	}
	return n
}
