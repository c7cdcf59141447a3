// Package backdrop takes one source that sounds all the time from one place, such as a television, off
// an array's sound.
//
// An engine must find where a talker stands before it can separate them, and misses one who speaks briefly
// from near the television's direction. This filter needs only to know the backdrop, which it has had long to
// learn: all that does not fit it is foreground, from its first frame.
package backdrop

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// LeastDelay is the seconds below which frames would come too often.
	LeastDelay = 0.004

	// MostMics bounds the work, which grows with their cube.
	MostMics = 8

	frameSeconds = 0.128 // It holds most of a room's echoes, by which places in one direction differ.
	judgeSeconds = 0.008
	highestHz    = 8000 // The band above takes the gain of the octave below.
)

// A Mode says what a Filter does.
type Mode int

// The modes. Only Filtering gives any sound.
const (
	Idle      Mode = iota
	Learning       // All that sounds is taken for the backdrop.
	Filtering      // It goes on learning, from what fits.
)

// A Filter serves one stream, on one goroutine. Only New allocates.
type Filter struct {
	mode   Mode
	frozen bool
	usable []bool
	model  *model

	history             *stft.History
	wait                int // Frames of the delay that the windows have no use for.
	transform           *stft.Transform
	analysis, synthesis []float32
	re, im              []float32 // All bins of one microphone.
	x, own              plane.Set // The model's bins of each microphone, and the foreground's share of one.

	sums                   []float32 // The first hop is complete.
	hop, phase             int
	hops, hopsPerJudgement int
	designed               bool // The model has a filter for the present.
}

// New returns a Filter whose output is delay frames late, which is at least LeastDelay.
func New(rate, mics, delay int) *Filter {
	size := 1 << int(math.Round(math.Log2(frameSeconds*float64(rate))))
	wait := max(0, delay-size/4)
	delay -= wait
	judgeFrames := int(math.Round(judgeSeconds * float64(rate)))
	binHz, hop := float64(rate)/float64(size), min(delay*4/5, judgeFrames)
	bins, every := min(size/2, int(highestHz/binHz)/plane.Width*plane.Width), judgeFrames/hop
	f := &Filter{
		usable: slices.Repeat([]bool{true}, mics), model: newModel(mics, bins, binHz, float32(every*hop)/float32(rate)),
		history: stft.NewHistory(mics, size+wait), wait: wait, transform: stft.New(size), re: plane.New(size / 2), im: plane.New(size / 2),
		x: plane.NewSet(2*mics, bins), own: plane.NewSet(2, bins), sums: make([]float32, delay), hop: hop, hopsPerJudgement: every,
	}
	f.analysis, f.synthesis = stft.LowDelay(size, hop, delay)
	return f
}

// Prepare says what to do from now on, and with which microphones. While frozen, it learns nothing of the backdrop.
func (f *Filter) Prepare(mode Mode, usable []bool, frozen bool) {
	f.mode, f.frozen = mode, frozen
	copy(f.usable, usable)
}

// Process writes the foreground to dst, as it sounds at one microphone. The result does not depend on
// the lengths of the calls.
func (f *Filter) Process(dst []float32, mics audio.Block) {
	for done := 0; done < len(dst); {
		n := min(len(dst)-done, f.hop-f.phase)
		f.history.Add(mics, done, n)
		copy(dst[done:done+n], f.sums[f.phase:])
		done, f.phase = done+n, (f.phase+n)%f.hop
		if f.phase == 0 {
			f.endHop()
		}
	}
}

func (f *Filter) endHop() {
	stft.Shift(f.sums, f.hop)
	f.hops = (f.hops + 1) % f.hopsPerJudgement
	judging := f.hops == 0
	f.designed = f.designed && f.mode == Filtering
	if f.mode == Idle || !judging && !f.designed {
		return
	}
	if !f.cut() {
		f.designed = false
		return
	}
	if judging {
		f.model.hear(f.x, f.mode == Filtering, f.frozen)
		f.designed = f.mode == Filtering
		if f.designed {
			f.model.design(f.usable)
		}
	}
	if f.designed {
		f.synthesise()
	}
}

func (f *Filter) analyse(mic int) {
	f.transform.Analyse(f.re, f.im, f.history.Last(mic, len(f.analysis)+f.wait), f.analysis)
	f.im[0] = 0 // The Nyquist term.
}

// cut takes the latest frame, and reports whether it holds more than digital silence.
func (f *Filter) cut() bool {
	var energy float32
	for m, usable := range f.usable {
		if !usable {
			f.x.Numbers(m, m+1).Clear()
			continue
		}
		f.analyse(m)
		re, im := f.x.Complex(m)
		copy(re, f.re)
		copy(im, f.im)
		energy += vec.Dot(re, re)
	}
	return energy > floor.Silence*float32(len(f.re))
}

func (f *Filter) synthesise() {
	mic := f.model.extract(f.own, f.x)
	re, im := f.own.Complex(0)
	if bins := len(re); bins < len(f.re) {
		xRe, xIm := f.x.Complex(mic)
		top := func(a, b []float32) float32 { return vec.Dot(a[bins/2:], b[bins/2:]) }
		gain := min(max((top(re, xRe)+top(im, xIm))/(top(xRe, xRe)+top(xIm, xIm)+floor.Silence), 0), 1)
		f.analyse(mic)
		vec.Scale(f.re, f.re, gain)
		vec.Scale(f.im, f.im, gain)
	}
	copy(f.re, re)
	copy(f.im, im)
	f.im[0] = 0
	f.transform.Synthesise(f.sums, f.re, f.im, f.synthesis)
}
