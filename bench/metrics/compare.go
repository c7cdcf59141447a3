package metrics

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/assign"
)

// A Scorer is an audio.Sink that scores audio of any length in the same memory. Its channels are the
// tracks, and then each source at every microphone.
type Scorer struct{ comparison }

// NewScorer returns a Scorer for that many tracks, sources and microphones.
func NewScorer(rate, tracks, sources, mics int) *Scorer {
	return &Scorer{newComparison(rate, tracks, sources, mics, true)}
}

// Write never fails.
func (s *Scorer) Write(signals audio.Block) error {
	s.correlator.add(signals)
	return nil
}

// Evaluate gives what Truth.Evaluate would, once all the audio is written. It can be called only once.
func (s *Scorer) Evaluate() (Scores, error) {
	if err := s.matchAll(); err != nil {
		return nil, err
	}
	return s.evaluate()
}

// A comparison holds every source's match with every track.
type comparison struct {
	tracks, sources, mics int
	correlator            *correlator // Of the tracks, then each source's microphones.
	correlations          map[pair][]float64
	silent                float64 // The greatest energy of a silent image.

	candidates [][]Score // [source that sounds][track], at the best microphone.
}

// newComparison also correlates the sources with each other if interference is to be measured.
func newComparison(rate, tracks, sources, mics int, interference bool) comparison {
	c := comparison{tracks: tracks, sources: sources, mics: mics}
	var pairs []pair
	for track := range tracks {
		pairs = append(pairs, pair{track, track})
	}
	for mic := range mics {
		for source := range sources {
			for track := range tracks {
				pairs = append(pairs, pair{c.image(source, mic), track})
			}
			for other := range sources {
				if other == source || interference {
					pairs = append(pairs, pair{c.image(source, mic), c.image(other, mic)})
				}
			}
		}
	}
	c.correlator = newCorrelator(c.image(sources, 0), pairs, max(1, int(math.Round(filterSeconds*float64(rate)))))
	return c
}

func (t Truth) compare(tracks audio.Block, interference bool) (*comparison, error) {
	signals, err := t.span(tracks)
	if err != nil {
		return nil, err
	}
	c := newComparison(t.Rate, len(tracks), len(t.Images), len(t.Images[0]), interference)
	c.correlator.add(signals)
	return &c, c.matchAll()
}

func (c *comparison) matchAll() error {
	c.correlations = c.correlator.finish()
	for i := range c.image(c.sources, 0) {
		if !(c.energy(i) < math.Inf(1)) {
			return errors.New("a track or source holds NaN or infinity")
		}
		if i >= c.tracks {
			c.silent = max(c.silent, silence*c.energy(i))
		}
	}
	for source := range c.sources {
		if candidates := c.match(source); candidates != nil {
			c.candidates = append(c.candidates, candidates)
		}
	}
	if c.candidates == nil {
		return errors.New("every source is silent throughout the span")
	}
	return nil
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

// evaluate is pairUp, with SIR and SAR.
func (c *comparison) evaluate() (Scores, error) {
	scores, err := c.pairUp()
	if err != nil {
		return nil, err
	}
	for mic := range c.mics {
		c.addInterference(scores, mic)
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
	for i, all := range explained(c.correlations, images, tracks) {
		score := matched[i]
		own := explained(c.correlations, []int{c.image(score.Source, mic)}, tracks[i:i+1])[0]
		score.SIR = decibels(own, all-own)
		score.SAR = decibels(all, c.energy(score.Track)-all)
	}
}
