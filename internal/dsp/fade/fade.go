// Package fade mixes audio at gains that move without a click.
package fade

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A Fader is a gain that moves to its target at a fixed pace, however the audio is cut into calls.
type Fader struct {
	Target      float32
	gain, slope float32
}

// New returns shut faders that take some seconds to open.
func New(n, rate int, seconds float64) []Fader {
	faders := make([]Fader, n)
	for i := range faders {
		faders[i].slope = float32(1 / (seconds * float64(rate)))
	}
	return faders
}

// Open sets the target to full level, or to silence.
func (f *Fader) Open(on bool) {
	f.Target = 0
	if on {
		f.Target = 1
	}
}

// Jump is like Open, but gets there at once.
func (f *Fader) Jump(on bool) {
	f.Open(on)
	f.gain = f.Target
}

// Shut reports whether the fader is at zero, to stay.
func (f *Fader) Shut() bool { return f.gain == 0 && f.Target == 0 }

// Add adds src to dst at the gain.
func (f *Fader) Add(dst, src []float32) {
	i := 0
	for ; i < len(dst) && f.gain != f.Target; i++ {
		f.gain = max(f.gain-f.slope, min(f.gain+f.slope, f.Target))
		dst[i] += f.gain * src[i]
	}
	if f.gain != 0 {
		vec.MulAdd(dst[i:], src[i:], f.gain)
	}
}

// Mix sets dst to the sum of the channels, from a frame on, each through its fader.
func Mix(dst []float32, faders []Fader, channels audio.Block, from int) {
	clear(dst)
	for c := range faders {
		faders[c].Add(dst, channels[c][from:])
	}
}
