package bench

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/testdata"
)

func TestLagIsFoundToTheFrameInAQuietNoisyInvertedTrack(t *testing.T) {
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 3))
	random := rand.New(rand.NewPCG(1, 1))
	for _, want := range []int{0, 161, 7000} {
		heard := slices.Concat(make([]float32, want), rec.Images[1][1])
		for i := range heard {
			heard[i] = -0.01*heard[i] + 1e-4*float32(random.NormFloat64())
		}
		if lag, found := findLag(heard, rec.Mix, rec.Rate, 8000); !found || lag != want {
			t.Errorf("got %d, %t; want %d", lag, found, want)
		}
	}
}

func TestLongLagsAreFoundAtHighRates(t *testing.T) {
	const rate, want = 192000, 150001
	random := rand.New(rand.NewPCG(1, 1))
	mics := audio.NewBlock(1, rate)
	for i := range mics[0] {
		mics[0][i] = random.Float32() - 0.5
	}
	if lag, found := findLag(slices.Concat(make([]float32, want), mics[0]), mics, rate, rate); !found || lag != want {
		t.Errorf("got %d, %t; want %d", lag, found, want)
	}
}

func TestNoLagIsInvented(t *testing.T) {
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 3))
	other := audio.NewBlock(3, rec.Mix.Frames())
	for i := range other[0] {
		other[1][i] = 0.1
		other[2][i] = float32(i%320) / 320
	}
	for name, heard := range map[string][]float32{"silence": other[0], "DC": other[1], "hum": other[2], "speech": testdata.Voice(2)} {
		if lag, found := findLag(heard, rec.Mix, rec.Rate, 8000); found {
			t.Errorf("%s gave a lag of %d", name, lag)
		}
	}
}
