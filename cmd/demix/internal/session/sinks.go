package session

import (
	"cmp"
	"fmt"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A splitter gives each channel to a sink of its own.
type splitter []audio.Sink

func (s splitter) Write(src audio.Block) (err error) {
	for c, sink := range s {
		err = cmp.Or(err, sink.Write(src[c:c+1]))
	}
	return err
}

// A tee gives all of the audio to each of its sinks.
type tee []audio.Sink

func (t tee) Write(src audio.Block) (err error) {
	for _, sink := range t {
		err = cmp.Or(err, sink.Write(src))
	}
	return err
}

// A channelRange passes on only the channels from one up to another.
type channelRange struct {
	sink     audio.Sink
	from, to int
}

func (r channelRange) Write(src audio.Block) error { return r.sink.Write(src[r.from:r.to]) }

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
func (m *clipMeter) notes(only job.Track) (lines []string) {
	if m == nil {
		return nil
	}
	for k, peak := range m.peaks {
		name := fmt.Sprint("track ", cmp.Or(int(only), k+1))
		if only.IsSelection() {
			name = fmt.Sprint("the ", only, " track")
		}
		if peak > clipLevel {
			lines = append(lines, fmt.Sprintf("%s clips, as it peaks %.1f dB over full scale: --format f32 keeps the peaks",
				name, 20*math.Log10(float64(peak))))
		}
	}
	return lines
}
