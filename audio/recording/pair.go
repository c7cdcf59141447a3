package recording

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/window"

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
}

func newPair(ctx context.Context, ref, other *proxy) *pair {
	const passband = 0.45 // Of the rate, in any converter.
	return &pair{
		ctx: ctx, ref: ref, other: other, bins: int(passband * float64(min(ref.rate, other.rate, analysisRate)) * frameSize / analysisRate),
		frames: xcorr.New(frameSize), taper: xcorr.NewTaper(frameSize, window.Hann),
		x: xcorr.NewSpectrum(frameSize / 2), y: xcorr.NewSpectrum(frameSize / 2), samples: make([]float32, frameSize),
	}
}

func (p *pair) read(dst []float32, from *proxy, at int64) {
	if len(p.scratch) < len(dst) {
		p.scratch = make([]byte, len(dst))
	}
	if clear(dst); p.err == nil {
		p.err = cmp.Or(p.ctx.Err(), from.read(dst, p.scratch, at))
	}
}

// addFrame adds to sum the phase difference of the frame around a time, once a lag is undone.
func (p *pair) addFrame(sum xcorr.Spectrum, t, lag float64) {
	at, shift := int64(math.Round(t*analysisRate))-frameSize/2, math.Round(lag*analysisRate)
	p.read(p.samples, p.ref, at)
	p.frames.Transform(p.x, p.samples, p.taper)
	p.read(p.samples, p.other, at+int64(shift))
	p.frames.Transform(p.y, p.samples, p.taper)
	if fraction := lag*analysisRate - shift; math.Abs(fraction) > 1e-6 {
		turn, phase := cmplx.Rect(1, 2*math.Pi*fraction/frameSize), complex(1, 0)
		for k := range p.bins {
			v := complex(float64(p.y.Re[k]), float64(p.y.Im[k])) * phase
			p.y.Re[k], p.y.Im[k], phase = float32(real(v)), float32(imag(v)), phase*turn
		}
	}
	sum.AddPhases(p.x, p.y, 0)
}

// signature returns that of the window around a time, once the lag there and a drift are undone.
func (p *pair) signature(t, lag, drift float64) signature {
	s := signature{Spectrum: xcorr.NewSpectrum(p.bins), t: t}
	const reach = (windowFrames - frameSize) / 2
	for from := -reach; from <= reach; from += frameSize / 2 {
		seconds := float64(from) / analysisRate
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

// sight looks for shared sound around a time, and near a lag (GCC-PHAT: Knapp and Carter, 1976).
func (p *pair) sight(t, near float64) (sighting, bool) {
	if t+near < -windowSeconds/2 || t+near > p.other.seconds()+windowSeconds/2 {
		return sighting{}, false
	}
	near = math.Round(near*analysisRate) / analysisRate
	s := p.signature(t, near, 0)
	copy(p.frames.Cross.Re, s.Re)
	copy(p.frames.Cross.Im, s.Im)
	profile := p.frames.Profile()
	at := profile.Strongest(-sightFrames, sightFrames)
	clarity := math.Abs(profile.At(at)) * frameSize / math.Sqrt2
	if clarity < minClarity {
		return sighting{}, false
	}
	return sighting{t: t, lag: near + summit(profile, at)/analysisRate, clarity: clarity}, true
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
