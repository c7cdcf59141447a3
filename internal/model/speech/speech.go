// Package speech tells speech from other sound, frame by frame, with a small recurrent network.
// docs/models.md has its data, figures and weaknesses.
package speech

import (
	_ "embed" // For the weights.
	"sync"

	"github.com/demix-audio/demix/internal/kernel/neural"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/weights"
)

const (
	// Each band has four features: its level, its change, and its excess over the last 45 ms and the last 0.8 s.
	features            = 4
	shortKept, longKept = 0.7, 0.98 // Of an excess, from one frame to the next.
	largestRise         = 0.5       // It keeps the step from digital silence as small as any other onset.

	span, stride, channels = 8, 4, 16 // Of the convolution over bands.
	margin                 = (span - stride) / 2
	convolved              = mel.Bands / stride * channels
	merged                 = 128
	width                  = 96

	// The outputs are the shares, the probability, a gain for each feature, and padding.
	probabilityAt = mel.Bands
	gainsAt       = mel.Bands + 1
	outputs       = mel.Bands + 16

	negligible = 1e-15 // State that decays is cut off here, before it is denormal and slow.
)

//go:embed weights.bin
var file []byte

// network mirrors Network in train/speech.py.
type network struct {
	convolution, head    *neural.Layer
	first, second, gates *neural.Sparse
}

var load = sync.OnceValue(func() *network {
	r := weights.Reader(file)
	defer r.End()
	return &network{
		convolution: r.Layer(span*features, channels),
		first:       r.Sparse(convolved, merged),
		second:      r.Sparse(merged, width),
		gates:       r.Sparse(2*width, 4*width),
		head:        r.Layer(2*width, outputs),
	}
})

// A Detector follows one stream. A copy goes on from the same state.
type Detector struct {
	net        *network
	normaliser mel.Normaliser
	in         [(margin + mel.Bands + margin) * features]float32 // By band and feature.
	rows       [features][mel.Bands]float32                      // The same, by feature and band.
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
	plane.Fill(d.rows[0][:], -2)
}

// Step takes the next frame, and returns the probability that somebody is speaking in it. It does not allocate.
func (d *Detector) Step(frame *mel.Frame) float32 {
	d.describe(frame)
	var local [convolved]float32
	var wide [merged]float32
	var gates [4 * width]float32
	d.net.convolution.Convolve(local[:], d.in[:], stride*features)
	d.net.first.Rectify(wide[:], local[:])
	d.net.second.Rectify(d.hidden[width:], wide[:])
	d.net.gates.Apply(gates[:], d.hidden[:])
	neural.LSTM(d.hidden[:width], d.cell[:], gates[:])
	vec.Flush(d.cell[:], d.cell[:], negligible)
	d.net.head.ApplyPart(d.out[:], d.hidden[:], probabilityAt, outputs)
	probability := [outputs - probabilityAt]float32(d.out[probabilityAt:])
	neural.Sigmoid(probability[:])
	return probability[0]
}

// describe updates the features. They are doubled, which brings them near unit size.
func (d *Detector) describe(frame *mel.Frame) {
	var levels [mel.Bands]float32
	rise := min(d.normaliser.Step(&levels, frame), largestRise)
	level, change, short, long := d.rows[0][:], d.rows[1][:], d.rows[2][:], d.rows[3][:]
	plane.Affine(change, level, -1, 2*rise)
	vec.Scale(level, levels[:], 2)
	vec.MulAdd(change, level, 1)
	plane.Clamp(change, change, -2, 2)
	plane.Mix(short, short, change, shortKept, 1)
	plane.Mix(long, long, change, longKept, 1)
	vec.Flush(short, short, negligible)
	vec.Flush(long, long, negligible)
	vec.Interleave(d.in[margin*features:][:mel.Bands*features], [][]float32{level, change, short, long}, 0)
}

// Shares returns how much of each band's power was speech in the last frame, from 0 to 1. Speech includes its
// reverberation. The next call overwrites them.
func (d *Detector) Shares() *[mel.Bands]float32 {
	shares := d.out[:mel.Bands]
	d.net.head.ApplyPart(shares, d.hidden[:], 0, mel.Bands)
	for i := range d.rows {
		vec.MulAdd(shares, d.rows[i][:], d.out[gainsAt+i])
	}
	neural.Sigmoid(shares)
	return (*[mel.Bands]float32)(shares)
}
