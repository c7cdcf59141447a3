package fca

import (
	"math/bits"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// An outlook says what a long linear filter has to offer.
type outlook int

const (
	hopeless  outlook = iota
	obscure           // The sound never stops, so it may hide a source. That is worth a try.
	plausible         // It is worth keeping if it fits.
	promising         // Several sources stand quite still, sound at once all the time, or were mixed with no room at all.
	certain           // They were, and sound at once too. Nothing else can separate them, however long the filter takes to fit.
)

// prospects are what an outlook rests on.
type prospects struct {
	outlook  outlook
	density  level.Mean // The share of recent time in which more than one source has sounded.
	atOnce   level.Mean // The same, with the pauses between words.
	pauses   pauses
	denseFor float64 // Seconds of sound for which overlap still counts as dense.
	surveyed bool    // A first pass has heard everything.
	mostLeak float64 // After one, the linear filter plays throughout while its iva.Fit.Hindsight is under this.
	mingled  bool    // Live, the sound has no pauses, and does not seem to be that of people who take turns.
	moving   bool    // A talker who is present is known to move, or all are together.
	roomless bool    // Only gains tell sources apart.

	stillness persistence // Of all talkers.
}

// dense reports whether sources have lately sounded at once more than people do who take turns.
func (s *scene) dense() bool { return s.prospects.denseFor > 0 }

// obscured reports whether sound that never pauses may hide a source, with at most one person found.
func (s *scene) obscured() bool { return s.prospects.mingled && s.talkers() < 2 }

// allStill reports whether the talkers together have more than some ratio of persistence, and none of them moves.
func (p *prospects) allStill(ratio float64) bool {
	return !p.moving && p.stillness.exceeds(ratio, leastStretches)
}

// weighLinear follows each update.
func (t *tracker) weighLinear() {
	p, overlapping := &t.prospects, t.eStep.overlapping(t.placed())
	p.atOnce.Add(indicator(t.talkingAtOnce()), t.updateSeconds(), densitySeconds)
	p.density.Add(indicator(overlapping), t.updateSeconds(), densitySeconds)
	if t.mStep.updated%int64(t.updates(reviewSeconds)) != 0 {
		return
	}
	p.denseFor -= reviewSeconds
	if p.density.Weight > 1 && p.density.Value > denseOverlap {
		p.denseFor = exchangeSeconds
	}
	still, realness := &p.stillness, t.realness(t.all[roomSlot])
	mixed := realness > enoughReal && t.dense() // Its talkers are mostly blends, and confirm nothing.
	p.roomless = mixed || realness > stillReal && t.talkersAreReal(leastReal, youngSeconds)
	told, all, each := !t.spec.CountTalkers && t.spec.Tracks > 1, float64(stillMemory), float64(stillMemory/2)
	if told || t.dense() && !t.spec.Offline { // Where people take turns there is no hurry, nor in a survey.
		all, each = leastStretches, 1
	}
	spoken := float64(youngSeconds)
	if t.spec.Offline { // There is no hurry, and the first seconds at a tiny array can seem like a mix.
		spoken = 0
	}
	several := told || t.stillSources(each) > 1
	p.moving = t.anySways() || still.sways(fixedStretches, 2*chanceLikeness)
	if !t.spec.Offline {
		p.mingled = p.pauses.filled() && !p.moving
	}
	obscured := t.obscured()
	switch {
	case mixed:
		p.outlook = certain
	case obscured && p.allStill(stillEnough),
		!t.spec.Offline && !p.moving && p.density.Weight > densitySeconds/2 && p.atOnce.Value > constantShare,
		realness > enoughReal && t.talkersAreReal(enoughReal, spoken),
		several && still.exceeds(stillRatio, all):
		p.outlook = promising
	case p.allStill(stillEnough):
		p.outlook = plausible
	case obscured:
		p.outlook = obscure
	default:
		p.outlook = hopeless
	}
	t.note("overlap", t.all[roomSlot], p.density.Value)
	t.note("realness", t.all[roomSlot], realness)
	t.note("stillness", t.all[roomSlot], still.ratio())
}

func (t *tracker) anySways() bool {
	return slices.ContainsFunc(t.placed(), func(src *source) bool {
		return src.state == talker && t.clock-src.lastSpoke < exchangeSeconds && t.mStep.stillness.ripples[src.slot].sways(leastStretches, leastLikeness)
	})
}

// stillSources counts those present who seem still, by at least some stretches.
func (t *tracker) stillSources(stretches float64) (n int) {
	for _, src := range t.placed() {
		if src.track != noTrack && t.clock-src.lastSpoke < exchangeSeconds && t.mStep.stillness.ripples[src.slot].exceeds(stillEnough, stretches) {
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

// talkingAtOnce reports whether more than one track has sounded within a pause between words.
func (t *tracker) talkingAtOnce() bool {
	var tracks uint
	for _, src := range t.placed() {
		if src.track != noTrack && t.clock-src.lastSpoke < phraseSeconds {
			tracks |= 1 << src.track
		}
	}
	return bits.OnesCount(tracks) > 1
}
