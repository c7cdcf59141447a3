package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// A frame is the short-time spectrum of every microphone.
type frame struct {
	transform *stft.Transform // Only cut uses it.
	window    []float32

	x     plane.Set // A complex number for each microphone.
	power []float32 // Of all of them together.
}

func newFrame(mics int, transform *stft.Transform, window []float32) *frame {
	bins := len(window) / 2
	return &frame{transform: transform, window: window, x: plane.NewSet(2*mics, bins), power: plane.New(bins)}
}

// cut takes the frame that ended some samples ago, and reports whether it holds more than digital silence.
func (f *frame) cut(history *stft.History, ago int, usable []bool) bool {
	for m, ok := range usable {
		re, im := f.x.Complex(m)
		if !ok {
			f.x.Numbers(m, m+1).Clear()
			continue
		}
		f.transform.Analyse(re, im, history.Last(m, len(f.window)+ago), f.window)
		im[0] = 0 // The Nyquist term.
	}
	f.x.Power(f.power)
	sounds := plane.Sum(f.power) > floor.Silence*float32(len(f.power))
	plane.AtLeast(f.power, f.power, floor.Silence)
	return sounds
}
