package recording

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/system/scratch"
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
	rate   float64 // The file's own.
	frames int64   // The file's true length, at that rate.
}

// newProxy reads a file of some true rate through without disturbing its own decoder, and sums the given
// channels, or all for nil. The proxy needs closing even if that fails.
func newProxy(ctx context.Context, f *file, rate float64, channels []int, progress func(float64)) (*proxy, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	f, err := f.reopen(ctx)
	if err != nil {
		return nil, err
	}
	if channels == nil {
		channels = channelsOf([]*file{f}, 0)
	}
	t := newTrack(newSummer(f, channels), steadyRoute(rate/analysisRate), resample.NewShort)
	p := &proxy{rate: rate}
	var previous float32
	err = p.record(ctx, func(cell audio.Block) (bool, error) {
		if t.ended && float64(len(p.levels))*rate >= float64(t.frames*cellsPerSecond) {
			return false, nil
		}
		if len(p.levels)%cellsPerSecond == 0 {
			progress(shareRead(t.frames, f))
		}
		err := t.fill(cell)
		previous = emphasise(cell[0], previous)
		return true, err
	})
	p.frames = t.frames
	return p, err
}

// retimed returns a copy that is on the timeline of the reference of the given clock. It too needs closing.
func (p *proxy) retimed(ctx context.Context, c clock) (*proxy, error) {
	r := c.around(nil).route(0, analysisRate, analysisRate, p.length())
	t := newTrack(&proxyReader{proxy: p, scratch: make([]byte, blockFrames)}, r, resample.New)
	moved := &proxy{rate: analysisRate, frames: max(0, r.frameOf(float64(p.length())))}
	return moved, moved.record(ctx, func(cell audio.Block) (bool, error) {
		return moved.length() < moved.frames, t.fill(cell)
	})
}

// record stores the cells that next gives, until it reports that there are no more.
func (p *proxy) record(ctx context.Context, next func(cell audio.Block) (bool, error)) (err error) {
	if p.store, err = scratch.Create(""); err != nil {
		return explainStore(err)
	}
	w, cell, bytes := bufio.NewWriterSize(p.store, 1<<16), audio.NewBlock(1, cellFrames), make([]byte, cellFrames)
	for ctx.Err() == nil {
		more, err := next(cell)
		if err != nil || !more {
			return cmp.Or(err, explainStore(w.Flush()))
		}
		p.levels = append(p.levels, encodeCell(bytes, cell[0]))
		if _, err := w.Write(bytes); err != nil {
			return explainStore(err)
		}
	}
	return ctx.Err()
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
	dst = dst[from-at:]
	pcm.Decode(audio.Block{dst[:to-from]}, scratch, audio.Uint8)
	for from < to {
		n, step := min(to-from, cellFrames-from%cellFrames), rmsOf(p.levels[from/cellFrames])/stepsPerRMS
		vec.Scale(dst[:n], dst, 128*step)
		dst, from = dst[n:], from+n
	}
	return nil
}

// length is in frames at analysisRate.
func (p *proxy) length() int64 { return int64(len(p.levels)) * cellFrames }

func (p *proxy) seconds() float64 { return float64(p.frames) / p.rate }

func (p *proxy) close() {
	if p != nil && p.store != nil {
		_ = p.store.Close() // Nothing in it is needed any more.
	}
}

// A proxyReader plays a proxy, and then silence without end.
type proxyReader struct {
	*proxy
	at      int64
	scratch []byte
}

func (*proxyReader) Format() audio.Format {
	return audio.Format{Rate: analysisRate, Channels: 1, Encoding: audio.Float32}
}

func (r *proxyReader) Read(dst audio.Block) (int, error) {
	n := min(dst.Frames(), len(r.scratch))
	if err := r.read(dst[0][:n], r.scratch, r.at); err != nil {
		return 0, err
	}
	r.at += int64(n)
	return n, nil
}
