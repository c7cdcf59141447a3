package metrics

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/assign"
)

// A comparison holds every source's match with every track.
type comparison struct {
	signals      audio.Block // The tracks, then each source's microphones.
	tracks, mics int
	taps         int
	correlations map[pair][]float64
	silent       float64 // The greatest energy of a silent image.

	candidates [][]Score // [source that sounds][track], at the best microphone.
}

func (t Truth) compare(tracks audio.Block) (*comparison, error) {
	signals, err := t.span(tracks)
	if err != nil {
		return nil, err
	}
	c := &comparison{signals: signals, tracks: len(tracks), mics: len(t.Images[0])}
	c.taps = max(1, int(math.Round(filterSeconds*float64(t.Rate))))
	var pairs []pair
	for i := range signals {
		pairs = append(pairs, pair{i, i})
		for track := 0; i >= c.tracks && track < c.tracks; track++ {
			pairs = append(pairs, pair{i, track})
		}
	}
	c.correlations = correlate(signals, pairs, c.taps)
	for i := range signals {
		if !(c.energy(i) < math.Inf(1)) {
			return nil, errors.New("a track or source holds NaN or infinity")
		}
		if i >= c.tracks {
			c.silent = max(c.silent, silence*c.energy(i))
		}
	}
	for source := range t.Images {
		if candidates := c.match(source); candidates != nil {
			c.candidates = append(c.candidates, candidates)
		}
	}
	if c.candidates == nil {
		return nil, errors.New("every source is silent throughout the span")
	}
	return c, nil
}

// image returns the index in signals of a source at a microphone.
func (c *comparison) image(source, mic int) int { return c.tracks + source*c.mics + mic }

func (c *comparison) energy(signal int) float64 { return c.correlations[pair{signal, signal}][0] }

// match scores a source against each track, or returns nil if it is silent.
func (c *comparison) match(source int) []Score {
	tracks, best := make([]int, c.tracks), make([]Score, c.tracks)
	for track := range tracks {
		tracks[track] = track
		best[track] = Score{Source: source, Track: track, Ratios: Ratios{SDR: math.Inf(-1), SNR: math.Inf(-1)}}
	}
	for mic := range c.mics {
		image := c.image(source, mic)
		if c.energy(image) <= c.silent {
			continue
		}
		for track, own := range explained(c.correlations, []int{image}, tracks) {
			score := &best[track]
			if sdr := decibels(own, c.energy(track)-own); sdr > score.SDR {
				score.SDR, score.Mic = sdr, mic
			}
			difference := c.energy(image) + c.energy(track) - 2*c.correlations[pair{image, track}][0]
			score.SNR = max(score.SNR, decibels(c.energy(image), difference))
		}
	}
	if math.IsInf(best[0].SDR, -1) {
		return nil
	}
	return best
}

// pairUp gives each source a track of its own.
func (c *comparison) pairUp() (Scores, error) {
	sources := len(c.candidates)
	if sources > c.tracks {
		return nil, fmt.Errorf("%d sources need at least as many tracks, not %d", sources, c.tracks)
	}
	var sdr []float64
	for _, candidate := range slices.Concat(c.candidates...) {
		sdr = append(sdr, candidate.SDR)
	}
	scores := make(Scores, sources)
	for i, track := range new(assign.Solver).Best(sdr, sources, c.tracks) {
		scores[i] = c.candidates[i][track]
	}
	return scores, nil
}

// addInterference fills in SIR and SAR for the scores that matched at mic.
func (c *comparison) addInterference(scores Scores, mic int) {
	var matched []*Score
	var tracks, images []int
	for i, score := range scores {
		if score.Mic == mic {
			matched, tracks = append(matched, &scores[i]), append(tracks, score.Track)
		}
		if image := c.image(score.Source, mic); c.energy(image) > c.silent {
			images = append(images, image)
		}
	}
	if matched == nil {
		return
	}
	var pairs []pair
	for _, a := range images {
		for _, b := range images {
			pairs = append(pairs, pair{a, b})
		}
	}
	maps.Copy(c.correlations, correlate(c.signals, pairs, c.taps))
	for i, all := range explained(c.correlations, images, tracks) {
		score := matched[i]
		own := explained(c.correlations, []int{c.image(score.Source, mic)}, tracks[i:i+1])[0]
		score.SIR = decibels(own, all-own)
		score.SAR = decibels(all, c.energy(score.Track)-all)
	}
}
