package iva

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// phaseTaps keeps what lies 2 kHz above the new Nyquist frequency from being learned as sound below it.
const phaseTaps = 48

// A decimator lowers the rate of the audio that is learned from. Its delay is the same for all microphones,
// so no filter sees it.
type decimator struct {
	taps   audio.Block   // [phase]
	phases []audio.Block // [mic][phase]: the taps' history, then a step.
	out    audio.Block
}

// newDecimator takes the frames that a step becomes.
func newDecimator(mics, factor, frames int) *decimator {
	d := &decimator{taps: audio.NewBlock(factor, phaseTaps), out: audio.NewBlock(mics, frames)}
	for i, tap := range resample.NewSincs(factor*phaseTaps, 1, float64(factor)).At(0) {
		d.taps[factor-1-i%factor][i/factor] = tap
	}
	for range mics {
		d.phases = append(d.phases, audio.NewBlock(factor, phaseTaps-1+frames))
	}
	return d
}

func (d *decimator) process(step audio.Block) audio.Block {
	for mic, out := range d.out {
		clear(out)
		vec.Deinterleave(d.phases[mic], phaseTaps-1, step[mic])
		for phase, x := range d.phases[mic] {
			vec.FIR(out, x, d.taps[phase])
			copy(x, x[len(out):])
		}
	}
	return d.out
}
