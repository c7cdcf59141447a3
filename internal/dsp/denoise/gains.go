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
	knee = 0.45

	// The start of a click is like that of a word. So after a pause, prompt gains are held down to leastOpen, and
	// let go as their recent mean rises to fullyOpen. That takes about openSteps.
	leastOpen, fullyOpen = 0.04, 0.3
	openSteps            = 4
)

// Gains serve the frames of one track, for a caller who cuts those already.
type Gains struct {
	*noise.Model
	track, rest []float32 // For each bin.
	bank        mel.Spreader
	least       float32
	timing      noise.Timing
	open        float32 // The recent mean gain.
}

// NewGains takes the size of a frame, and the most decibels to take out.
func NewGains(rate float64, size int, timing noise.Timing, decibels float64) *Gains {
	return &Gains{
		Model: noise.New(rate, timing), track: plane.New(size / 2), rest: plane.New(size / 2), timing: timing,
		bank: mel.NewSpreader(size/2, rate/float64(size)), least: float32(math.Pow(10, -decibels/20)),
	}
}

// Update takes the arguments of Step.
func (g *Gains) Update(track, mic []float32) {
	found := g.Step(track, mic)
	var bands [mel.Bands]float32
	vec.Scale(bands[:], found.Track[:], 1/knee)
	plane.Clamp(bands[:], bands[:], 0, 1)
	if g.timing == noise.Prompt {
		vec.Scale(bands[:], bands[:], min(1, leastOpen+g.open/fullyOpen))
		g.open += (plane.Sum(found.Track[:])/mel.Bands - g.open) / openSteps
	}
	vec.Mul(found.Track[:], found.Track[:], bands[:])
	vec.Mul(found.Rest[:], found.Rest[:], bands[:])
	plane.Affine(bands[:], found.Track[:], 1-g.least, g.least)
	g.bank.Spread(g.track, &bands)
	vec.Scale(bands[:], found.Rest[:], 1-g.least)
	g.bank.Spread(g.rest, &bands)
}

// Shut stands for Update where a frame is known to have no voice.
func (g *Gains) Shut() {
	plane.Fill(g.track, g.least)
	clear(g.rest)
	g.open = 0
}

// Apply sets the complex number dst to what is kept of a track's spectrum. It may be that.
func (g *Gains) Apply(dst, track plane.Set) { dst.SetScaled(track, g.track) }

// Restore turns what a filter has left out of a track, less anyone else's speech, into the faint speech that is taken back.
func (g *Gains) Restore(rest plane.Set) { rest.SetScaled(rest, g.rest) }
