// Package voiceclip takes from a recording of one person the speech by which they are best known.
package voiceclip

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/speech"
	"github.com/demix-audio/demix/stream"
)

const (
	// mostSeconds of speech say all that the voice model can learn.
	mostSeconds = 60

	// A stem also holds a residue of the others, maybe for minutes before its owner speaks. So only speech
	// within leastShare (-20 dB) of the loudest few seconds is kept, and only speech above ownPower (-35 dBFS)
	// ends the search for louder.
	loudestSeconds, leastShare, ownPower = 3, 0.01, 3e-4

	leastProbability = 0.5 // Of a frame that is speech.
)

// LeastRate is the lowest sample rate that can carry a voice.
const LeastRate = 4000

// A second is that much of a recording's loudest channel.
type second struct {
	index   int
	power   float32 // Its mean square, times the share of it that is speech.
	samples []float32
}

// Excerpt returns up to a minute of the loudest speech in a source, as a clip for stream.Separator.Enrol.
// It holds no more than that in memory. The source must have LeastRate or more.
func Excerpt(ctx context.Context, source audio.Source) (clip []float32, rate int, err error) {
	rate = source.Format().Rate
	kept, err := loudestSpeech(ctx, source)
	if err != nil {
		return nil, 0, err
	}
	if len(kept) > loudestSeconds {
		least := leastShare * kept[loudestSeconds-1].power
		kept = slices.DeleteFunc(kept, func(s second) bool { return s.power < least })
	}
	slices.SortFunc(kept, func(a, b second) int { return cmp.Compare(a.index, b.index) })
	clip = make([]float32, 0, len(kept)*rate)
	for _, s := range kept {
		clip = append(clip, s.samples...)
	}
	if usable := min(max(rate, stream.MinRate), stream.MaxRate); usable != rate {
		return resample.Block(audio.Block{clip}, rate, usable)[0], usable, nil
	}
	return clip, rate, nil
}

// loudestSpeech returns the loudest first.
func loudestSpeech(ctx context.Context, source audio.Source) (kept []second, err error) {
	format := source.Format()
	block, analyser, detector := audio.NewBlock(format.Channels, format.Rate), mel.NewAnalyser(format.Rate), speech.New()
	var bar float32 // The power that a second must exceed.
	for index, ended := 0, false; !ended && bar < ownPower; index++ {
		frames, err := fill(block, source)
		ended = errors.Is(err, io.EOF)
		if err != nil && !ended || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		samples, power := loudestChannel(block, frames)
		if power > bar {
			power *= speechShare(analyser, detector, samples)
		}
		if power <= bar {
			continue
		}
		kept = append(kept, second{index, power, slices.Clone(samples)})
		slices.SortStableFunc(kept, func(a, b second) int { return cmp.Compare(b.power, a.power) })
		if len(kept) >= mostSeconds {
			kept = slices.Delete(kept, mostSeconds, len(kept))
			bar = kept[mostSeconds-1].power
		}
	}
	return kept, nil
}

func fill(block audio.Block, source audio.Source) (frames int, err error) {
	for frames < block.Frames() && err == nil {
		var n int
		n, err = source.Read(block.Slice(nil, frames, block.Frames()))
		frames += n
	}
	return frames, err
}

// loudestChannel passes over damaged ones. A mix of the channels could cancel the voice.
func loudestChannel(block audio.Block, frames int) (samples []float32, power float32) {
	for _, channel := range block {
		x := channel[:frames]
		if p := vec.Dot(x, x) / float32(len(channel)); p > power && !math.IsInf(float64(p), 0) {
			samples, power = x, p
		}
	}
	return samples, power
}

func speechShare(analyser *mel.Analyser, detector *speech.Detector, samples []float32) float32 {
	var spoken, all float32
	for frame, rest := analyser.Next(samples); frame != nil; frame, rest = analyser.Next(rest) {
		all++
		if detector.Step(frame) > leastProbability {
			spoken++
		}
	}
	return spoken / max(1, all)
}
