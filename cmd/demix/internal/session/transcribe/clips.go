package transcribe

import (
	"errors"
	"io"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	clipRate = 16000

	// A turn of over longestSeconds is cut in its quietest pauseSeconds, leaving at least shortestSeconds on
	// both sides. Whisper hears 30 s at once.
	longestSeconds, shortestSeconds, pauseSeconds = 20, 5, 0.3

	// leadSeconds precede a turn, for the soft start of its first word, and trailSeconds follow it.
	leadSeconds, trailSeconds = 0.2, 0.1

	// joinSeconds is the longest silence within a clip. A recogniser does better with the words before.
	joinSeconds = 3

	// A clip is brought to this peak, so that 16 bits neither clip a loud track nor lose a quiet one.
	clipPeak, mostGain = 0.7, 100
)

// A Span is a turn, part of one, or several of one person's.
type Span struct {
	timeline.Turn
	from, to float64 // Its audio, with the room on each side.
	retried  bool
}

// A Clip is a Span with its audio.
type Clip struct {
	Span
	WAV []byte // 16 kHz, 16 bits and mono, with a plain header.
}

// Join makes one turn of a person's neighbouring ones, if they fit a clip. It leaves them apart if anybody
// else speaks in between, whose leakage a recogniser would put into words. turns are in the order of their starts.
func Join(turns []timeline.Turn) (joined []timeline.Turn) {
	latest := make(map[int]int) // By track: the index of its latest turn.
	busyUntil := 0.0            // The end of all turns so far.
	for _, turn := range turns {
		i, found := latest[turn.Track]
		if found && joined[i].Talker == turn.Talker && busyUntil <= joined[i].End &&
			turn.Start-joined[i].End <= joinSeconds && turn.End-joined[i].Start <= longestSeconds {
			joined[i].End = turn.End
		} else {
			latest[turn.Track], joined = len(joined), append(joined, turn)
		}
		busyUntil = max(busyUntil, turn.End)
	}
	return joined
}

// Cut reads one track through, and calls take for each clip of its turns, which are in order.
func Cut(track audio.Source, turns []timeline.Turn, take func(Clip) error) error {
	c := newCutter(track)
	for _, turn := range turns {
		for from := max(0, turn.Start-leadSeconds); turn.Start < turn.End; from = turn.Start {
			part := Span{Turn: turn, from: from, to: min(turn.End+trailSeconds, turn.Start+longestSeconds+shortestSeconds)}
			samples, err := c.between(part.from, part.to)
			if err != nil {
				return err
			}
			if turn.End-turn.Start > longestSeconds {
				samples = samples[:quietest(samples, c.rate, shortestSeconds, shortestSeconds)]
				part.End = toMillisecond(float64(c.first+int64(len(samples))) / float64(c.rate))
				part.to = part.End
			}
			if len(samples) == 0 { // The track has ended.
				return nil
			}
			if err := take(Clip{part, encode(samples, c.rate)}); err != nil {
				return err
			}
			turn.Start = part.End
		}
	}
	return nil
}

// Recut is like Cut, for clips that were made before.
func Recut(track audio.Source, spans []Span, take func(Clip) error) error {
	c := newCutter(track)
	for _, span := range spans {
		samples, err := c.between(span.from, span.to)
		if err == nil {
			err = take(Clip{span, encode(samples, c.rate)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A cutter holds a stretch of a track, which only ever moves on.
type cutter struct {
	source  audio.Source
	rate    int
	block   audio.Block
	samples []float32
	first   int64 // The frame of samples[0].
}

func newCutter(track audio.Source) *cutter {
	return &cutter{source: track, rate: track.Format().Rate, block: audio.NewBlock(1, 8192)}
}

// between returns the audio between two times, as far as it is still to be had.
func (c *cutter) between(from, to float64) ([]float32, error) {
	start, end := int64(math.Round(from*float64(c.rate))), int64(math.Round(to*float64(c.rate)))
	for {
		stale := max(0, min(int64(len(c.samples)), start-c.first))
		c.samples, c.first = c.samples[stale:], c.first+stale
		if c.first+int64(len(c.samples)) >= end {
			return c.samples[:max(0, end-c.first)], nil
		}
		n, err := c.source.Read(c.block)
		if errors.Is(err, io.EOF) {
			return c.samples, nil
		} else if err != nil {
			return nil, err
		}
		c.samples = append(c.samples, c.block[0][:n]...)
	}
}

// quietest returns the frame at which to cut, leaving at least the given seconds before and after it.
func quietest(samples []float32, rate int, before, after float64) int {
	half := int(pauseSeconds*float64(rate)) / 2
	best, least := len(samples), float32(math.Inf(1))
	for at := int(before * float64(rate)); at <= len(samples)-max(half, int(after*float64(rate))); at += half / 4 {
		if x := samples[at-half : at+half]; vec.Dot(x, x) <= least {
			best, least = at, vec.Dot(x, x)
		}
	}
	return best
}

func encode(samples []float32, rate int) []byte {
	x := resample.Block(audio.Block{samples}, rate, clipRate)[0]
	vec.Scale(x, x, min(mostGain, clipPeak/vec.Peak(x)))
	return wavfile.Plain(x, clipRate)
}

func toMillisecond(seconds float64) float64 { return math.Round(1000*seconds) / 1000 }
