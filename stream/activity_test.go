package stream_test

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

const conversationSeconds = 24

// turns holds each talker's starts and stops, in seconds. The first two overlap.
var turns = [][]int{{1, 7, 18, 23}, {6, 12}, {13, 18}}

func talking(track, frame int) bool {
	passed, _ := slices.BinarySearch(turns[track], frame/testRate+1)
	return passed%2 == 1
}

// conversation returns tracks that hold noise, and the other talkers at the given gain.
func conversation(leak float32) audio.Block {
	tracks := hiss(len(turns), conversationSeconds*testRate)
	for k, samples := range tracks {
		for i := range samples {
			samples[i] /= 100
		}
		for talker, level := range []float32{1, 0.7, 0.5} {
			if talker != k {
				level *= leak
			}
			for i, v := range testdata.Voice(talker)[:min(len(samples), len(testdata.Voice(talker)))] {
				if talking(talker, i) {
					samples[i] += level * v
				}
			}
		}
	}
	return tracks
}

func changes(tracks audio.Block, block int) (all []stream.Change, a *stream.Activity) {
	a = stream.NewActivity(testRate, len(tracks))
	report := func(c stream.Change) { all = append(all, c) }
	for at := 0; at < tracks.Frames(); at += block {
		a.Process(tracks.Slice(nil, at, min(at+block, tracks.Frames())), report)
	}
	a.Finish(report)
	return all, a
}

func TestActivityFindsTurnsAndIgnoresLeakage(t *testing.T) {
	for _, leak := range []float32{0, 0.1, 0.3} {
		tracks := conversation(leak)
		all, activity := changes(tracks, 1000)
		if other, _ := changes(tracks, 77); !slices.Equal(all, other) {
			t.Errorf("leak %v: the block size changed the turns", leak)
		}
		got := make([][]float64, len(turns))
		active := make([]int64, len(turns))
		for _, c := range all {
			got[c.Track] = append(got[c.Track], float64(c.Frame)/testRate)
			active[c.Track] += c.Frame
			if c.Speaking {
				active[c.Track] -= 2 * c.Frame
			}
		}
		for k := range turns {
			if !slices.EqualFunc(got[k], turns[k], func(a float64, b int) bool { return math.Abs(a-float64(b)) < 0.5 }) {
				t.Errorf("leak %v: track %d changed at %v s, want %v", leak, k, got[k], turns[k])
			}
			if stream.ActiveFrames(activity, k) != active[k] {
				t.Errorf("leak %v: track %d counts %d active frames, but its turns hold %d", leak, k, stream.ActiveFrames(activity, k), active[k])
			}
		}
	}
}

func TestSteadyNoiseIsNotSpeech(t *testing.T) {
	tracks := hiss(2, 5*testRate)
	clear(tracks[0][:testRate+155])
	clear(tracks[1])
	if all, _ := changes(tracks, 160); len(all) > 0 {
		t.Errorf("got %+v", all)
	}
}

func TestLoudestFollowsTheTalkerWithoutFlutter(t *testing.T) {
	tracks := conversation(0.1)
	mono := make([]float32, tracks.Frames())
	stream.NewSelector(testRate, len(tracks)).Process(mono, tracks)
	var order []int
	wrong := 0
	for at := 0; at < len(mono); at += 160 {
		if slices.Max(mono[at:at+160]) < 0.02 {
			continue // In a pause, silent tracks are let through too.
		}
		k := slices.IndexFunc(tracks, func(x []float32) bool { return errorDB(mono[at:at+160], x[at:at+160]) < -20 })
		if k >= 0 {
			order = append(order, k)
		}
		if (k < 0 || !talking(k, at)) && (talking(0, at) || talking(1, at) || talking(2, at)) {
			wrong += 160
		}
	}
	order = slices.Compact(order)
	if !slices.Equal(order, []int{0, 1, 2, 0}) || wrong > 3*testRate/2 {
		t.Errorf("played tracks %v, and missed the talker for %d frames", order, wrong)
	}
}

func TestSelectFadesBetweenTracks(t *testing.T) {
	const frames = testRate / 10
	tracks := audio.Block{slices.Repeat([]float32{1}, frames), slices.Repeat([]float32{-1}, frames)}
	selector, mono := stream.NewSelector(testRate, 2), make([]float32, 2*frames)
	selector.Select(1)
	selector.Process(mono[:frames], tracks)
	selector.Select(0)
	selector.Process(mono[frames:], tracks)
	if mono[0] != -1 || mono[frames-1] != -1 || mono[len(mono)-1] != 1 {
		t.Errorf("got %v, %v and %v, want -1, -1 and 1", mono[0], mono[frames-1], mono[len(mono)-1])
	}
	for i := 1; i < len(mono); i++ {
		if step := mono[i] - mono[i-1]; step < 0 || step > 0.01 {
			t.Fatalf("a step of %v at frame %d", step, i)
		}
	}
}
