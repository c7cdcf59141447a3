// Package dereverb takes late echoes off an array's microphones, by weighted prediction error (Nakatani and
// others, 2010). They are what a speech recogniser stumbles on most.
//
// Each frame is predicted from those that end before it begins. So the echo is known before it arrives, and
// nothing is delayed.
package dereverb

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// order is about how many numbers predict a cell, over all microphones. Twice as many gain little.
	order = 16

	// lag is the hops from the newest frame of a prediction to the one that is predicted. Frames overlap by half.
	lag = 2

	// highestHz is the top of the band that is treated. Echoes above it are faint, and die soon.
	highestHz = 4000

	// A hop has this many parts, each with a job of its own, so that no call has much to do.
	parts = 3
)

// A Filter serves one stream, on one goroutine, but for Write. Only New allocates.
type Filter struct {
	*predictor
	on, frozen bool
	usable     []bool

	history             *stft.History
	transform           *stft.Transform
	analysis, synthesis []float32
	frames              []frame // The newest first.
	whole               int     // How many of those follow one another without a gap.

	echoes     audio.Block // [mic]: an overlap-add, which starts with this hop.
	ringing    int         // Hops until that is silent.
	hop, phase int
	echo       plane.Set // A complex number for each microphone, in the band,
	spectrum   plane.Set // and one in all bins.
}

// New returns a Filter that is off. size is that of a frame: a power of two, and about 64 ms.
func New(rate float64, size, mics int) *Filter {
	taps, hop := max(1, (order+mics/3)/mics), size/2
	bins := min(hop, int(highestHz*float64(size)/rate)/plane.Width*plane.Width)
	f := &Filter{
		predictor: newPredictor(mics, taps, bins, float64(hop)/rate), usable: slices.Repeat([]bool{true}, mics),
		history: stft.NewHistory(mics, size), transform: stft.New(size), echoes: audio.NewBlock(mics, size), hop: hop,
		echo: plane.NewSet(2*(mics+mics%2), bins), spectrum: plane.NewSet(2, hop),
	}
	f.analysis, f.synthesis = stft.Even(size, hop)
	for range lag + taps {
		f.frames = append(f.frames, frame{plane.NewSet(2*mics, bins), plane.New(bins)})
	}
	return f
}

// Prepare says whether to work from now on, and with which microphones. While frozen, it learns nothing.
func (f *Filter) Prepare(on bool, usable []bool, frozen bool) {
	f.on, f.frozen = on, frozen
	if !slices.Equal(f.usable, usable) {
		copy(f.usable, usable)
		f.Forget()
	}
}

// Forget drops all that was learned.
func (f *Filter) Forget() {
	f.forget()
	f.Rewind()
}

// Rewind starts another stream in the same room.
func (f *Filter) Rewind() {
	f.history.Clear()
	for _, echo := range f.echoes {
		clear(echo)
	}
	f.whole, f.ringing = 0, 0
}

// Process takes the echoes off mics in place, and writes them to taken, which is as long. A microphone that
// is digital silence throughout the call stays so.
func (f *Filter) Process(mics, taken audio.Block) {
	for done := 0; done < mics.Frames(); {
		part := (f.phase*parts + parts - 1) / f.hop
		end := (part + 1) * f.hop / parts
		n := min(mics.Frames()-done, end-f.phase)
		f.history.Add(mics, done, n)
		for m, samples := range mics {
			if x, echo := samples[done:done+n], taken[m][done:done+n]; f.ringing > 0 && vec.Peak(x) > 0 {
				copy(echo, f.echoes[m][f.phase:])
				vec.MulAdd(x, echo, -1)
			} else {
				clear(echo)
			}
		}
		done, f.phase = done+n, f.phase+n
		if f.phase == end {
			f.endPart(part)
		}
	}
}

func (f *Filter) endPart(part int) {
	switch learning := f.whole == len(f.frames) && !f.frozen; {
	case part == parts-1:
		f.phase = 0
		f.endHop()
	case part == 0 && learning:
		f.learn(f.frames[0], f.frames[lag:])
	case part == 1 && learning:
		f.solve()
	}
}

func (f *Filter) endHop() {
	for m := 0; m < len(f.echoes) && f.ringing > 0; m++ {
		stft.Shift(f.echoes[m], f.hop)
	}
	f.ringing = max(0, f.ringing-1)
	if !f.on || !f.cut() {
		f.whole = 0
		return
	}
	f.whole = min(f.whole+1, len(f.frames))
	if f.whole < f.taps || !f.knows {
		return
	}
	f.predict(f.echo, f.frames)
	for m, ok := range f.usable {
		if ok {
			f.spectrum.Fit(f.echo.Numbers(m, m+1))
			re, im := f.spectrum.Complex(0)
			im[0] = 0
			f.transform.Synthesise(f.echoes[m], re, im, f.synthesis)
		}
	}
	f.ringing = lag
}

// cut takes the newest frame, and reports whether its last hop holds more than digital silence.
func (f *Filter) cut() (sounds bool) {
	x := f.frames[len(f.frames)-1]
	copy(f.frames[1:], f.frames)
	f.frames[0] = x
	for m, ok := range f.usable {
		if !ok || vec.Peak(f.history.Last(m, f.hop)) == 0 {
			x.Numbers(m, m+1).Clear()
			continue
		}
		re, im := f.spectrum.Complex(0)
		f.transform.Analyse(re, im, f.history.Last(m, len(f.analysis)), f.analysis)
		im[0], sounds = 0, true // The Nyquist term.
		x.Numbers(m, m+1).Fit(f.spectrum)
	}
	x.Power(x.power)
	return sounds
}
