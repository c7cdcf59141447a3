package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/echo"
)

// ownVoice tells when the tracks hold only what is left of the device's own sound, so that nobody is
// thought to speak. Without references it is nil, and never does.
type ownVoice struct {
	intake  *intake
	residue *echo.Residue
	ticks   []bool // A ring that keeps the verdicts in time with the tracks.
	at      int
}

// newOwnVoice takes the ticks by which the tracks run behind the intake.
func newOwnVoice(c Config, in *intake, lag int) *ownVoice {
	if c.References == 0 {
		return nil
	}
	return &ownVoice{intake: in, residue: echo.NewResidue(c.echo()), ticks: make([]bool, lag+1)}
}

// hear takes what the intake has just returned.
func (o *ownVoice) hear(clean audio.Block) {
	if o != nil {
		o.residue.Hear(o.intake.echoingView, clean)
	}
}

// endTick returns the verdict on the tracks' last tick.
func (o *ownVoice) endTick() (alone bool) {
	if o == nil {
		return false
	}
	o.ticks[o.at] = o.residue.Explains(o.intake.canceller)
	o.at = (o.at + 1) % len(o.ticks)
	return o.ticks[o.at]
}
