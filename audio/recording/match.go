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

// Lengths in frames at analysisRate.
const (
	excerptFrames = 1 << 16                            // 4.1 s, in which 200 ppm smear a peak by under 1 ms.
	searchFrames  = 1 << 19                            // The stretch of the other file that is searched.
	reachFrames   = (searchFrames - excerptFrames) / 2 // 14.3 s each way: 10 s, and 6 hours of drift.
	marginFrames  = analysisRate / 8                   // Kept on both sides of a match.
)

const (
	// The search runs at 4 kHz, because drift smears the higher frequencies anyway.
	searchDecimation = 4

	// minClarity is how far a correlation peak must stand above its best rival.
	// Unrelated speech gets there about once in 70 tries.
	minClarity = 1.4

	// maxMatches bounds the memory, to 17 MB, however long the files are.
	maxMatches = 32
)

// A match is an excerpt of the reference file, and the same sound in another file.
type match struct {
	at      int64     // The excerpt's first frame.
	lag     int       // How many frames later the other file has it.
	clarity float64   // The correlation peak over its best rival.
	ref     []float32 // excerptFrames long.
	other   []float32 // Longer by marginFrames at each end.
}

// seconds returns the time of the excerpt's middle, and the lag.
func (m *match) seconds() (t, lag float64) {
	return float64(m.at+excerptFrames/2) / analysisRate, float64(m.lag) / analysisRate
}

// findMatches returns the clearest match in each of up to maxMatches equal stretches of the files.
// The stretches double whenever they run out, so the length need not be known.
func findMatches(ref, other *scan) ([]*match, error) {
	var matches []*match
	c := newCorrelator()
	stretch := int64(excerptFrames)
	for at := int64(0); ; at += max(excerptFrames, stretch/4) {
		if err := ref.advance(at + excerptFrames); err != nil {
			return nil, err
		}
		if err := other.advance(at + excerptFrames + reachFrames); err != nil {
			return nil, err
		}
		if ref.exhausted() || other.exhausted() {
			return matches, nil
		}
		if at >= maxMatches*stretch {
			stretch *= 2
		}
		if start, clarity := c.locate(ref.window, other.window); clarity >= minClarity {
			matches = thin(append(matches, &match{
				at: at, lag: start - reachFrames, clarity: clarity, ref: slices.Clone(ref.window),
				other: slices.Clone(other.window[start-marginFrames : start+excerptFrames+marginFrames]),
			}), stretch)
		}
	}
}

// thin keeps the clearest match in each stretch.
func thin(matches []*match, stretch int64) []*match {
	var kept []*match
	for _, m := range matches {
		switch last := len(kept) - 1; {
		case last < 0 || kept[last].at/stretch != m.at/stretch:
			kept = append(kept, m)
		case m.clarity > kept[last].clarity:
			kept[last] = m
		}
	}
	return kept
}

// A correlator finds an excerpt in a longer stretch by GCC-PHAT (Knapp and Carter, 1976).
type correlator struct {
	*xcorr.Correlator
	decimator   *resample.Resampler
	taper, x, y []float32
	power       []float64
}

func newCorrelator() *correlator {
	const excerpt, size = excerptFrames / searchDecimation, searchFrames / searchDecimation
	return &correlator{
		Correlator: xcorr.New(size), decimator: resample.New(1, searchDecimation),
		taper: xcorr.NewTaper(excerpt, window.Tukey{Alpha: 0.1}.Transform),
		x:     make([]float32, excerpt), y: make([]float32, size), power: make([]float64, size),
	}
}

// locate returns the frame of stretch at which excerpt starts, and the clarity of that match.
func (c *correlator) locate(excerpt, stretch []float32) (start int, clarity float64) {
	c.decimate(c.x, excerpt)
	c.decimate(c.y, stretch)
	const margin = marginFrames / searchDecimation
	profile := c.CorrelatePhases(c.x, c.taper, c.y, 0)
	correlation := profile[:2*reachFrames/searchDecimation]
	at := profile.Strongest(margin, len(correlation)-margin-1)
	peak := math.Abs(profile.At(at))
	if peak == 0 {
		return 0, 0
	}
	// Other talkers and echoes within the margin are no rivals.
	rival := max(vec.Peak(correlation[:at-margin]), vec.Peak(correlation[at+margin:]))
	return at * searchDecimation, math.Min(peak/float64(rival), 100)
}

// decimate puts x, levelled, and silence after it, in dst.
func (c *correlator) decimate(dst, x []float32) {
	c.decimator.Reset()
	written, _ := c.decimator.Process(audio.Block{dst}, audio.Block{x})
	clear(dst[written:])
	c.level(dst[:written])
}

// level evens out the loudness of x. Otherwise the few loudest syllables would decide the
// correlation, and bleed that is heard only in a talker's pauses would count for nothing.
func (c *correlator) level(x []float32) {
	const (
		smoothing = 1.0 / 64 // Over 16 ms, forwards and then backwards.
		quietest  = 1e-4     // Of the mean power.
	)
	floor := quietest*float64(vec.Dot(x, x))/float64(len(x)) + 1e-30
	power := floor
	for i, v := range x {
		power += smoothing * (float64(v)*float64(v) + floor - power)
		c.power[i] = power
	}
	for i := len(x) - 1; i >= 0; i-- {
		power += smoothing * (c.power[i] - power)
		x[i] /= float32(math.Sqrt(power))
	}
}
