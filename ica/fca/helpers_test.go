package fca_test

import (
	"context"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

const rate = 16000

// The modes of live and replay, and of separate, with a track for each talker.
var (
	live    = stream.Config{ExtraTracks: true}
	offline = stream.Config{ExtraTracks: true, Offline: true}
)

func start(t *testing.T, c stream.Config, mics int) *stream.Separator {
	t.Helper()
	c.Mics = mics
	if c.Engine == nil {
		c.Engine = fca.Engine
	}
	if c.Rate == 0 {
		c.Rate = rate
	}
	s, err := stream.New(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// separate returns tracks that are aligned with the mix, and the separator that made them.
func separate(t *testing.T, c stream.Config, mix audio.Block) (audio.Block, *stream.Separator) {
	t.Helper()
	s := start(t, c, len(mix))
	if s.Surveys() {
		if err := s.Survey(context.Background(), &tape{rest: mix, rate: max(c.Rate, rate)}); err != nil {
			t.Fatal(err)
		}
	}
	return finish(s, mix), s
}

func finish(s *stream.Separator, mix audio.Block) audio.Block {
	frames, late := mix.Frames(), s.Latency()
	tracks := audio.NewBlock(s.Tracks(), frames+late)
	s.Process(tracks.Slice(nil, 0, frames), mix)
	s.Process(tracks.Slice(nil, frames, frames+late), audio.NewBlock(len(mix), late))
	return tracks.Slice(nil, late, frames+late)
}

// A tape is a Source that plays a Block.
type tape struct {
	rest audio.Block
	rate int
}

func (t *tape) Format() audio.Format {
	return audio.Format{Rate: t.rate, Channels: len(t.rest), Encoding: audio.Float32}
}

func (t *tape) Read(dst audio.Block) (n int, err error) {
	for c, samples := range t.rest {
		n = copy(dst[c], samples)
	}
	t.rest = t.rest.Slice(nil, n, t.rest.Frames())
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// level returns the power from one second to another, in dB.
func level(x []float32, from, to float64) float64 {
	x = x[int(from*rate):int(to*rate)]
	return 10 * math.Log10(float64(vec.Dot(x, x))/float64(len(x))+1e-30)
}

// speakers returns the tracks that have had a turn.
func speakers(s *stream.Separator) (tracks []int) {
	for k, track := range s.Stats().Tracks {
		if track.Active > 0 {
			tracks = append(tracks, k)
		}
	}
	return tracks
}

func changed(mix audio.Block, change func(float32) float32) (out audio.Block) {
	for _, samples := range mix {
		samples = slices.Clone(samples)
		for i, v := range samples {
			samples[i] = change(v)
		}
		out = append(out, samples)
	}
	return out
}
