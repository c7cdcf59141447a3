package transcribe

import (
	"errors"
	"io"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/timeline"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	clipRate = 16000

	// A turn of over longestSeconds is cut in its quietest pauseSeconds, leaving at least shortestSeconds on
	// both sides. Whisper hears 30 s at once, and a longer cue is hard to read.
	longestSeconds, shortestSeconds, pauseSeconds = 20, 5, 0.3

	// leadSeconds precede a turn, for the soft start of its first word.
	leadSeconds = 0.2

	// A clip is brought to this peak, so that 16 bits neither clip a loud track nor lose a quiet one.
	clipPeak, mostGain = 0.7, 100
)

// A Clip is a turn, or part of one.
type Clip struct {
	timeline.Turn
	WAV []byte // 16 kHz, 16 bits and mono, with a plain header.
}

// Cut reads one track through, and calls take for each clip of its turns, which are in order.
func Cut(track audio.Source, turns []timeline.Turn, take func(Clip) error) error {
	c := cutter{source: track, rate: track.Format().Rate, block: audio.NewBlock(1, 8192)}
	for _, turn := range turns {
		for lead := leadSeconds; turn.Start < turn.End; lead = 0 {
			part := turn
			samples, err := c.between(turn.Start-lead, min(turn.End, turn.Start+longestSeconds+shortestSeconds))
			if err != nil {
				return err
			}
			if turn.End-turn.Start > longestSeconds {
				n := c.pause(samples)
				samples, part.End = samples[:n], math.Round(1000*float64(c.first+int64(n))/float64(c.rate))/1000
			}
			if len(samples) == 0 { // The track has ended.
				return nil
			}
			if err := take(Clip{part, c.encode(samples)}); err != nil {
				return err
			}
			turn.Start = part.End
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

// pause returns the frame at which to cut.
func (c *cutter) pause(samples []float32) int {
	half, margin := int(pauseSeconds*float64(c.rate))/2, shortestSeconds*c.rate
	best, least := len(samples), float32(math.Inf(1))
	for at := margin; at <= len(samples)-margin; at += half / 4 {
		if x := samples[at-half : at+half]; vec.Dot(x, x) <= least {
			best, least = at, vec.Dot(x, x)
		}
	}
	return best
}

func (c *cutter) encode(samples []float32) []byte {
	x := resample.Block(audio.Block{samples}, c.rate, clipRate)[0]
	vec.Scale(x, x, min(mostGain, clipPeak/vec.Peak(x)))
	return wavfile.Plain(x, clipRate)
}
