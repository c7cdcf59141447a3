// Package metrics scores separated tracks against the true sources, by BSS Eval version 3
// (Vincent, Gribonval and Févotte, 2006) and by plain SNR.
//
// Each source gets one track for the whole span, so a swap costs dearly. A track may sound like
// its source at any one microphone.
package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
)

const (
	// filterSeconds is the length of the filter that SDR forgives: 512 taps at 16 kHz.
	filterSeconds = 0.032

	// limit bounds every ratio of energies to ±100 dB, past which it is only rounding.
	limit = 1e10

	// silence is the energy, relative to the loudest image, below which an image counts as silent.
	silence = 1e-12
)

// Truth holds the true sources of a recording, and the span to score.
type Truth struct {
	Rate int

	// Images holds each source alone, as every microphone hears it. Sources that are silent
	// throughout the span get no Score.
	Images []audio.Block

	// From and To are in seconds. A To of zero means the end.
	From, To float64
}

// Ratios holds figures of merit in dB, from -100 to 100. Higher is better.
type Ratios struct {
	SDR float64 `json:"sdr_db"`          // The source against all else in the track.
	SIR float64 `json:"sir_db,omitzero"` // The source against the other sources.
	SAR float64 `json:"sar_db,omitzero"` // All sources against noise and artefacts.
	SNR float64 `json:"snr_db"`          // Like SDR, but forgives no change of level, tone or timing.
}

// A Score says how well a track holds a source. Indices count from 0.
type Score struct {
	Source, Track int
	Mic           int // Where the source sounds most like the track.
	Ratios
}

// Scores is in the order of the sources.
type Scores []Score

// Mean averages the decibels over sources.
func (s Scores) Mean() Ratios {
	var mean Ratios
	n := float64(len(s))
	for _, score := range s {
		mean.SDR += score.SDR / n
		mean.SIR += score.SIR / n
		mean.SAR += score.SAR / n
		mean.SNR += score.SNR / n
	}
	return mean
}

// SDR pairs sources with tracks for the best mean SDR, and gives SDR and SNR. It leaves SIR and SAR zero.
func (t Truth) SDR(tracks audio.Block) (Scores, error) {
	c, err := t.compare(tracks, false)
	if err != nil {
		return nil, err
	}
	return c.pairUp()
}

// Evaluate is like SDR, but also gives SIR and SAR, which takes longer.
func (t Truth) Evaluate(tracks audio.Block) (Scores, error) {
	c, err := t.compare(tracks, true)
	if err != nil {
		return nil, err
	}
	return c.evaluate()
}

// Unseparated is like SDR, but lets sources share a channel. Given the mix, it scores each source
// at its best microphone.
func (t Truth) Unseparated(mix audio.Block) (Scores, error) {
	c, err := t.compare(mix, false)
	if err != nil {
		return nil, err
	}
	scores := make(Scores, len(c.candidates))
	for i, candidates := range c.candidates {
		scores[i] = slices.MaxFunc(candidates, func(a, b Score) int { return cmp.Compare(a.SDR, b.SDR) })
	}
	return scores, nil
}

// span returns the scored frames of the tracks, followed by those of each source's image.
func (t Truth) span(tracks audio.Block) (audio.Block, error) {
	if len(t.Images) == 0 || len(tracks) == 0 || t.Rate < 1 {
		return nil, errors.New("scoring needs sources, tracks and a rate")
	}
	signals, frames := slices.Clone(tracks), t.Images[0].Frames()
	for s, image := range t.Images {
		if len(image) != len(t.Images[0]) {
			return nil, fmt.Errorf("source %d has %d channels and source 1 has %d: they must match", s+1, len(image), len(t.Images[0]))
		}
		signals = append(signals, image...)
	}
	for _, signal := range signals {
		if len(signal) != frames {
			return nil, fmt.Errorf("source 1 has %d frames and another source or track has %d: they must match", frames, len(signal))
		}
	}
	from, to, err := SpanFrames(t.Rate, frames, t.From, t.To)
	if err != nil {
		return nil, err
	}
	return signals.Slice(nil, from, to), nil
}

// SpanFrames turns a span in seconds, as in Truth, into frames of audio that has the given length.
func SpanFrames(rate, frames int, fromSeconds, toSeconds float64) (from, to int, err error) {
	from, to = int(math.Round(fromSeconds*float64(rate))), frames
	if toSeconds != 0 {
		to = int(math.Round(toSeconds * float64(rate)))
	}
	if from < 0 || from >= to || to > frames {
		err = fmt.Errorf("the span from %g to %g s is empty or outside the %g s of audio",
			fromSeconds, float64(to)/float64(rate), float64(frames)/float64(rate))
	}
	return from, to, err
}

func decibels(wanted, unwanted float64) float64 {
	if wanted <= 0 {
		return -10 * math.Log10(limit)
	}
	return 10 * math.Log10(max(wanted/max(unwanted, wanted/limit), 1/limit))
}
