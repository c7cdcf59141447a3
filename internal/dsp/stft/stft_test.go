package stft

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
)

func TestWindowPairsGiveBackTheSignal(t *testing.T) {
	const size = 256
	signal := audio.NewBlock(1, 20*size)
	for i := range signal[0] {
		signal[0][i] = float32(math.Sin(0.3*float64(i)) + math.Sin(1.1*float64(i)))
	}
	for _, c := range []struct{ hop, delay int }{{32, 40}, {13, 16}, {32, 128}, {64, size}} {
		analysis, synthesis := Even(size, c.hop)
		if c.delay < size {
			analysis, synthesis = LowDelay(size, c.hop, c.delay)
		}
		transform, history := New(size), NewHistory(1, size)
		re, im, sums := make([]float32, size/2), make([]float32, size/2), make([]float32, c.delay)
		var miss, energy float64
		for end := c.hop; end < signal.Frames(); end += c.hop {
			history.Add(signal, end-c.hop, c.hop)
			transform.Analyse(re, im, history.Last(0, size), analysis)
			transform.Synthesise(sums, re, im, synthesis)
			for i := 0; i < c.hop && end > 2*size; i++ {
				want := float64(signal[0][end-c.delay+i])
				miss, energy = miss+math.Pow(float64(sums[i])-want, 2), energy+want*want
			}
			Shift(sums, c.hop)
		}
		if db := 10 * math.Log10(miss/energy); !(db < -100) {
			t.Errorf("%+v: off by %.1f dB", c, db)
		}
	}
}

func TestHistoryHoldsTheLatestFramesHoweverTheyCome(t *testing.T) {
	const span = 50
	rng := rand.New(rand.NewPCG(1, 2))
	signal := audio.NewBlock(2, 5000)
	for i := range signal[1] {
		signal[1][i] = float32(i)
	}
	history := NewHistory(2, span)
	history.Add(signal, 0, span)
	for at := span; at+2*span < signal.Frames(); {
		n := rng.IntN(2 * span)
		history.Add(signal, at, n)
		at += n
		if !slices.Equal(history.Last(1, span), signal[1][at-span:at]) {
			t.Fatalf("after %d frames it holds %v", at, history.Last(1, span))
		}
	}
}
