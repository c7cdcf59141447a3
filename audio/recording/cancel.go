package recording

import (
	"errors"
	"io"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/echo"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// The canceller first learns from this many seconds in which the call has sound, so that it works from the first word.
	learningSeconds = 30
	soundPeak       = 0.003 // -50 dB.
)

// CancelCalls takes the echo of calls off the given channels, as far as they hold the calls too.
// It goes between Align and Read, and returns the calls. Those within a file are known only after Inspect.
func (r *Recording) CancelCalls(channels []int) (calls []Call) {
	c := &canceller{recording: r}
	for _, call := range r.calls {
		call.Heard = slices.DeleteFunc(slices.Clone(call.Heard), func(mic int) bool { return !slices.Contains(channels, mic) })
		if slices.Contains(channels, call.Channel) && len(call.Heard) > 0 && len(calls) < echo.MaxReferences {
			calls, c.calls, c.mics = append(calls, call), append(c.calls, call.Channel), append(c.mics, call.Heard...)
		}
	}
	if c.mics = slices.Compact(slices.Sorted(slices.Values(c.mics))); calls != nil {
		r.canceller = c
	}
	return calls
}

// A canceller reads a Recording's source, less the echo of calls.
type canceller struct {
	recording         *Recording
	calls, mics       []int
	echo              *echo.Canceller // Nil until the first read of a pass.
	callView, micView audio.Block
}

func (c *canceller) forget() { c.echo = nil }

func (c *canceller) read(dst audio.Block) (int, error) {
	if c.echo == nil {
		if err := c.learn(); err != nil {
			return 0, err
		}
	}
	n, err := c.recording.source.Read(dst)
	c.callView, c.micView = pickView(c.callView, dst, c.calls, n), pickView(c.micView, dst, c.mics, n)
	c.echo.Process(c.micView, c.micView, c.callView)
	return n, err
}

func pickView(view, b audio.Block, channels []int, frames int) audio.Block {
	view = view[:0]
	for _, c := range channels {
		muteGarbage(b[c][:frames])
		view = append(view, b[c][:frames])
	}
	return view
}

func (c *canceller) learn() (err error) {
	format := c.recording.Format()
	if c.echo, err = echo.New(echo.Config{Rate: format.Rate, Mics: len(c.mics), References: len(c.calls)}); err != nil {
		return err
	}
	block := audio.NewBlock(format.Channels, blockFrames)
	for heard := 0; heard < learningSeconds*format.Rate; {
		n, err := c.read(block)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if slices.ContainsFunc(c.callView, func(x []float32) bool { return vec.Peak(x) > soundPeak }) {
			heard += n
		}
	}
	c.echo.Rewind()
	return c.recording.rewindFiles()
}
