package postfilter

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
)

const rate = 16000

// A filter returns the tracks after a postfilter, in time with how they were.
type filter func(audio.Block) audio.Block

func forBothDesigns(t *testing.T, test func(*testing.T, filter)) {
	t.Run("live", func(t *testing.T) {
		test(t, func(tracks audio.Block) audio.Block {
			lookAhead := LookAhead(rate, rate/100)
			return aligned(tracks, NewLive(rate, len(tracks), lookAhead).Process, lookAhead)
		})
	})
	t.Run("offline", func(t *testing.T) {
		test(t, func(tracks audio.Block) audio.Block {
			p := NewOffline(rate, len(tracks))
			return aligned(tracks, p.Process, p.Latency())
		})
	})
}

func aligned(tracks audio.Block, process func(audio.Block), latency int) audio.Block {
	const block = 173 // No divisor of a hop.
	out := audio.NewBlock(len(tracks), tracks.Frames()+latency)
	for k := range tracks {
		copy(out[k], tracks[k])
	}
	for at := 0; at < out.Frames(); at += block {
		process(out.Slice(nil, at, min(at+block, out.Frames())))
	}
	return out.Slice(nil, latency, out.Frames())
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
	forBothDesigns(t, func(t *testing.T, filtered filter) {
		truth, tracks := leaky(t, 0.2)
		before, after := score(t, truth, tracks), score(t, truth, filtered(tracks))
		if after.SIR < before.SIR+5 || after.SDR < before.SDR-1.5 {
			t.Errorf("from %+v to %+v", before, after)
		}
	})
}

func TestTracksThatAreNotSeparatedKeepMostOfTheirLevel(t *testing.T) {
	forBothDesigns(t, func(t *testing.T, filtered filter) {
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
	})
}

func TestALoneTrackIsUnchanged(t *testing.T) {
	forBothDesigns(t, func(t *testing.T, filtered filter) {
		_, tracks := leaky(t, 0)
		for i, v := range filtered(tracks[:1])[0] {
			if miss := math.Abs(float64(v - tracks[0][i])); miss > 1e-6 || math.IsNaN(miss) {
				t.Fatalf("frame %d changed from %v to %v", i, tracks[0][i], v)
			}
		}
	})
}
