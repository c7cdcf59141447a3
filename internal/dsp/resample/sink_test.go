package resample

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
)

type tape []float32

func (t *tape) Write(src audio.Block) error {
	*t = append(*t, src[0]...)
	return nil
}

func TestASinkGivesWhatBlockDoesHoweverItIsWritten(t *testing.T) {
	random, rates := rand.New(rand.NewPCG(1, 1)), []int{8000, 11025, 16000, 44100, 48000, 192000}
	for range 60 {
		from, to, src := rates[random.IntN(len(rates))], rates[random.IntN(len(rates))], tone(random.IntN(1<<random.IntN(14)+1), 0.01)
		var got tape
		sink := NewSink(&got, 1, from, to)
		for piece := range slices.Chunk(src[0], 1+random.IntN(1<<random.IntN(13))) {
			_ = sink.Write(audio.Block{piece})
		}
		_ = sink.Flush()
		if !slices.Equal(got, Block(src, from, to)[0]) {
			t.Errorf("%d frames from %d to %d Hz gave %d that differ", src.Frames(), from, to, len(got))
		}
	}
}
