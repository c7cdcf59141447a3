package session

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/demix-audio/demix/audio"
)

const (
	// mostSamples bounds each channel of a sampler. On reaching it, every other sample goes.
	mostSamples = 1 << 14

	// A track comes from a microphone if it correlates with that by leastCorrelation, and with no other by
	// more than rivalShare of that.
	leastCorrelation, rivalShare = 0.1, 0.7
)

// A sampler is a sink that keeps frames from all over a stream. Which ones depends only on the length.
type sampler struct {
	kept         [][]float64 // [channel][sample]
	next, stride int         // Frames to the next one to keep, and between two.
}

func newSampler(channels int) *sampler {
	s := &sampler{stride: 1}
	for range channels {
		s.kept = append(s.kept, make([]float64, 0, mostSamples))
	}
	return s
}

func (s *sampler) Write(src audio.Block) error {
	for ; s.next < src.Frames(); s.next += s.stride {
		if len(s.kept[0]) == mostSamples {
			s.thin()
		}
		for c, samples := range src {
			v := float64(samples[s.next])
			if !(math.Abs(v) < 10) { // It is damage.
				v = 0
			}
			s.kept[c] = append(s.kept[c], v)
		}
	}
	s.next -= src.Frames()
	return nil
}

func (s *sampler) thin() {
	for c, kept := range s.kept {
		for i := range len(kept) / 2 {
			kept[i] = kept[2*i]
		}
		s.kept[c] = kept[:len(kept)/2]
	}
	s.stride *= 2
}

// origins holds the same frames of the microphones and of the tracks.
type origins struct{ mics, tracks *sampler }

// watchOrigins gives originOf what it needs to know.
func (s *session) watchOrigins() {
	s.origins = &origins{newSampler(len(s.channels)), newSampler(s.separator.Tracks())}
	s.quickMics, s.quickTracks = append(s.quickMics, s.origins.mics), append(s.quickTracks, s.origins.tracks)
}

// originOf returns, once the run is over, the channel of the input that a track came from. It reports
// false if none stands out, as in an array.
func (s *session) originOf(track int) (channel int, known bool) {
	if s.origins == nil || len(s.origins.tracks.kept[0]) != len(s.origins.mics.kept[0]) {
		return 0, false
	}
	var correlations []float64
	for _, mic := range s.origins.mics.kept {
		r := stat.Correlation(s.origins.tracks.kept[track], mic, nil)
		if math.IsNaN(r) { // One of them is silent.
			r = 0
		}
		correlations = append(correlations, r)
	}
	best := slices.Max(correlations)
	mic := slices.Index(correlations, best)
	correlations[mic] = 0
	return s.channels[mic], best > leastCorrelation && slices.Max(correlations) < rivalShare*best
}
