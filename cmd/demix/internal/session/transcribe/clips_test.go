package transcribe

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/internal/job/timeline"
)

func TestLongTurnsAreCutAtPausesAndLoseNothing(t *testing.T) {
	const rate, seconds, pauseEvery = 11025, 120, 7
	random, track := rand.New(rand.NewPCG(1, 2)), audio.NewBlock(1, seconds*rate)
	for i := range track[0] {
		if i%(pauseEvery*rate) > rate/2 {
			track[0][i] = 0.01 * (random.Float32() - 0.5)
		}
	}
	for range 10 {
		first := timeline.Turn{Start: float64(random.IntN(5)), End: 5 + float64(random.IntN(80))}
		turns := []timeline.Turn{first, {Start: first.End + 2, End: seconds}}
		left := turns
		if err := Cut(bench.Play(track, rate), turns, func(clip Clip) error {
			heard, length := float64(len(clip.WAV)-44)/2/clipRate, clip.End-clip.Start
			if clip.Start != left[0].Start || length > longestSeconds+0.001 || heard < length-0.001 || heard > length+leadSeconds+trailSeconds+0.001 {
				t.Errorf("the clip of %v has %.3f s, and should start %v", clip.Turn, heard, left[0])
			}
			if clip.End == left[0].End {
				left = left[1:]
				return nil
			}
			left = append([]timeline.Turn{{Start: clip.End, End: left[0].End}}, left[1:]...)
			if math.Mod(clip.End, pauseEvery) > 0.5 {
				t.Errorf("a turn was cut at %.3f s, which is no pause", clip.End)
			}
			return nil
		}); err != nil || len(left) > 0 {
			t.Errorf("got %v, with %v left", err, left)
		}
	}
}

func TestOnlyOnePersonsTurnsWithSilenceBetweenAreJoined(t *testing.T) {
	got := Join([]timeline.Turn{
		{Start: 0, End: 2}, {Track: 1, Start: 0.5, End: 1}, {Start: 4, End: 6}, // Joined.
		{Track: 1, Start: 6.5, End: 7}, {Start: 8, End: 9}, // Another speaks in between.
		{Start: 13, End: 14}, {Start: 16, End: 34}, {Start: 34, End: 35, Talker: 2}, // Too far, too long, and someone else.
	})
	if len(got) != 7 || got[0] != (timeline.Turn{End: 6}) {
		t.Errorf("got %v", got)
	}
}
