package fade

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
)

const rate, seconds, frames = 1000, 0.05, 50

var ones = slices.Repeat([]float32{1}, 4*frames)

func TestAFaderTakesItsTimeEachWay(t *testing.T) {
	f, gains := &New(1, rate, seconds)[0], make([]float32, 4*frames)
	if !f.Shut() {
		t.Error("a new fader is not shut")
	}
	f.Open(true)
	f.Add(gains[:2*frames], ones)
	f.Open(false)
	if f.Shut() {
		t.Error("it is shut before it has closed")
	}
	f.Add(gains[2*frames:], ones)
	for i, gain := range gains {
		if want := max(0, min(1, float64(i+1)/frames, 3-float64(i+1)/frames)); math.Abs(float64(gain)-want) > 1e-5 {
			t.Fatalf("the gain at frame %d is %v, want %v", i, gain, want)
		}
	}
	if gains[2*frames-1] != 1 || !f.Shut() {
		t.Error("it stopped short of a target")
	}
}

func TestGainsIgnoreBlockSize(t *testing.T) {
	play := func(block int) []float32 {
		rng, f, out := rand.New(rand.NewPCG(1, 2)), &New(1, rate, seconds)[0], make([]float32, 20*frames)
		src := make([]float32, len(out))
		for i := range out {
			out[i], src[i] = rng.Float32(), rng.Float32()
		}
		for from := 0; from < len(out); from += frames {
			f.Target = rng.Float32()
			for at := from; at < from+frames; at += block {
				f.Add(out[at:min(at+block, from+frames)], src[at:])
			}
		}
		return out
	}
	for _, block := range []int{1, 7, 33} {
		if !slices.Equal(play(block), play(frames)) {
			t.Errorf("blocks of %d frames changed the output", block)
		}
	}
}

func TestMixReplacesWhatWasThere(t *testing.T) {
	faders, dst := New(3, rate, seconds), []float32{9, 9}
	faders[0].Jump(true)
	faders[2].Jump(true)
	Mix(dst, faders, audio.Block{{0, 1, 2}, {0, 10, 20}, {0, 100, 200}}, 1)
	if !slices.Equal(dst, []float32{101, 202}) {
		t.Errorf("got %v", dst)
	}
}
