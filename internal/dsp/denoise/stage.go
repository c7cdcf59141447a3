package denoise

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// likenessSeconds is the memory by which a track is matched with a microphone.
const likenessSeconds = 2

// A Stage follows an engine, and filters each of its outputs beside the microphone that it is most like.
type Stage struct {
	filters []*Filter
	mics    *stft.History
	tracks  *stft.History // The last tick, before it was filtered.
	aside   *stft.History

	lead, delay int
	tick, phase int
	likeness    [][]float32 // [track][mic]
	chosen      []int       // [track]
	keep        float32
}

// NewStage takes the frames by which the outputs run behind the microphones, and then the arguments of NewFilter.
func NewStage(rate, mics, outputs, lead, delay int, decibels float64) *Stage {
	tick := rate / 100
	s := &Stage{
		mics: stft.NewHistory(mics, lead+tick), tracks: stft.NewHistory(outputs, tick), aside: stft.NewHistory(1, delay+tick), lead: lead, delay: delay, tick: tick,
		likeness: audio.NewBlock(outputs, mics), chosen: make([]int, outputs), keep: float32(level.Decay(0.01, likenessSeconds)),
	}
	for range outputs {
		s.filters = append(s.filters, NewFilter(rate, delay, decibels))
	}
	return s
}

// Process takes audio that lies within a hundredth of a second, counting from the first call. It filters the outputs in
// place, and delays aside with them. What it takes from the first few of them is added to that.
func (s *Stage) Process(outputs audio.Block, few int, aside []float32, mics audio.Block) {
	n := len(aside)
	s.mics.Add(mics, 0, n)
	s.tracks.Add(outputs, 0, n)
	s.aside.Grow(n)
	copy(s.aside.Last(0, n), aside)
	copy(aside, s.aside.Last(0, s.delay+n))
	for k, samples := range outputs {
		if k == few {
			aside = nil
		}
		s.filters[k].Process(samples, s.mics.Last(s.chosen[k], s.lead+n), aside)
	}
	s.phase = (s.phase + n) % s.tick
	if s.phase == 0 {
		s.match()
	}
}

func (s *Stage) match() {
	for k, likeness := range s.likeness {
		if track := s.tracks.Last(k, s.tick); vec.Peak(track) > 0 {
			for m := range likeness {
				likeness[m] = s.keep*likeness[m] + vec.Dot(track, s.mics.Last(m, s.lead+s.tick))
			}
			s.chosen[k] = slices.Index(likeness, slices.Max(likeness))
		}
	}
}

// Reset clears the audio that is under way.
func (s *Stage) Reset() {
	s.aside.Clear()
	for k, f := range s.filters {
		f.Reset()
		clear(s.likeness[k])
	}
}
