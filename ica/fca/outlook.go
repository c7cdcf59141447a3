package fca

import (
	"math/bits"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// An outlook says what a long linear filter has to offer.
type outlook int

const (
	hopeless  outlook = iota
	plausible         // It is worth keeping if it fits.
	promising         // It is worth a try.
	certain           // Sources sound at once, and were mixed with no room at all.
)

// prospects are what an outlook rests on.
type prospects struct {
	outlook    outlook
	density    level.Mean // The share of recent time in which more than one source has sounded.
	atOnce     level.Mean // The same, with the pauses between words.
	pauses     pauses
	denseFor   float64 // Seconds of sound for which overlap still counts as dense.
	throughout bool    // A first pass has found still sources that mostly sound at once, or may hide each other.
	crowded    bool    // It has found that sources mostly sound at once, still or not.
	moving     bool    // A talker who is present is known to move, or all are together.
	roomless   bool    // Only gains tell sources apart.

	stillness persistence // Of all talkers.
}

// dense reports whether sources have lately sounded at once more than people do who take turns.
func (s *scene) dense() bool { return s.prospects.denseFor > 0 }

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
	realness := t.realness(t.all[roomSlot])
	mixed := realness > enoughReal && t.dense() // Its talkers are mostly blends, and confirm nothing.
	p.roomless = mixed || realness > stillReal && t.talkersAreReal(leastReal, youngSeconds)
	p.moving = t.anySways() || p.stillness.sways(fixedStretches, 2*chanceLikeness)
	spoken := youngSeconds * indicator(!t.spec.Offline) // Offline there is no hurry, and the first seconds at a tiny array can seem like a mix.
	switch {
	case mixed:
		p.outlook = certain
	case realness > enoughReal && t.talkersAreReal(enoughReal, spoken), t.worthTrying():
		p.outlook = promising
	case p.allStill(stillEnough):
		p.outlook = plausible
	default:
		p.outlook = hopeless
	}
	t.note("overlap", t.all[roomSlot], p.density.Value)
	t.note("realness", t.all[roomSlot], realness)
	t.note("stillness", t.all[roomSlot], p.stillness.ratio())
}

// worthTrying reports whether the sources may stand still, and the linear filter may have something to part. Among turns it gains
// nothing, unless each has a microphone of their own. Sound that never pauses may hide a source, and music leaves no place to judge by.
func (t *tracker) worthTrying() bool {
	p := &t.prospects
	told := !t.spec.CountTalkers && t.spec.Tracks > 1
	miked := t.countPeople(func(src *source) bool { return src.closeMic != people.NoMic }) > 1 && p.stillness.exceeds(stillRatio, stillMemory)
	hiding := !t.spec.Offline && p.pauses.lacking() // A first pass judges that at its end.
	return p.allStill(stillRatio) && (told || miked || hiding || t.dense()) || hiding && p.pauses.filled() && !p.moving && t.talkers() < 2
}

func (t *tracker) anySways() bool {
	return slices.ContainsFunc(t.placed(), func(src *source) bool {
		return src.state == talker && t.present(src) && t.mStep.stillness.ripples[src.slot].sways(leastStretches, leastLikeness)
	})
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
