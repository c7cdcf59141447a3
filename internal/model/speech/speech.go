// Package speech tells speech from other sound, frame by frame, with a small recurrent network.
// docs/models.md has its data, figures and weaknesses.
package speech

import (
	_ "embed" // For the weights.
	"sync"

	"github.com/demix-audio/demix/internal/kernel/neural"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/weights"
)

const (
	features = 3 // For each band: its level, its change, and its excess over the recent past.
	expanded = 128
	width    = 96

	// The outputs are the shares, the probability, a gain for each feature, and padding.
	probabilityAt = mel.Bands
	gainsAt       = mel.Bands + 1
	outputs       = mel.Bands + 16

	excessKept  = 0.97  // From one frame to the next, which forgets in 0.5 s.
	largestRise = 0.5   // It keeps the step from digital silence as small as any other onset.
	negligible  = 1e-15 // State that decays is cut off here, before it is denormal and slow.
)

//go:embed weights.bin
var file []byte

// network mirrors Network in train/speech.py.
type network struct {
	first, second, gates, head *neural.Layer
}

var load = sync.OnceValue(func() *network {
	r := weights.Reader(file)
	defer r.End()
	return &network{
		first:  r.Layer(features*mel.Bands, expanded),
		second: r.Layer(expanded, width),
		gates:  r.Layer(2*width, 4*width),
		head:   r.Layer(2*width, outputs),
	}
})

// A Detector follows one stream. A copy goes on from the same state.
type Detector struct {
	net        *network
	normaliser mel.Normaliser
	in         [features * mel.Bands]float32
	cell       [width]float32
	hidden     [2 * width]float32 // The LSTM's output, then its input.
	out        [outputs]float32
}

// New returns a Detector that has heard only silence. The first call decodes the weights, which all share.
func New() *Detector {
	d := &Detector{net: load()}
	d.Reset()
	return d
}

// Reset starts a new stream.
func (d *Detector) Reset() {
	*d = Detector{net: d.net}
	for band := range mel.Bands {
		d.in[band] = -1
	}
}

// Step takes the next frame, and returns the probability that somebody is speaking in it. It does not allocate.
func (d *Detector) Step(frame *mel.Frame) float32 {
	d.describe(frame)
	var wide [expanded]float32
	var gates [4 * width]float32
	d.net.first.Rectify(wide[:], d.in[:])
	d.net.second.Rectify(d.hidden[width:], wide[:])
	d.net.gates.Apply(gates[:], d.hidden[:])
	neural.LSTM(d.hidden[:width], d.cell[:], gates[:])
	vec.Flush(d.cell[:], d.cell[:], negligible)
	d.net.head.Apply(d.out[:], d.hidden[:])
	for i := range features {
		vec.MulAdd(d.out[:mel.Bands], d.in[i*mel.Bands:], d.out[gainsAt+i])
	}
	neural.Sigmoid(d.out[:])
	return d.out[probabilityAt]
}

// describe updates the network's input.
func (d *Detector) describe(frame *mel.Frame) {
	var now [mel.Bands]float32
	rise := min(d.normaliser.Step(&now, frame), largestRise)
	levels, changes, excesses := d.in[:mel.Bands], d.in[mel.Bands:2*mel.Bands], d.in[2*mel.Bands:]
	for band, level := range &now {
		change := min(max(level-levels[band]+rise, -1), 1)
		levels[band], changes[band], excesses[band] = level, 2*change, excessKept*excesses[band]+change
	}
	vec.Flush(excesses, excesses, negligible)
}

// Shares returns how much of each band's power was speech in the last frame, from 0 to 1. Speech includes its
// reverberation. The next Step overwrites them.
func (d *Detector) Shares() *[mel.Bands]float32 {
	return (*[mel.Bands]float32)(d.out[:])
}
