package fca

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/stream/engine"
)

func TestAnEchosCombFadesFromTheVoicingAndAMovingPitchDoesNot(t *testing.T) {
	p := newPlan(engine.Spec{Rate: speechRate, Mics: 2, Tracks: 2, MostTracks: 2, Delay: 160})
	peaks := func(period func(frame int) float64) (first, last float32) {
		v, usual, random := newVoicing(p), timbre{cepstrum: plane.New(p.bins)}, rand.New(rand.NewPCG(1, 2))
		f, ones := &frame{x: plane.NewSet(2, p.bins), power: plane.New(p.bins)}, plane.New(p.bins)
		plane.Fill(ones, 1)
		const frames, scored = 200, 10
		for i := range frames {
			re, im := f.x.Complex(0)
			for bin := range p.bins {
				comb := 30 * math.Exp(0.7*math.Cos(2*math.Pi*period(i)*float64(bin)/float64(p.size)))
				re[bin], im[bin] = float32(comb*random.NormFloat64()), float32(comb*random.NormFloat64())
				f.power[bin] = square(re[bin]) + square(im[bin])
			}
			_, peak := v.measure(f, 0, ones, ones, &usual)
			if usual.add(v.novel, updateHop); i < scored {
				first += peak / scored
			} else if i >= frames-scored {
				last += peak / scored
			}
		}
		return first, last
	}
	if first, last := peaks(func(int) float64 { return 100 }); first < leastVoicing || last > leastVoicing-0.5 {
		t.Errorf("a fixed comb went from %.1f to %.1f", first, last)
	}
	if _, last := peaks(func(frame int) float64 { return 70 + float64(frame)/2 }); last < leastVoicing {
		t.Errorf("a falling pitch ended at %.1f", last)
	}
}
