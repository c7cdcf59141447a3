package recording

import (
	"context"
	"io"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// OpenSamples returns a recording of interleaved samples, as if they were one file. It reads them in place.
func OpenSamples(samples []float32, rate, channels int) *Recording {
	start := memory{samples: samples, format: audio.Format{Rate: rate, Channels: channels, Encoding: audio.Float32}}
	f := &file{name: "the samples", decode: func(context.Context) (decoder, error) { return new(start), nil }, decoder: new(start)}
	r := newRecording()
	r.source, r.frames, r.files = f, f.Frames(), []*file{f}
	return r
}

// A memory is a decoder of interleaved samples.
type memory struct {
	samples []float32
	format  audio.Format
	at      int
}

func (m *memory) Format() audio.Format { return m.format }
func (m *memory) Frames() int64        { return int64(len(m.samples) / m.format.Channels) }
func (m *memory) Notes() []string      { return nil }

func (m *memory) Read(dst audio.Block) (int, error) {
	n := min(dst.Frames(), (len(m.samples)-m.at)/m.format.Channels)
	if n == 0 {
		return 0, io.EOF
	}
	vec.Deinterleave(dst, 0, m.samples[m.at:m.at+n*m.format.Channels])
	m.at += n * m.format.Channels
	return n, nil
}
