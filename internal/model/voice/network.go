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
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/weights"
)

// The shapes of the layers. The first two convolutions each halve the bands.
const (
	firstBands, firstChannels = mel.Bands / 2, 16
	laterBands, laterChannels = mel.Bands / 4, 32

	firstSpan, firstFrames = 5, 4 // The first convolution's size in bands and in frames.
	laterSpan, laterSteps  = 3, 2

	width     = 192
	taps      = 3 // Of each time-delay layer.
	pooled    = 384
	embedding = 128
)

//go:embed weights.bin
var file []byte

// model mirrors Network in train/voice.py, and Backend in train/backend.py.
type model struct {
	first, second, third     *neural.Layer
	merge, near, far, expand *neural.Layer
	attention                [width]float32
	attentionBias            float32
	embed, project           *neural.Layer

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
	m := &model{
		first:   r.Layer(firstSpan*firstFrames, firstChannels),
		second:  r.Layer(laterSpan*laterSteps*firstChannels, laterChannels),
		third:   r.Layer(laterSpan*laterSteps*laterChannels, laterChannels),
		merge:   r.Layer(laterBands*laterChannels, width),
		near:    r.Layer(taps*width, width),
		far:     r.Layer(taps*width, width),
		expand:  r.Layer(width, pooled),
		embed:   r.Layer(2*pooled, embedding),
		project: r.Layer(embedding, Dimensions),
	}
	r.Floats(m.attention[:])
	m.attentionBias = r.Float()
	r.Floats(m.between[:])
	m.session, m.segment, m.secondOfSound, m.shrinkSeconds, m.trust = r.Float(), r.Float(), r.Float(), r.Float(), r.Float()
	return m
})

// Version identifies the weights. Stats, a Vector or Evidence that was stored under another version means nothing.
func Version() uint32 { return crc32.ChecksumIEEE(file) }
