// Package denoise keeps the voices in a track and takes out the rest, by the gains of package noise. Only the
// constructors allocate.
package denoise

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/noise"
)

const (
	// MostDelay is the seconds of delay that prompt gains can use.
	MostDelay = 0.01

	// LeastDelay is in frames.
	LeastDelay = 2

	// Gains under knee are squared, since the model hedges in pauses.
	knee = 0.3
)

// Gains serve the frames of one track, for a caller who cuts those already.
type Gains struct {
	*noise.Model
	track, mic []float32 // For each bin.
	scaled     plane.Set
	bank       *mel.Filterbank
	least      float32
}

// NewGains takes the size of a frame, and the most decibels to take out.
func NewGains(rate float64, size int, timing noise.Timing, decibels float64) *Gains {
	return &Gains{
		noise.New(rate, timing), plane.New(size / 2), plane.New(size / 2), plane.NewSet(2, size/2),
		mel.NewFilterbank(size/2, rate/float64(size)), float32(math.Pow(10, -decibels/20)),
	}
}

// Update takes the arguments of Step.
func (g *Gains) Update(track, mic []float32) {
	found := g.Step(track, mic)
	var bands [mel.Bands]float32
	vec.Scale(bands[:], found.Track[:], 1/knee)
	plane.Clamp(bands[:], bands[:], 0, 1)
	vec.Mul(found.Track[:], found.Track[:], bands[:])
	vec.Mul(found.Rest[:], found.Rest[:], bands[:])
	plane.Mix(bands[:], found.Track[:], found.Rest[:], 1, -1)
	plane.Affine(bands[:], bands[:], 1-g.least, g.least)
	g.bank.Spread(g.track, &bands)
	vec.Scale(bands[:], found.Rest[:], 1-g.least)
	g.bank.Spread(g.mic, &bands)
}

// Shut stands for Update where a frame is known to have no voice.
func (g *Gains) Shut() {
	plane.Fill(g.track, g.least)
	clear(g.mic)
}

// Apply sets the complex number dst to what is kept of the spectra of a track and its microphone. It may be either.
func (g *Gains) Apply(dst, track, mic plane.Set) {
	g.scaled.SetScaled(mic, g.mic)
	dst.SetScaled(track, g.track)
	dst.Mix(dst, g.scaled, 1, 1)
}
