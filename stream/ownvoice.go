package stream

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/echo"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// talkingTicks is how long after somebody was clearly heard their faint sounds may still lie under the echo.
const talkingTicks = ticksPerSecond

// ownVoice tells when the tracks hold only what is left of the device's own sound, so that nobody is
// thought to speak. Without references it is nil, and never does.
type ownVoice struct {
	intake   *intake
	residue  *echo.Residue
	verdicts []echoVerdict // A ring that keeps them in time with the tracks.
	at       int
	talking  int // Ticks for which the gate stays open.

	// The gate takes that sound out, since the noise model would keep it as a voice. It is nil without Config.Denoise.
	gate  []fade.Fader // How much is taken of each track, and then of the other outputs.
	depth float32
	moved []float32
}

type echoVerdict struct{ alone, talking bool }

// newOwnVoice takes the ticks by which the tracks run behind the intake.
func newOwnVoice(c Config, in *intake, tracks, lag int) *ownVoice {
	if c.References == 0 {
		return nil
	}
	o := &ownVoice{intake: in, residue: echo.NewResidue(c.echo()), verdicts: make([]echoVerdict, lag+1)}
	if c.Denoise > 0 {
		o.gate, o.depth, o.moved = fade.New(tracks+3, c.Rate, fadeSeconds), float32(1-math.Pow(10, -c.Denoise/20)), make([]float32, c.Rate/ticksPerSecond)
	}
	return o
}

// hear takes what the intake has just returned.
func (o *ownVoice) hear(clean audio.Block) {
	if o != nil {
		o.residue.Hear(o.intake.echoingView, clean)
	}
}

// endTick returns the verdict on the tracks' last tick, and sets the gate for their next.
func (o *ownVoice) endTick() (alone bool) {
	if o == nil {
		return false
	}
	o.verdicts[o.at] = echoVerdict{o.residue.Explains(o.intake.canceller), o.residue.Talking()}
	o.at = (o.at + 1) % len(o.verdicts)
	ahead := func(ticks int) echoVerdict { return o.verdicts[(o.at+min(ticks, len(o.verdicts)-1))%len(o.verdicts)] }
	o.talking = max(0, o.talking-1)
	if ahead(recogniseTicks).talking {
		o.talking = talkingTicks
	}
	for k := range o.gate {
		o.gate[k].Target = 0
		if ahead(1).alone && o.talking == 0 {
			o.gate[k].Target = o.depth
		}
	}
	return ahead(0).alone
}

// hush applies the gate.
func (o *ownVoice) hush(out *engine.Output) {
	if o == nil || o.gate == nil {
		return
	}
	take := func(gate *fade.Fader, samples []float32) []float32 {
		moved := o.moved[:len(samples)]
		clear(moved)
		gate.Add(moved, samples)
		vec.MulAdd(samples, moved, -1)
		return moved
	}
	for k, samples := range out.Tracks {
		vec.MulAdd(out.Aside, take(&o.gate[k], samples), 1)
	}
	others := o.gate[len(out.Tracks):]
	vec.MulAdd(out.Aside, take(&others[0], out.Unowned), 1)
	take(&others[1], out.Foreground)
	take(&others[2], out.Person)
}
