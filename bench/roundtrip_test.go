package bench

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A wire is an input and an output at 16 kHz. What is written ends wireFrames after what has been read.
type wire struct {
	mu      sync.Mutex
	samples []float32
	read    int
	gain    float32
}

const wireFrames = 496

func (w *wire) Format() audio.Format { return audio.Format{Rate: 16000, Channels: 1} }

func (w *wire) Read(dst audio.Block) (int, error) {
	time.Sleep(10 * time.Millisecond)
	w.mu.Lock()
	defer w.mu.Unlock()
	n := min(160, dst.Frames())
	vec.Scale(dst[0][:n], w.samples[w.read:], w.gain)
	w.read += n
	return n, nil
}

func (w *wire) Write(src audio.Block) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	copy(w.samples[w.read+wireFrames-src.Frames():], src[0])
	return nil
}

func TestRoundTripThroughAWire(t *testing.T) {
	for gain, want := range map[float32]RoundTrip{0.3: {PassThrough: 31, Separated: 51, Added: 20}, 0: {}} {
		synctest.Test(t, func(t *testing.T) {
			loopback, err := NewLoopback(fixedJob(0, 0))
			if err != nil {
				t.Fatal(err)
			}
			w := &wire{samples: make([]float32, 7*16000), gain: gain}
			got, err := loopback.Measure(t.Context(), w, w)
			if got != want || errors.Is(err, ErrNoLoopback) != (gain == 0) {
				t.Errorf("gain %g: got %+v, %v; want %+v", gain, got, err, want)
			}
			if peak := vec.Peak(w.samples); peak > 0.1 || peak < 0.02 {
				t.Errorf("the test signal peaks at %g, want just under 0.1", peak)
			}
			time.Sleep(time.Minute) // Lets the learner finish.
		})
	}
}
