package report

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Playable reports whether browsers can be relied on to play a WAV file of such samples.
func Playable(e audio.Encoding) bool {
	return e == audio.Int16 || e == audio.Int24 || e == audio.Float32
}

// Mixdown returns a sink that gives the mean of its channels to mono. A browser would take many
// channels for surround sound, and drop some.
func Mixdown(mono audio.Sink) audio.Sink { return &mixdown{sink: mono, mean: make(audio.Block, 1)} }

type mixdown struct {
	sink    audio.Sink
	mean    audio.Block
	scratch []float32
}

func (m *mixdown) Write(src audio.Block) error {
	m.mean[0] = slices.Grow(m.mean[0][:0], src.Frames())[:src.Frames()]
	clear(m.mean[0])
	for _, samples := range src {
		m.scratch = append(m.scratch[:0], samples...)
		mend(m.scratch)
		vec.MulAdd(m.mean[0], m.scratch, 1/float32(len(src)))
	}
	return m.sink.Write(m.mean)
}
