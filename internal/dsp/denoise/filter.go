package denoise

import (
	"math"
	"math/bits"

	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/noise"
)

const (
	patientHops = 4 // In a frame of a Filter that has time.
	restSteps   = 8 // The model hears this much digital silence, so that it knows the next sound for an onset.
)

func frames(rate int, seconds float64) int { return int(math.Round(seconds * float64(rate))) }

// PatientDelay returns the frames from which a Filter hears what follows a sound before it judges that.
func PatientDelay(rate int) int {
	return patientHops*frames(rate, noise.StepSeconds) + frames(rate, noise.PatientWait)
}

// UsefulDelay returns how many frames of a delay a Filter can use.
func UsefulDelay(rate, delay int) int {
	if delay >= PatientDelay(rate) {
		return PatientDelay(rate)
	}
	return min(delay, frames(rate, MostDelay))
}

// A Filter serves one track. Its result does not depend on the lengths of the calls.
type Filter struct {
	gains     *Gains
	history   *stft.History // The track, and its microphone.
	transform *stft.Transform
	spectrum  plane.Set

	analysis, synthesis []float32
	delay, wait         int       // Of the output, and of a frame's end.
	sums                []float32 // The first hop is complete.
	hop, phase          int
	hops, hopsPerStep   int
	silent              int // Hops of digital silence.
}

// NewFilter returns one whose output is a UsefulDelay late, of at least LeastDelay. It takes out at most some decibels.
func NewFilter(rate, delay int, decibels float64) *Filter {
	step := frames(rate, noise.StepSeconds)
	size, timing := 1<<bits.Len(uint(patientHops*step-1)), noise.Prompt
	f := &Filter{transform: stft.New(size), spectrum: plane.NewSet(2, size/2), delay: delay, hop: min(step, delay*4/5)}
	if delay == PatientDelay(rate) {
		length := patientHops * step
		analysis, synthesis := stft.Even(length, step)
		vec.Scale(synthesis, synthesis, float32(length)/float32(size))
		f.analysis, f.synthesis, f.wait, timing = append(make([]float32, size-length), analysis...), synthesis, delay-length, noise.Patient
	} else {
		f.analysis, f.synthesis = stft.LowDelay(size, f.hop, delay)
	}
	f.gains, f.sums, f.hopsPerStep = NewGains(float64(rate), size, timing, decibels), make([]float32, len(f.synthesis)), step/f.hop
	f.history = stft.NewHistory(2, max(f.gains.Reach(), size+f.wait, delay+f.hop))
	return f
}

// Process filters a track in place, and adds what it takes out to removed, unless that is nil. mic is in time with the track.
func (f *Filter) Process(track, mic, removed []float32) {
	for done := 0; done < len(track); {
		n := min(len(track)-done, f.hop-f.phase)
		f.history.Grow(n)
		copy(f.history.Last(0, n), track[done:])
		copy(f.history.Last(1, n), mic[done:])
		copy(track[done:done+n], f.sums[f.phase:])
		if removed != nil {
			vec.MulAdd(removed[done:done+n], f.history.Last(0, f.delay+n), 1)
			vec.MulAdd(removed[done:done+n], track[done:], -1)
		}
		done, f.phase = done+n, (f.phase+n)%f.hop
		if f.phase == 0 {
			f.endHop()
		}
	}
}

func (f *Filter) endHop() {
	stft.Shift(f.sums, f.hop)
	frame := f.history.Last(0, len(f.analysis)+f.wait)
	f.silent++
	if vec.Peak(frame) > 0 {
		f.silent = 0
	} else if f.silent > restSteps*f.hopsPerStep {
		f.hops = 0
		return
	}
	if f.hops == 0 {
		f.gains.Update(f.history.Last(0, f.gains.Reach()), f.history.Last(1, f.gains.Reach()))
	}
	f.hops = (f.hops + 1) % f.hopsPerStep
	re, im := f.spectrum.Complex(0)
	f.transform.Analyse(re, im, frame, f.analysis)
	im[0] = 0 // The Nyquist term.
	f.gains.Apply(f.spectrum, f.spectrum)
	f.transform.Synthesise(f.sums, re, im, f.synthesis)
}

// Reset clears the audio that is under way.
func (f *Filter) Reset() {
	f.gains.Reset()
	f.history.Clear()
	f.silent = 0
	clear(f.sums)
}
