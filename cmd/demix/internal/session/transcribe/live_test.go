package transcribe

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

// cutLive tells of turns as late as a separator does, but earlier by what it has read ahead. It returns the
// clips, and the time at which each came.
func cutLive(tracks audio.Block, turns []timeline.Turn, block int, ahead float64, spoke bool) (clips []Clip, sent []float64) {
	now := 0.0
	c := NewLiveCutter(clipRate, len(tracks), func(clip Clip) { clips, sent = append(clips, clip), append(sent, now) })
	told := make([]int, len(turns))
	for at := 0; at < tracks.Frames(); at += block {
		end := min(at+block, tracks.Frames())
		now = float64(end) / clipRate
		for i, turn := range turns {
			if told[i] == 0 && now+ahead >= turn.Start+0.15 {
				c.Follow(timeline.Turn{Track: turn.Track, Start: turn.Start, End: math.Inf(1)})
				told[i]++
			}
			if told[i] == 1 && now+ahead >= turn.End+1.36 {
				c.Follow(turn)
				told[i]++
			}
			if spoke && told[i] == 1 && now <= turn.End-tailSeconds {
				c.Spoke(turn.Track, int64(end))
			}
		}
		_ = c.Write(tracks.Slice(nil, at, end))
	}
	c.Close()
	return clips, sent
}

// twoTalkers has the second start at once after the first, with leakage at the given gain.
func twoTalkers(leak float32) (audio.Block, []timeline.Turn) {
	tracks := audio.NewBlock(2, 32*clipRate)
	copy(tracks[0][clipRate:4*clipRate], testdata.Voice(0))
	copy(tracks[1][4*clipRate:29*clipRate], testdata.Voice(1))
	vec.MulAdd(tracks[0], tracks[1], leak)
	return tracks, []timeline.Turn{{Start: 1, End: 4.25}, {Track: 1, Start: 4, End: 29.25}}
}

func TestTurnsAreSentSoonWholeAndInPartsOfAboutTenSeconds(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, c := range []struct {
		leak  float32
		spoke bool
	}{{0, false}, {0.05, false}, {0.7, true}} {
		tracks, turns := twoTalkers(c.leak)
		clips, sent := cutLive(tracks, turns, 160, 0, c.spoke)
		covered, last := []float64{1, 4}, make([]float64, 2)
		for i, clip := range clips {
			heard := float64(len(clip.WAV)-44) / 2 / clipRate
			if clip.from > covered[clip.Track] || clip.to-clip.from > latestSeconds+0.01 || math.Abs(heard-(clip.to-clip.from)) > 0.001 {
				t.Errorf("with %+v, the clip %+v has %.3f s, and should go on from %v", c, clip.Span, heard, covered[clip.Track])
			}
			covered[clip.Track], last[clip.Track] = clip.to, sent[i]
		}
		for k, turn := range turns {
			if covered[k] < turn.End-tailSeconds || covered[k] > turn.End+0.3 || last[k] > turn.End+0.7 || len(clips) > 7 {
				t.Errorf("with %+v, %v is sent up to %.2f s at %.2f s, among %d clips", c, turn, covered[k], last[k], len(clips))
			}
		}
	}
}

func TestClipsDoNotDependOnBlocksOrOnReadingAhead(t *testing.T) {
	roomtest.SkipUnderRace(t)
	tracks, turns := twoTalkers(0.3)
	want, _ := cutLive(tracks, turns, 160, 0, false)
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		block, ahead := 1+random.IntN(30000), 3*random.Float64()
		if got, _ := cutLive(tracks, turns, block, ahead, false); !reflect.DeepEqual(got, want) {
			t.Errorf("blocks of %d frames, %.1f s ahead, changed the clips", block, ahead)
		}
	}
}

func TestSpeechThatOnlyTheSeparatorHearsIsSentToo(t *testing.T) {
	roomtest.SkipUnderRace(t)
	clips, _ := cutLive(audio.NewBlock(1, 30*clipRate), []timeline.Turn{{Start: 1, End: 27}}, 4000, 0, false)
	at := 1 - leadSeconds
	for _, clip := range clips {
		if clip.from == at && clip.to-clip.from < latestSeconds+0.1 {
			at = clip.to
		}
	}
	if at < 27 {
		t.Errorf("%d clips reach %.2f s", len(clips), at)
	}
}
