package session

import (
	"cmp"
	"fmt"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

// A splitter gives each channel to a sink of its own.
type splitter []audio.Sink

func (s splitter) Write(src audio.Block) (err error) {
	for c, sink := range s {
		err = cmp.Or(err, sink.Write(src[c:c+1]))
	}
	return err
}

// selectionFrames is the most audio that is selected from at once.
const selectionFrames = 4096

// A selection is a sink of all tracks that passes one of them on.
type selection struct {
	*stream.Selector
	sink                 audio.Sink
	mono                 audio.Block
	monoView, tracksView audio.Block
}

func newSelection(rate, tracks, choice int, sink audio.Sink) *selection {
	selector := stream.NewSelector(rate, tracks)
	selector.Select(choice)
	return &selection{selector, sink, audio.NewBlock(1, selectionFrames), make(audio.Block, 1), make(audio.Block, tracks)}
}

func (s *selection) Write(tracks audio.Block) error {
	for at := 0; at < tracks.Frames(); at += s.mono.Frames() {
		mono := s.mono.Slice(s.monoView, 0, min(s.mono.Frames(), tracks.Frames()-at))
		s.Process(mono[0], tracks.Slice(s.tracksView, at, at+mono.Frames()))
		if err := s.sink.Write(mono); err != nil {
			return err
		}
	}
	return nil
}

// clipLevel is 0.05 dB over full scale. Less is rounding, as of an input that was normalised.
const clipLevel = 1.006

// A clipMeter passes tracks on to a sink of integers, and notes those that are too loud for it.
type clipMeter struct {
	sink  audio.Sink
	peaks []float32
}

func newClipMeter(tracks int, sink audio.Sink) *clipMeter {
	return &clipMeter{sink, make([]float32, tracks)}
}

func (m *clipMeter) Write(tracks audio.Block) error {
	for k, samples := range tracks {
		m.peaks[k] = max(m.peaks[k], vec.Peak(samples))
	}
	return m.sink.Write(tracks)
}

// notes is for after the last Write, of all tracks or only the given one. A nil clipMeter has none.
func (m *clipMeter) notes(only Track) (lines []string) {
	if m == nil {
		return nil
	}
	for k, peak := range m.peaks {
		name := fmt.Sprint("track ", cmp.Or(int(only), k+1))
		if only == Loudest {
			name = "the loudest track"
		}
		if peak > clipLevel {
			lines = append(lines, fmt.Sprintf("%s clips, as it peaks %.1f dB over full scale: --format f32 keeps the peaks",
				name, 20*math.Log10(float64(peak))))
		}
	}
	return lines
}
