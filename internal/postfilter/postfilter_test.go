package postfilter

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
)

const rate = 16000

// filtered returns the tracks after a Postfilter, in time with how they were.
func filtered(tracks audio.Block) audio.Block {
	lookAhead := LookAhead(rate, rate/100)
	out := audio.NewBlock(len(tracks), tracks.Frames()+lookAhead)
	for k := range tracks {
		copy(out[k], tracks[k])
	}
	New(rate, len(tracks), lookAhead).Process(out)
	return out.Slice(nil, lookAhead, out.Frames())
}

// leaky returns a scene's truth, and tracks that hold the other talker at the given gain.
func leaky(t *testing.T, leak float32) (metrics.Truth, audio.Block) {
	t.Helper()
	recording, err := room.Talkers(2, room.Pair(), 10).Render()
	if err != nil {
		t.Fatal(err)
	}
	tracks := audio.NewBlock(2, recording.Mix.Frames())
	for k, track := range tracks {
		for i := range track {
			track[i] = recording.Images[k][k][i] + leak*recording.Images[1-k][k][i]
		}
	}
	return metrics.Truth{Rate: rate, Images: recording.Images, From: 2}, tracks
}

func score(t *testing.T, truth metrics.Truth, tracks audio.Block) metrics.Ratios {
	t.Helper()
	scores, err := truth.Evaluate(tracks)
	if err != nil {
		t.Fatal(err)
	}
	return scores.Mean()
}

func TestLeakageFallsAndTheVoiceStays(t *testing.T) {
	truth, tracks := leaky(t, 0.2)
	before, after := score(t, truth, tracks), score(t, truth, filtered(tracks))
	if after.SIR < before.SIR+5 || after.SDR < before.SDR-1.5 {
		t.Errorf("from %+v to %+v", before, after)
	}
}

func TestTracksThatAreNotSeparatedKeepMostOfTheirLevel(t *testing.T) {
	_, tracks := leaky(t, 1)
	for k, track := range filtered(tracks) {
		var before, after float64
		for i, v := range track {
			before += float64(tracks[k][i] * tracks[k][i])
			after += float64(v * v)
		}
		if db := 10 * math.Log10(after/before); db < -4 || db > 0 {
			t.Errorf("track %d changed by %.1f dB", k, db)
		}
	}
}

func TestALoneTrackIsUnchanged(t *testing.T) {
	_, tracks := leaky(t, 0)
	for i, v := range filtered(tracks[:1])[0] {
		if miss := math.Abs(float64(v - tracks[0][i])); miss > 1e-6 || math.IsNaN(miss) {
			t.Fatalf("frame %d changed from %v to %v", i, tracks[0][i], v)
		}
	}
}
