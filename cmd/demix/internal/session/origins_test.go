package session

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func TestASamplerKeepsTheSameFramesWhateverTheBlocks(t *testing.T) {
	ramp := make([]float32, 3*mostSamples)
	for i := range ramp {
		ramp[i] = float32(i) / mostSamples
	}
	var want []float64
	for i := 0; i < len(ramp); i += 4 {
		want = append(want, float64(ramp[i]))
	}
	for _, frames := range []int{1, 63, len(ramp)} {
		s := newSampler(1)
		for block := range slices.Chunk(ramp, frames) {
			must(t, s.Write(audio.Block{block}))
		}
		if !slices.Equal(s.kept[0], want) {
			t.Errorf("blocks of %d frames: the %d samples are not every fourth", frames, len(s.kept[0]))
		}
	}
}

func TestATrackHasAnOriginOnlyIfOneStandsOut(t *testing.T) {
	a, b, damaged := bursts(1), bursts(2), bursts(2)
	damaged[10], damaged[20] = float32(math.NaN()), 1e20
	faint := bursts(3)
	vec.MulAdd(faint, a, 0.06)
	s := &session{channels: []int{4, 6, 2}, origins: &origins{newSampler(3), newSampler(5)}}
	must(t, s.origins.mics.Write(audio.Block{a, mixOf(), damaged}))
	must(t, s.origins.tracks.Write(audio.Block{b, mixOf(a, a, a, b), mixOf(a, b), faint, mixOf()}))
	for track, want := range []int{2, 4, -1, -1, -1} {
		if channel, known := s.originOf(track); known != (want >= 0) || known && channel != want {
			t.Errorf("track %d: got channel %d and %v, want %d", track, channel, known, want)
		}
	}
	must(t, s.origins.mics.Write(audio.NewBlock(3, 1)))
	if _, known := s.originOf(0); known {
		t.Error("a track that was cut short has an origin")
	}
}
