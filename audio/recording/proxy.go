package recording

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// analysisRate is the rate at which files are compared. At 8 kHz, talkers near
	// a small array sound so much alike that a change of talker passes for drift.
	analysisRate = 16000
	cellFrames   = analysisRate / cellsPerSecond

	// stepsPerRMS leaves 14 dB for a cell's peaks, and puts rounding 39 dB under it.
	stepsPerRMS = 25
)

// A proxy is a rough copy of a file that can be read at any place, from any goroutine. It is mono, at
// analysisRate, with a byte for each frame on the scale of its cell: 58 MB an hour, in a temporary file.
type proxy struct {
	store  *os.File
	levels levels
	rate   int   // The file's own.
	frames int64 // The file's true length, at that rate.
}

// newProxy reads a file through without disturbing its own decoder, and sums the given channels, or all
// for nil. The proxy needs closing even if that fails.
func newProxy(ctx context.Context, f *file, channels []int, progress func(float64)) (*proxy, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	f, err := f.reopen(ctx)
	if err != nil {
		return nil, err
	}
	store, err := os.CreateTemp("", "demix-align-")
	if err != nil {
		return nil, explainStore(err)
	}
	_ = os.Remove(store.Name()) // Where an open file can be removed, not even a crash leaves it behind.
	p, w := &proxy{store: store, rate: f.Format().Rate}, bufio.NewWriterSize(store, 1<<16)

	var source audio.Source = f
	if channels != nil {
		source = Pick(f, channels)
	}
	mono := &downmix{source: source, block: audio.NewBlock(source.Format().Channels, blockFrames)}
	t := newTrack(mono, steadyRoute(f.rate()/analysisRate), resample.NewShort)
	cell, bytes := audio.NewBlock(1, cellFrames), make([]byte, cellFrames)
	var previous float32
	for !t.ended || int64(len(p.levels))*int64(p.rate) < t.frames*cellsPerSecond {
		if err := t.fill(cell); err != nil {
			return p, err
		}
		previous = emphasise(cell[0], previous)
		p.levels = append(p.levels, encodeCell(bytes, cell[0]))
		if _, err := w.Write(bytes); err != nil {
			return p, explainStore(err)
		}
		if len(p.levels)%cellsPerSecond == 0 {
			if ctx.Err() != nil {
				return p, ctx.Err()
			}
			progress(shareRead(t.frames, f))
		}
	}
	p.frames = t.frames
	return p, explainStore(w.Flush())
}

// shareRead returns how much of a file some frames are, or 0 if that is unknown.
func shareRead(frames int64, f *file) float64 {
	return max(0, min(1, float64(frames)/float64(f.Frames())))
}

func explainStore(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("aligning files needs room in the temporary folder, which TMPDIR names: %w", err)
}

func encodeCell(dst []byte, x []float32) (level uint8) {
	level = levelOf(float64(vec.Dot(x, x)) / cellFrames)
	gain := stepsPerRMS / rmsOf(level)
	for i, v := range x {
		dst[i] = byte(max(1, min(255, int(v*gain+128.5))))
	}
	return level
}

// read fills dst from a frame on, with silence outside the file. scratch is as long as dst.
func (p *proxy) read(dst []float32, scratch []byte, at int64) error {
	clear(dst)
	from, to := max(0, at), min(p.length(), at+int64(len(dst)))
	if from >= to {
		return nil
	}
	if _, err := p.store.ReadAt(scratch[:to-from], from); err != nil {
		return explainStore(err)
	}
	for dst = dst[from-at:]; from < to; {
		n, step := min(to-from, cellFrames-from%cellFrames), rmsOf(p.levels[from/cellFrames])/stepsPerRMS
		for i, b := range scratch[:n] {
			dst[i] = float32(int(b)-128) * step
		}
		dst, scratch, from = dst[n:], scratch[n:], from+n
	}
	return nil
}

// length is in frames at analysisRate.
func (p *proxy) length() int64 { return int64(len(p.levels)) * cellFrames }

func (p *proxy) seconds() float64 { return float64(p.frames) / float64(p.rate) }

func (p *proxy) close() {
	if p != nil {
		_, _ = p.store.Close(), os.Remove(p.store.Name()) // Nothing in it is needed any more.
	}
}

// A downmix sums a source's channels.
type downmix struct {
	source      audio.Source
	block, view audio.Block
}

func (m *downmix) Format() audio.Format {
	return audio.Format{Rate: m.source.Format().Rate, Channels: 1, Encoding: audio.Float32}
}

func (m *downmix) Read(dst audio.Block) (int, error) {
	m.view = m.block.Slice(m.view, 0, min(dst.Frames(), blockFrames))
	m.view[0] = dst[0][:m.view.Frames()]
	n, err := m.source.Read(m.view)
	for _, channel := range m.view[1:] {
		vec.MulAdd(dst[0][:n], channel, 1)
	}
	muteGarbage(dst[0][:n])
	return n, err
}
