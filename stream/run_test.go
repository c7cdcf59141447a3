package stream_test

import (
	"context"
	"errors"
	"io"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

// A feeder is a source that yields a block in pieces, and then the error from end.
type feeder struct {
	left   audio.Block
	piece  int
	before func() // Called before each piece, if set.
	end    func() error
}

func feed(b audio.Block, piece int) *feeder {
	return &feeder{left: slices.Clone(b), piece: piece, end: func() error { return io.EOF }}
}

func (f *feeder) Format() audio.Format { return audio.Format{Rate: testRate, Channels: len(f.left)} }

func (f *feeder) Read(dst audio.Block) (int, error) {
	n := min(f.piece, dst.Frames(), f.left.Frames())
	if n == 0 {
		return 0, f.end()
	}
	if f.before != nil {
		f.before()
	}
	for c := range f.left {
		f.left[c] = f.left[c][copy(dst[c], f.left[c][:n]):]
	}
	return n, nil
}

// A tape is a sink of two channels.
type tape struct{ left, right []float32 }

func (t *tape) Write(src audio.Block) error {
	t.left, t.right = append(t.left, src[0]...), append(t.right, src[1]...)
	return nil
}

func (t *tape) holds(want audio.Block) bool {
	return reflect.DeepEqual(audio.Block{t.left, t.right}, want)
}

type sinkFunc func(audio.Block) error

func (f sinkFunc) Write(src audio.Block) error { return f(src) }

func TestRunAlignsTracksWithTheSource(t *testing.T) {
	for _, frames := range []int{1, 100, 70001} {
		mics := hiss(2, frames)
		want := pushAligned(newSeparator(t, stream.Config{Engine: echoing()}), mics)
		for _, piece := range []int{37, 1 << 20} {
			var tracks, recorded tape
			job := &stream.Job{Source: feed(mics, piece), Tracks: []audio.Sink{&tracks}, Mics: []audio.Sink{&recorded}}
			err := stream.Run(t.Context(), newSeparator(t, stream.Config{Engine: echoing()}), job)
			if err != nil || !tracks.holds(want) || !recorded.holds(mics) || job.Done() != int64(frames) {
				t.Errorf("%d frames in pieces of %d: %v, and %d frames that are wrong", frames, piece, err, len(tracks.left))
			}
		}
	}
}

func TestRunHoldsBackOnlyTheLatencyAndStopsOnABlockedSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := feed(hiss(2, 1000), 1000)
		source.end = func() error { <-t.Context().Done(); return io.EOF }
		s := newSeparator(t, stream.Config{Engine: echoing()})
		var tracks tape
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			synctest.Wait()
			if got, want := len(tracks.left), 1000-s.Latency(); got != want {
				t.Errorf("%d frames came out while the source was blocked, want %d", got, want)
			}
			cancel()
		}()
		if err := stream.Run(ctx, s, &stream.Job{Source: source, Tracks: []audio.Sink{&tracks}}); err != nil || len(tracks.left) != 1000 {
			t.Errorf("%v, with %d frames of 1000", err, len(tracks.left))
		}
	})
}

func TestRunReturnsErrorsAndStillFinishesOtherSinks(t *testing.T) {
	broken := errors.New("broken")
	badSource := feed(hiss(2, 5000), 700)
	badSource.end = func() error { return broken }
	for name, job := range map[string]*stream.Job{
		"source": {Source: badSource},
		"sink":   {Source: feed(hiss(2, 300000), 700), Tracks: []audio.Sink{sinkFunc(func(audio.Block) error { return broken })}},
	} {
		var tracks, recorded tape
		job.Tracks, job.Mics = append(job.Tracks, &tracks), []audio.Sink{&recorded}
		err := stream.Run(t.Context(), newSeparator(t, stream.Config{Engine: echoing()}), job)
		if n := len(tracks.left); !errors.Is(err, broken) || n == 0 || n == 300000 || n != len(recorded.left) {
			t.Errorf("broken %s: %v, with %d frames of tracks and %d recorded", name, err, n, len(recorded.left))
		}
	}
}

func TestRunRefusesASourceOfAnotherFormat(t *testing.T) {
	s := newSeparator(t, stream.Config{Engine: echoing()})
	if err := stream.Run(t.Context(), s, &stream.Job{Source: feed(hiss(3, 10), 10)}); err == nil {
		t.Error("three channels went into a separator for two")
	}
}

func TestStalledSinkNeverStopsLiveCapture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const seconds = 20
		began, source := time.Now(), feed(hiss(2, seconds*testRate), testRate/100)
		source.before = func() { time.Sleep(10 * time.Millisecond) }
		var healthy, stalled tape
		job := &stream.Job{Source: source, Tracks: []audio.Sink{&healthy, sinkFunc(func(b audio.Block) error {
			time.Sleep(time.Until(began.Add(12 * time.Second)))
			return stalled.Write(b)
		})}}
		if err := stream.Run(t.Context(), newSeparator(t, stream.Config{Engine: echoing(), Live: true}), job); err != nil {
			t.Fatal(err)
		}
		if took := time.Since(began); took != seconds*time.Second || len(stalled.left) != seconds*testRate {
			t.Fatalf("took %v for %d frames", took, len(stalled.left))
		}
		var silenced int64
		for i, v := range stalled.left {
			if v != healthy.left[i] {
				silenced++
				if v != 0 {
					t.Fatalf("frame %d is out of place", i)
				}
			}
		}
		if silenced < 3*testRate || silenced > 5*testRate || job.Lost() != silenced {
			t.Errorf("%d frames were silenced and %d counted as lost, want about 4 s", silenced, job.Lost())
		}
	})
}

func TestPaceAndDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, heard := time.Now(), 0
		job := &stream.Job{Source: feed(hiss(2, 5*testRate), testRate), Pace: 10 * time.Millisecond, Duration: 2 * time.Second}
		job.Monitor = func(tracks, _ audio.Block) {
			if due := time.Duration(heard) * time.Second / testRate; (time.Since(began) - due).Abs() > time.Microsecond {
				t.Errorf("the audio of %v came at %v", due, time.Since(began))
			}
			heard += tracks.Frames()
		}
		if err := stream.Run(t.Context(), newSeparator(t, stream.Config{Engine: echoing()}), job); err != nil || heard != 2*testRate {
			t.Errorf("%v, with %d frames", err, heard)
		}
	})
}

func TestRunDoesNotAllocateForEachBlock(t *testing.T) {
	const blocks = 5000
	s := newSeparator(t, stream.Config{Engine: constant(engine.Shape{Taps: 1}, nil), Live: true})
	source, taken := feed(hiss(2, 16*blocks), 16), make(chan struct{}, 1)
	taken <- struct{}{}
	source.before = func() { <-taken } // Keeps the blocks from merging.
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := stream.Run(t.Context(), s, &stream.Job{
		Source: source,
		Tracks: []audio.Sink{sinkFunc(func(audio.Block) error { return nil })},
		Mics:   []audio.Sink{sinkFunc(func(audio.Block) error { taken <- struct{}{}; return nil })},
	})
	runtime.ReadMemStats(&after)
	if n := after.Mallocs - before.Mallocs; err != nil || n > blocks/10 {
		t.Errorf("%v, with %d allocations for %d blocks", err, n, blocks)
	}
}
