package recording

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
)

// Lengths in frames at analysisRate.
const (
	frameSize    = 4096 // 256 ms, enough to hold most of a room's echo.
	windowFrames = 4 * frameSize
	sightFrames  = frameSize / 4 // How far from the expected lag a window can show the true one.
)

const (
	windowSeconds = float64(windowFrames) / analysisRate

	// minClarity is how many standard deviations a window's correlation peak must reach. Chance gives about 4.
	minClarity = 7

	// roomSeconds bounds how far the lags of the talkers in one room differ: 7 m each way.
	roomSeconds = 0.04
)

// frameTimes are the seconds from the middle of a window to those of its frames, which overlap by half.
var frameTimes = floats.Span(make([]float64, 2*windowFrames/frameSize-1),
	-float64(windowFrames-frameSize)/2/analysisRate, float64(windowFrames-frameSize)/2/analysisRate)

// A pair compares a file with a reference, on one goroutine. Times are seconds of the reference, and a
// lag is how many seconds later the other file has the same sound.
type pair struct {
	ctx        context.Context
	ref, other *proxy
	bins       int   // In which both files can have sound.
	err        error // The first. After it, the files seem silent.

	frames   *xcorr.Correlator
	taper    []float32
	x, y     xcorr.Spectrum
	samples  []float32
	scratch  []byte
	searcher *searcher // Nil until it is needed.

	refSteady, otherSteady steadySpectrum
}

func newPair(ctx context.Context, ref, other *proxy) *pair {
	const passband = 0.45 // Of the rate, in any converter.
	return &pair{
		ctx: ctx, ref: ref, other: other, bins: int(passband * min(ref.rate, other.rate, analysisRate) * frameSize / analysisRate),
		frames: xcorr.New(frameSize), taper: xcorr.NewTaper(frameSize, window.Hann),
		x: xcorr.NewSpectrum(frameSize / 2), y: xcorr.NewSpectrum(frameSize / 2), samples: make([]float32, frameSize),
	}
}

func (p *pair) read(dst []float32, from *proxy, at int64) {
	if len(p.scratch) < len(dst) {
		p.scratch = make([]byte, len(dst))
	}
	clear(dst)
	if p.err == nil {
		p.err = cmp.Or(p.ctx.Err(), from.read(dst, p.scratch, at))
	}
}

// addFrame adds to sum the phase difference of the frame around a time, once a lag is undone.
func (p *pair) addFrame(sum xcorr.Spectrum, t, lag float64) {
	p.analyse(t, lag)
	sum.AddPhases(p.x, p.y, 0)
}

// analyse sets x and y to the spectra of the frame around a time, once a lag is undone.
func (p *pair) analyse(t, lag float64) {
	at, shift := int64(math.Round(t*analysisRate))-frameSize/2, math.Round(lag*analysisRate)
	p.read(p.samples, p.ref, at)
	p.frames.Transform(p.x, p.samples, p.taper)
	p.read(p.samples, p.other, at+int64(shift))
	p.frames.Transform(p.y, p.samples, p.taper)
	if fraction := lag*analysisRate - shift; math.Abs(fraction) > 1e-6 {
		p.y.Delay(-fraction, frameSize, p.bins)
	}
}

// signature returns that of the window around a time, once the lag there and a drift are undone.
func (p *pair) signature(t, lag, drift float64) signature {
	s := signature{Spectrum: xcorr.NewSpectrum(p.bins), t: t}
	for _, seconds := range frameTimes {
		p.addFrame(s.Spectrum, t+seconds, lag+drift*seconds)
	}
	s.normalise()
	return s
}

// A sighting is a window in which two files clearly share sound.
type sighting struct {
	t, lag  float64 // The lag includes the difference in the loudest talker's travel time.
	clarity float64
}

// sight looks around a time, and near a lag, for shared sound that changes (GCC-PHAT: Knapp and Carter, 1976).
// A buzz or a drone would fit at many lags.
func (p *pair) sight(t, near float64) (sighting, bool) {
	if t+near < -windowSeconds/2 || t+near > p.other.seconds()+windowSeconds/2 {
		return sighting{}, false
	}
	near = math.Round(near*analysisRate) / analysisRate
	lag, clarity := p.peak(p.changingPhases(t, near))
	return sighting{t: t, lag: near + lag, clarity: clarity}, clarity >= minClarity
}

// peak returns the lag at which a sum of phase differences is strongest, and by how many standard deviations.
func (p *pair) peak(sum xcorr.Spectrum) (lag, clarity float64) {
	signature{Spectrum: sum}.normalise()
	p.frames.Cross.Clear()
	copy(p.frames.Cross.Re, sum.Re)
	copy(p.frames.Cross.Im, sum.Im)
	profile := p.frames.Profile()
	at := profile.Strongest(-sightFrames, sightFrames)
	return summit(profile, at) / analysisRate, math.Abs(profile.At(at)) * frameSize / math.Sqrt2
}

// summit returns where, between lags, a peak or a trough of a profile lies.
func summit(profile xcorr.Profile, at int) float64 {
	return float64(at-1) + xcorr.Summit([]float64{profile.At(at - 1), profile.At(at), profile.At(at + 1)}, 1)
}

// balance returns how many dB louder the other file is than the reference, during a sighting.
func (p *pair) balance(s sighting) float64 {
	loud := func(l levels, t float64) int { return l.between(t-windowSeconds/2, t+windowSeconds/2).quantile(0.8) }
	return float64(loud(p.other.levels, s.t+s.lag) - loud(p.ref.levels, s.t))
}
