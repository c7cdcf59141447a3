package front

import (
	"errors"
	"sync"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The Python tests compare the tracks and events with the command's. These are of what only Go can see.

const testRate = 16000

func talk(t *testing.T, seconds float64) []float32 {
	mix := roomtest.Render(t, room.Talkers(2, room.Puck(), seconds)).Mix
	samples := make([]float32, len(mix)*mix.Frames())
	vec.Interleave(samples, mix, 0)
	return samples
}

func opened(t *testing.T, offline bool, options ...string) *Front {
	f, err := New(testRate, 4, options, offline)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func TestProcessDoesNotAllocate(t *testing.T) {
	const block = 4 * 160
	f, samples, tracks := opened(t, false, "geometry=respeaker-usb", "step=10s"), talk(t, 2), make([]float32, block) // The learner has no step.
	allocations := alloctest.Count(func() {
		for at := 0; at < len(samples); at += block {
			if err := f.Process(tracks, samples[at:at+block]); err != nil {
				t.Error(err)
			}
		}
	})
	if allocations > 0 || vec.Peak(tracks) == 0 {
		t.Errorf("%v allocations, for tracks that peak at %v", allocations, vec.Peak(tracks))
	}
}

func TestAnyGoroutineMayAskAndClose(t *testing.T) {
	samples := talk(t, 1)
	for _, offline := range []bool{false, true} {
		f := opened(t, offline)
		take, tracks := f.Process, make([]float32, f.Tracks()*testRate)
		if offline {
			take = f.Separate
		}
		var asking sync.WaitGroup
		asking.Go(func() {
			for f.open.Err() == nil {
				f.NextEvent()
				_, _ = f.Track(f.Tracks() - 1)
			}
		})
		if err := errors.Join(take(tracks, samples), f.Close()); err != nil || vec.Peak(tracks) == 0 {
			t.Errorf("offline %v: %v, with tracks that peak at %v", offline, err, vec.Peak(tracks))
		}
		if err := take(tracks, samples); !errors.Is(err, ErrClosed) {
			t.Errorf("offline %v: after Close, got %v", offline, err)
		}
		asking.Wait()
	}
}
