package recording

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// An excerpt of this many windows is looked for in the other file.
	excerptWindows = 8
	excerptSeconds = excerptWindows * windowSeconds

	// So many excerpts fit in the shorter file, unless they would then be too many or overlap by over half.
	usualExcerpts, mostExcerpts = 48, 512
)

// anchors returns, in order, sightings that are spread over the reference. They lie closer where the lag
// jumps. guesses are the lags to try first.
func (p *pair) anchors(guesses []float64) (found []sighting) {
	length := p.ref.seconds()
	last := max(0, length-excerptSeconds)
	spacing := max(excerptSeconds/2, min(length, p.other.seconds())/usualExcerpts, length/mostExcerpts)
	for i, count := 0.0, math.Ceil(last/spacing); i <= count; i++ {
		anchor, ok := p.anchor(last*i/max(1, count), guesses)
		if !ok {
			continue
		}
		if len(found) > 0 {
			found = append(found, p.between(found[len(found)-1], anchor)...)
		}
		found, guesses = append(found, anchor), []float64{anchor.lag}
	}
	return found
}

// between returns the anchors that show how many jumps lie between two.
func (p *pair) between(a, b sighting) []sighting {
	if !jumps(a, b) || b.t-a.t < 2*excerptSeconds {
		return nil
	}
	middle, ok := p.anchor((a.t+b.t-excerptSeconds)/2, []float64{a.lag, b.lag})
	if !ok {
		return nil
	}
	return slices.Concat(p.between(a, middle), []sighting{middle}, p.between(middle, b))
}

// jumps reports whether two lags differ by more than talkers, echoes and drift can explain.
func jumps(a, b sighting) bool {
	return math.Abs(b.lag-a.lag) > 1.5*roomSeconds+maxDrift*math.Abs(b.t-a.t)
}

// anchor finds the excerpt that starts at a time. If no guess holds, its syllables are looked for in all
// of the other file, and then its waveform near the first guess, which finds fainter sound.
func (p *pair) anchor(start float64, guesses []float64) (sighting, bool) {
	for _, guess := range guesses {
		if s, ok := p.confirm(start, guess); ok {
			return s, true
		}
	}
	changes, cell := make([]float32, excerptWindows*windowFrames/cellFrames), int(start*cellsPerSecond)
	p.ref.levels.changes(changes, cell)
	if vec.Peak(changes) == 0 || p.err != nil {
		return sighting{}, false
	}
	if s, ok := p.confirm(start, float64(p.other.levels.find(changes)-cell)/cellsPerSecond); ok {
		return s, true
	}
	at := start + guesses[0]
	if overlaps := p.searcher != nil && math.Abs(start-p.searcher.last) < excerptSeconds; overlaps || at < -reachSeconds || at > p.other.seconds()+reachSeconds {
		return sighting{}, false // It is the costly step.
	}
	return p.confirm(start, p.search(start, guesses[0]))
}

// confirm wants two windows of an excerpt to agree, since one may be a click in each of two unrelated
// files. Only where one is most of the recording will it do.
func (p *pair) confirm(start, lag float64) (sighting, bool) {
	brief := min(p.ref.seconds(), p.other.seconds()) < 2*windowSeconds
	var seen []sighting
	for i := range excerptWindows {
		s, ok := p.sight(start+(float64(i)+0.5)*windowSeconds, lag)
		if !ok || p.isTonal(s) {
			continue
		}
		if brief || slices.ContainsFunc(seen, func(earlier sighting) bool { return math.Abs(earlier.lag-s.lag) < roomSeconds }) {
			return s, true
		}
		seen = append(seen, s)
	}
	return sighting{}, false
}

const (
	// Lengths in frames at analysisRate.
	soughtFrames   = 1 << 16 // 4.1 s, in which 200 ppm smear a peak by under 1 ms.
	searchedFrames = 1 << 19
	reachFrames    = (searchedFrames - soughtFrames) / 2 // 14.3 s each way.
	reachSeconds   = float64(reachFrames) / analysisRate

	// The search runs at 4 kHz, because drift smears the higher frequencies anyway.
	searchDecimation = 4
)

// A searcher finds an excerpt in a longer stretch.
type searcher struct {
	*xcorr.Correlator
	decimator            *resample.Resampler
	samples, taper, x, y []float32
	power                []float32
	last                 float64 // The start of the latest excerpt.
}

func newSearcher() *searcher {
	const sought, searched = soughtFrames / searchDecimation, searchedFrames / searchDecimation
	return &searcher{
		Correlator: xcorr.New(searched), decimator: resample.NewShort(1, searchDecimation), samples: make([]float32, searchedFrames),
		taper: xcorr.NewTaper(sought, window.Tukey{Alpha: 0.1}.Transform),
		x:     make([]float32, sought), y: make([]float32, searched), power: make([]float32, searched),
	}
}

// search returns the likeliest lag, within reach of a guess, of the audio that starts at a time.
func (p *pair) search(start, guess float64) float64 {
	if p.searcher == nil {
		p.searcher = newSearcher()
	}
	s, at, first := p.searcher, int64(start*analysisRate), int64(guess*analysisRate)-reachFrames
	s.last = start
	p.read(s.samples[:soughtFrames], p.ref, at)
	s.decimate(s.x, s.samples[:soughtFrames])
	p.read(s.samples, p.other, at+first)
	s.decimate(s.y, s.samples)
	best := s.CorrelatePhases(s.x, s.taper, s.y, 0).Strongest(0, 2*reachFrames/searchDecimation)
	return float64(first+int64(best)*searchDecimation) / analysisRate
}

// decimate puts x, levelled, and silence after it, in dst.
func (s *searcher) decimate(dst, x []float32) {
	s.decimator.Reset()
	written, _ := s.decimator.Process(audio.Block{dst}, audio.Block{x})
	clear(dst[written:])
	evenOut(dst[:written], s.power)
}

// evenOut levels the loudness of x, at 4 kHz. Otherwise the few loudest syllables would decide the
// correlation, and bleed that is heard only in a talker's pauses would count for nothing.
func evenOut(x, scratch []float32) {
	const (
		smoothing = 1.0 / 64 // Over 16 ms, forwards and then backwards.
		quietest  = 1e-4     // Of the mean power.
	)
	floor := quietest*vec.Dot(x, x)/float32(len(x)) + 1e-30
	power := floor
	for i, v := range x {
		power += smoothing * (v*v + floor - power)
		scratch[i] = power
	}
	for i := len(x) - 1; i >= 0; i-- {
		power += smoothing * (scratch[i] - power)
		x[i] /= float32(math.Sqrt(float64(power)))
	}
}
