package recording

import (
	"io"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/echo"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A callRemover is a source less the echo of calls, which it cancels, and less what that leaves. It reads a hop ahead.
type callRemover struct {
	format      audio.Format
	mics        []int
	taps        []tap           // Each channel, and then the calls in time.
	cancellers  []callCanceller // In series.
	suppressors []*suppressor   // For each of mics.

	source      *track
	next, ready audio.Block // Two hops of the taps.
	heard, left audio.Block // The microphones in next, and what the canceller leaves of them.
	sent        int         // Frames of ready.
	done        int64       // Frames in all.
}

// A callCanceller serves the channels of one call. Calls that shared one would learn only what the first of them plays.
type callCanceller struct {
	*echo.Canceller
	from, to int // Its taps.
}

// newCallRemover takes how many channels each call has.
func newCallRemover(format audio.Format, mics []int, taps []tap, widths []int) (*callRemover, error) {
	r := &callRemover{format: format, mics: mics, taps: taps, heard: make(audio.Block, len(mics))}
	from := format.Channels
	for _, width := range widths {
		canceller, err := echo.New(echo.Config{Rate: format.Rate, Mics: len(mics), References: width})
		if err != nil {
			return nil, err
		}
		r.cancellers, from = append(r.cancellers, callCanceller{canceller, from, from + width}), from+width
	}
	for range mics {
		r.suppressors = append(r.suppressors, newSuppressor(format.Rate))
	}
	hop := r.suppressors[0].hop
	r.next, r.ready, r.left = audio.NewBlock(len(taps), hop), audio.NewBlock(len(taps), hop), audio.NewBlock(len(mics), hop)
	return r, nil
}

// start makes Read yield a source that is at its start.
func (r *callRemover) start(source audio.Source) {
	r.source, r.sent, r.done = newTrack(newShifter(source, r.taps), steadyRoute(1), nil), r.ready.Frames(), 0
	for _, s := range r.suppressors {
		s.forgetSound()
	}
}

// rehearse learns from the start of a source, so that the calls are removed from their first word.
func (r *callRemover) rehearse(source audio.Source) error {
	r.start(source)
	heard := make([]int, len(r.cancellers))
	for slices.Min(heard) < learningSeconds*r.format.Rate && !r.source.ended {
		if err := r.advance(); err != nil {
			return err
		}
		for i, c := range r.cancellers {
			if louderThan(soundPeak, r.next[c.from:c.to]) {
				heard[i] += r.next.Frames()
			}
		}
	}
	for _, c := range r.cancellers {
		c.Rewind()
	}
	return nil
}

func louderThan(peak float32, b audio.Block) bool {
	return slices.ContainsFunc(b, func(x []float32) bool { return vec.Peak(x) > peak })
}

func (r *callRemover) Format() audio.Format { return r.format }

func (r *callRemover) Read(dst audio.Block) (int, error) {
	hop := r.ready.Frames()
	for r.sent == hop || r.source.done == int64(hop) {
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	n := int(min(int64(dst.Frames()), int64(hop-r.sent), r.source.frames-r.done))
	if n == 0 {
		return 0, io.EOF
	}
	for c := range dst {
		copy(dst[c][:n], r.ready[c][r.sent:])
	}
	r.sent, r.done = r.sent+n, r.done+int64(n)
	return n, nil
}

// advance reads a hop, which completes the one before it.
func (r *callRemover) advance() error {
	r.next, r.ready, r.sent = r.ready, r.next, 0
	if err := r.source.fill(r.next); err != nil {
		return err
	}
	for i, mic := range r.mics {
		r.heard[i] = r.next[mic]
		muteGarbage(r.heard[i])
	}
	if !louderThan(0, r.heard) { // Their recorder is not running. The canceller would learn that there is no echo.
		for _, x := range r.next[r.format.Channels:] {
			clear(x)
		}
	}
	mics := r.heard
	for _, c := range r.cancellers {
		c.Process(r.left, mics, r.next[c.from:c.to])
		mics = r.left
	}
	for i, mic := range r.mics {
		r.suppressors[i].process(r.ready[mic], r.heard[i], r.left[i])
	}
	return nil
}
