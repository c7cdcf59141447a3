package stft

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
)

func TestASparseHistoryHoldsWhatAnyOtherDoes(t *testing.T) {
	const span = 20
	rng := rand.New(rand.NewPCG(1, 2))
	plain, sparse, silences := NewHistory(1, span), NewSparseHistory(1, span), 0
	for range 2000 {
		block := audio.NewBlock(1, 1+rng.IntN(span+2))
		for i := 0; i < block.Frames() && rng.IntN(3) == 0; i++ {
			block[0][rng.IntN(block.Frames())] = rng.Float32()
		}
		plain.Add(block, 0, block.Frames())
		sparse.Add(block, 0, block.Frames())
		want := plain.Last(0, span)
		if !slices.Equal(sparse.Last(0, span), want) || sparse.Silent(0) && slices.Max(want) > 0 {
			t.Fatalf("it holds %v, want %v", sparse.Last(0, span), want)
		}
		if sparse.Silent(0) {
			silences++
		}
	}
	if silences == 0 {
		t.Error("it was never silent")
	}
}
