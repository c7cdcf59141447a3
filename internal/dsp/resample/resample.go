// Package resample changes the sample rate by any ratio, which may vary while it runs.
//
// The kernel is a Kaiser-windowed sinc that cuts off at the lower of the two Nyquist frequencies.
// Below 90% of that frequency the error is under -80 dB, and above 110% so is what gets through.
// At a step of 1, samples pass unchanged.
package resample

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	finestPhases = 264  // Kernels per zero crossing. Blending neighbours errs by -94 dB, and halves, thirds and quarters need none.
	blendSteps   = 4096 // Between two kernels.
	chunkFrames  = 1024 // Input taken between two moves of the history.
)

// A Resampler converts one stream. Output frame 0 falls on input frame 0, with silence before it,
// and the samples do not depend on how the stream is cut into calls.
type Resampler struct {
	step  float64
	sincs Sincs

	history  audio.Block
	sounded  []bool  // [channel]: until then it takes no work.
	filled   int     // Frames in history.
	start    int     // Where in history the next output's first tap falls.
	fraction float64 // How far the next output lies past an input frame, in [0, 1).
}

// New returns a Resampler that advances step input frames for each output frame: the input rate
// divided by the output rate. It panics unless step is from 1/1024 to 1024.
func New(channels int, step float64) *Resampler { return newResampler(channels, step, 32) }

// NewSharp is like New, but is exact up to 97.5% of the cutoff, with four times the taps and look-ahead.
func NewSharp(channels int, step float64) *Resampler { return newResampler(channels, step, 128) }

// NewShort is like New, but is exact only up to 60% of the cutoff, with a quarter of the taps and look-ahead.
func NewShort(channels int, step float64) *Resampler { return newResampler(channels, step, 8) }

// newResampler keeps zeroCrossings of the sinc on each side.
func newResampler(channels int, step, zeroCrossings float64) *Resampler {
	if !(step >= 1.0/1024 && step <= 1024) {
		panic("resample: step out of range")
	}
	stretch := max(1, step)
	half := int(math.Round(zeroCrossings*stretch/4)) * 4 // Whole vectors of 8 taps.
	r := &Resampler{
		step: step, sincs: NewSincs(2*half, int(math.Ceil(finestPhases/stretch)), stretch),
		history: audio.NewBlock(channels, 2*half+chunkFrames), sounded: make([]bool, channels),
	}
	r.Reset()
	return r
}

// Reset starts a new stream, at the current step.
func (r *Resampler) Reset() { r.restart(r.LookAhead() - 1) }

// ResetLate starts a new stream whose output is LookAhead input frames late, and so waits for no input.
func (r *Resampler) ResetLate() { r.restart(r.sincs.taps - 1) }

func (r *Resampler) restart(silence int) {
	r.filled, r.start, r.fraction = silence, 0, 0
	for _, history := range r.history {
		clear(history[:r.filled])
	}
}

// SetStep changes the step from the next output frame on, without a click. The cutoff stays where
// New put it, so step should stay within a few percent of the first one, as clock drift does.
func (r *Resampler) SetStep(step float64) { r.step = step }

// LookAhead returns the input frames that must follow an instant before it can be output.
// Feed that much silence to flush the end of a stream.
func (r *Resampler) LookAhead() int { return r.sincs.taps / 2 }

// Skip moves the next output frame later by a number of input frames, which need not be whole.
func (r *Resampler) Skip(frames float64) {
	r.fraction += frames
	whole := int(r.fraction)
	r.start += whole
	r.fraction -= float64(whole)
}

// Need returns the input frames that Process takes to write the given number, which is at least 1.
func (r *Resampler) Need(frames int) int {
	ahead := Resampler{start: r.start, fraction: r.fraction}
	for range frames - 1 {
		ahead.Skip(r.step) // A product would round otherwise.
	}
	return max(0, ahead.start+r.sincs.taps-r.filled)
}

// Process converts src into dst until dst is full or src is used up, and returns the frames written
// and consumed. It takes no more input than dst needs, and does not allocate.
func (r *Resampler) Process(dst, src audio.Block) (written, consumed int) {
	for written < dst.Frames() {
		if missing := r.start + r.sincs.taps - r.filled; missing > 0 {
			if consumed == src.Frames() {
				break
			}
			wanted := missing + int(float64(dst.Frames()-written-1)*r.step)
			consumed += r.take(src, consumed, min(wanted, src.Frames()-consumed))
			continue
		}
		position := int(r.fraction*float64(r.sincs.phases*blendSteps) + 0.5)
		phase, blend := position/blendSteps, float32(position%blendSteps)/blendSteps
		for c, history := range r.history {
			var y float32
			if x := history[r.start:][:r.sincs.taps]; r.sounded[c] {
				y = vec.Dot(x, r.sincs.At(phase))
				if blend != 0 {
					y += blend * (vec.Dot(x, r.sincs.At(phase+1)) - y)
				}
			}
			dst[c][written] = y
		}
		written++
		r.Skip(r.step)
	}
	return written, consumed
}

// take appends up to n frames of src, from frame at, to the history, and returns how many fitted.
func (r *Resampler) take(src audio.Block, at, n int) int {
	if r.filled == r.history.Frames() {
		stale := min(r.start, r.filled)
		for _, history := range r.history {
			copy(history, history[stale:])
		}
		r.start -= stale
		r.filled -= stale
	}
	n = min(n, r.history.Frames()-r.filled)
	for c, history := range r.history {
		copy(history[r.filled:], src[c][at:at+n])
		r.sounded[c] = r.sounded[c] || vec.Peak(src[c][at:at+n]) != 0
	}
	r.filled += n
	return n
}

// Block returns all of src at another rate, with the same start and duration.
func Block(src audio.Block, fromRate, toRate int) audio.Block {
	frames := (int64(src.Frames())*int64(toRate) + int64(fromRate) - 1) / int64(fromRate)
	dst := audio.NewBlock(len(src), int(frames))
	if fromRate == toRate {
		for c := range dst {
			copy(dst[c], src[c])
		}
		return dst
	}
	r := New(len(src), float64(fromRate)/float64(toRate))
	written, _ := r.Process(dst, src)
	r.Process(dst.Slice(nil, written, dst.Frames()), audio.NewBlock(len(src), r.LookAhead()+1))
	return dst
}
