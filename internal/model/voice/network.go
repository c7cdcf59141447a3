// Package voice tells one person's voice from another's. docs/models.md has its data, figures and weaknesses.
//
// An Encoder adds frames of speech to Stats. Those give a Vector, and that gives Evidence, which can be
// added up and compared. Only NewEncoder and the first use of the package allocate.
package voice

import (
	_ "embed" // For the weights.
	"hash/crc32"
	"sync"

	"github.com/demix-audio/demix/internal/kernel/neural"
	"github.com/demix-audio/demix/internal/model/weights"
)

// The shapes of the network.
const (
	width = 512 // Bands times channels, in every layer's output.

	firstSpan, firstFrames, firstChannels = 5, 4, 16 // The first convolution halves the bands and the rate of steps.
	laterSpan, laterSteps                 = 3, 2
	mostChannels                          = 64

	embedding = 128
)

// later has the channels into and out of each later convolution. One that doubles them halves the bands,
// and any other is residual.
var later = [...]struct{ in, out int }{{16, 32}, {32, 32}, {32, 32}, {32, 64}, {64, 64}}

//go:embed weights.bin
var file []byte

// model mirrors Network in train/voice.py, and Backend in train/backend.py.
type model struct {
	first          *neural.Layer
	later          [len(later)]*neural.Layer
	attention      [width]float32
	attentionBias  float32
	embed, project *neural.Layer

	// Variances in the space of a Vector.
	between       [Dimensions]float32 // Of people.
	session       float32             // Of one person, from one seat or day to another.
	segment       float32             // Of segments in one session, however long.
	secondOfSound float32             // What a segment of one second adds to that.

	shrinkSeconds float32 // The length at which half of an embedding's power is chance.
	trust         float32 // Scales log likelihoods, as real vectors are neither Gaussian nor independent.
}

var load = sync.OnceValue(func() *model {
	r := weights.Reader(file)
	defer r.End()
	m := &model{first: r.Layer(firstSpan*firstFrames, firstChannels)}
	for i, channels := range later {
		m.later[i] = r.Layer(laterSpan*laterSteps*channels.in, channels.out)
	}
	m.embed, m.project = r.Layer(2*width, embedding), r.Layer(embedding, Dimensions)
	r.Floats(m.attention[:])
	m.attentionBias = r.Float()
	r.Floats(m.between[:])
	m.session, m.segment, m.secondOfSound, m.shrinkSeconds, m.trust = r.Float(), r.Float(), r.Float(), r.Float(), r.Float()
	return m
})

// Version identifies the weights. Stats, a Vector or Evidence that was stored under another version means nothing.
func Version() uint32 { return crc32.ChecksumIEEE(file) }
