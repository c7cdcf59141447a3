package noise

import (
	"math"
	"math/bits"

	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
)

// These mirror train/tracks.py.
const (
	// Each band has the track's level, that of its last moment, how far each is under the microphone's, its change,
	// its excess over two lengths of the past, and the microphone's excess.
	features = 8

	longSeconds, shortSeconds, fallSeconds = 0.048, 0.012, 0.002

	// Levels rise while the long window fills. The microphone's excess would keep that for seconds, as if it were speech.
	fillSteps = 6

	// In nepers of power.
	peakDecay = 0.011 // For each step: 6 dB a second.
	depth     = 16    // How far below the peak a band can read.
	unit      = 4     // For each unit of a feature.
)

// excessKept is from one step to the next. They forget in 45 ms, 0.5 s and 2.7 s.
var excessKept = [...]float32{0.84, 0.984, 0.997}

// A view measures the latest sound through a window that rises slowly and falls quickly.
type view struct {
	transform      *stft.Transform
	bank           *mel.Filterbank
	window         []float32 // As long as the transform, with zeros in front.
	power, scratch []float32
}

func newView(rate, seconds float64) view {
	length, fall := int(math.Round(seconds*rate)), int(math.Round(fallSeconds*rate))
	size := 1 << bits.Len(uint(length-1))
	v := view{stft.New(size), mel.NewFilterbank(size/2, rate/float64(size)), make([]float32, size), plane.New(size / 2), plane.New(size / 2)}
	for i := range length {
		v.window[size-length+i] = float32(stft.Rise(2*i+1, 2*(length-fall)) * stft.Rise(2*(length-i)-1, 2*fall))
	}
	vec.Scale(v.window, v.window, float32(1/math.Sqrt(float64(size)*float64(vec.Dot(v.window, v.window)))))
	return v
}

func (v *view) measure(dst *mel.Frame, latest []float32) {
	v.transform.Power(v.power, v.scratch, latest[len(latest)-len(v.window):], v.window)
	v.bank.Frame(dst, v.power)
}

// An ear turns a track and its microphone into features that do not depend on their level.
type ear struct {
	long, short view
	steps       int // Up to fillSteps.
	peak        float32
	last        [3]mel.Frame // The track's levels through both views, and the microphone's through the long one.
	excesses    [len(excessKept)]mel.Frame
}

func newEar(rate float64) *ear {
	e := &ear{long: newView(rate, longSeconds), short: newView(rate, shortSeconds)}
	e.reset()
	return e
}

func (e *ear) reset() { *e = ear{long: e.long, short: e.short, peak: -math.MaxFloat32} }

// describe fills dst by band and feature.
func (e *ear) describe(dst, track, mic []float32) {
	var levels [4]mel.Frame
	own, ownShort, all, allShort := &levels[0], &levels[1], &levels[2], &levels[3]
	e.long.measure(own, track)
	e.short.measure(ownShort, track)
	e.long.measure(all, mic)
	e.short.measure(allShort, mic)
	e.peak = max(e.peak-peakDecay, vec.Highest(own[:], 1), vec.Highest(all[:], 1))
	for i := range levels {
		plane.AtLeast(levels[i][:], levels[i][:], e.peak-depth)
		vec.Scale(levels[i][:], levels[i][:], 1.0/unit)
	}
	if e.steps == 0 {
		e.last = [3]mel.Frame(levels[:])
	}
	if e.steps < fillSteps {
		e.steps, e.last[2] = e.steps+1, *all
	}
	changes := &e.last
	for i := range changes {
		plane.Mix(changes[i][:], levels[i][:], changes[i][:], 1, -1)
		plane.Clamp(changes[i][:], changes[i][:], -1, 1)
	}
	var under, underShort mel.Frame
	plane.Mix(under[:], all[:], own[:], 1, -1)
	plane.Mix(underShort[:], allShort[:], ownShort[:], 1, -1)
	plane.AtLeast(under[:], under[:], -0.5)
	plane.AtLeast(underShort[:], underShort[:], -0.5)
	x := &e.excesses
	for i, change := range [...]*mel.Frame{&changes[0], &changes[0], &changes[2]} {
		plane.Mix(x[i][:], x[i][:], change[:], excessKept[i], 1)
	}
	var level, moment mel.Frame
	plane.Affine(level[:], own[:], 1, 2-e.peak/unit)
	plane.Mix(moment[:], ownShort[:], own[:], 2, -2)
	vec.Scale(changes[1][:], changes[1][:], 2)
	vec.Interleave(dst[:features*mel.Bands], [][]float32{level[:], moment[:], underShort[:], under[:], changes[1][:], x[0][:], x[1][:], x[2][:]}, 0)
	e.last = [3]mel.Frame(levels[:])
}
