package fca

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// An outlook says what a long linear filter has to offer.
type outlook int

const (
	hopeless  outlook = iota
	plausible         // It is worth keeping if it fits.
	promising         // Several sources stand quite still, sound at once all the time, or were mixed with no room at all.
	certain           // They were, and sound at once too. Nothing else can separate them, however long the filter takes to fit.
)

// prospects are what an outlook rests on.
type prospects struct {
	outlook  outlook
	density  level.Mean // The share of recent time in which more than one source has sounded.
	denseFor float64    // Seconds of sound for which overlap still counts as dense.
	roomless bool       // Only gains tell sources apart.

	overlapFor int         // Judgements for which an overlap is still news to a separator, which sees only some scenes.
	stillness  persistence // Of all talkers.
}

// dense reports whether sources have lately sounded at once more than people do who take turns.
func (s *scene) dense() bool { return s.prospects.denseFor > 0 }

// weighLinear follows each judgement.
func (l *listener) weighLinear() {
	p, now := &l.prospects, 0.0
	if p.overlapFor = max(0, p.overlapFor-1); l.judge.overlapping() {
		now, p.overlapFor = 1, l.batch
	}
	p.density.Add(now, l.judgeSeconds(), densitySeconds)
	if l.lessons.judged%int64(l.judgements(outlookHop)) != 0 {
		return
	}
	if p.denseFor -= outlookHop; p.density.Weight > 1 && p.density.Value > denseOverlap {
		p.denseFor = presentSeconds
	}
	still, realness := &p.stillness, l.realness(l.all[roomSlot])
	mixed := realness > enoughReal && l.dense() // Its talkers are mostly blends, and confirm nothing.
	p.roomless = mixed || realness > stillReal && l.talkersAreReal(leastReal, youngSeconds)
	told, all, each := !l.spec.CountTalkers && l.spec.Tracks > 1, float64(stillMemory), float64(stillMemory/2)
	if told || l.dense() && !l.spec.Offline { // Where people take turns there is no hurry, nor in a survey.
		all, each = leastStretches, 1
	}
	spoken := float64(youngSeconds)
	if l.spec.Offline { // There is no hurry, and the first seconds at a tiny array can seem like a mix.
		spoken = 0
	}
	several := told || l.stillSources(each) > 1
	moving := still.far.Weight >= fixedStretches && !still.exceeds(stillEnough, fixedStretches)
	switch {
	case mixed:
		p.outlook = certain
	case !l.spec.Offline && !moving && p.density.Weight > densitySeconds/2 && p.density.Value > constantOverlap,
		realness > enoughReal && l.talkersAreReal(enoughReal, spoken),
		several && still.exceeds(stillRatio, all):
		p.outlook = promising
	case still.exceeds(stillEnough, leastStretches):
		p.outlook = plausible
	default:
		p.outlook = hopeless
	}
	l.note("overlap", l.all[roomSlot], p.density.Value)
	l.note("realness", l.all[roomSlot], realness)
	l.note("stillness", l.all[roomSlot], still.ratio())
}

// stillSources counts those present who seem still, by at least some stretches.
func (l *listener) stillSources(stretches float64) (n int) {
	for _, src := range l.placed() {
		if src.track != noTrack && l.clock-src.lastSpoke < presentSeconds && l.lessons.stillness.ripples[src.slot].exceeds(stillEnough, stretches) {
			n++
		}
	}
	return n
}

// talkersAreReal confirms a mix, by those who have spoken for some seconds. A room alone can seem like one, since
// diffuse sound has no phase either.
func (s *scene) talkersAreReal(least, spoken float64) bool {
	return !slices.ContainsFunc(s.placed(), func(src *source) bool {
		return src.state == talker && src.spoken > spoken && s.realness(src) < least
	})
}

// realness returns the share of a source's coherence, in the treble, that has no phase. It is 1 in a panned
// or electrical mix.
func (s *scene) realness(src *source) float64 {
	var parts [2]float32
	from, to := s.trebleBins()
	for i := range s.mics {
		for j := range i {
			src.covariance.Get(s.vector, i, j)
			for part := range parts {
				x := s.vector.At(part)[from:to]
				parts[part] += vec.Dot(x, x)
			}
		}
	}
	return float64(parts[0] / (parts[0] + parts[1] + floor.Silence))
}
