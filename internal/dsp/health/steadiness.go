package health

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Ratios of power between frames.
const (
	steadyRatio = 3   // Noise stays under this,
	variedRatio = 4   // and a sound over the noise passes this.
	humRatio    = 1.8 // Mains hum stays under this, and rumble does not.
)

const (
	rumbleHz         = 250
	windowFrames     = 8
	whiteCorrelation = 0.3 // Between neighbouring samples.
)

// A spread describes the frames of a window.
type spread struct {
	power, least float64 // The mean power, and that of the quietest frame.
	ratio        float64 // Of the loudest frame to the quietest.
	rumble       bool    // It varies, and is all bass.
	white        bool    // The quietest frame has as much treble as bass, like the hiss of electronics.
}

func (s spread) steady() bool { return s.ratio < steadyRatio && !s.rumble }
func (s spread) varied() bool { return s.ratio > variedRatio && !s.rumble }

// measureSpread compares frames through the first-order filter that whitens the quietest. Noise with much
// bass then varies little, and a voice shows over hiss. rumbleChange is the power of the differences of a
// tone at rumbleHz, over its own. scratch is a frame long.
func measureSpread(x, scratch []float32, rumbleChange float64) spread {
	var whole, changes, whitened [windowFrames]float64
	var energy, change float64
	for i := range windowFrames {
		frame := x[i*len(scratch):][:len(scratch)]
		differences := difference(scratch, frame)
		whole[i], changes[i] = float64(vec.Dot(frame, frame)), float64(vec.Dot(differences, differences))
		energy, change = energy+whole[i], change+changes[i]
	}
	least := slices.Min(whole[:])
	correlation := max(0, 1-changes[slices.Index(whole[:], least)]/(2*least+floor.Silence))
	for i := range whitened {
		whitened[i] = (1-correlation)*(1-correlation)*whole[i] + correlation*changes[i]
	}
	return spread{
		power: energy / float64(len(x)), least: least / float64(len(scratch)),
		ratio:  slices.Max(whitened[:]) / (slices.Min(whitened[:]) + floor.Silence),
		rumble: change < rumbleChange*energy && slices.Max(whole[:]) > humRatio*least,
		white:  correlation < whiteCorrelation,
	}
}

// isPulsed reports whether a window's energy comes in pulses, each far shorter than a frame. scratch is a frame long.
func isPulsed(x, scratch []float32) bool {
	const cellsPerFrame, leastSpikiness = 16, 3 // Noise and chords stay under 2.
	energies := scratch[:cellsPerFrame*windowFrames]
	vec.Energies(energies, x, len(scratch)/cellsPerFrame)
	vec.Scale(energies, energies, 1/(plane.Sum(energies)+floor.Silence))
	return vec.Dot(energies, energies)*float32(len(energies)) > leastSpikiness
}

// difference returns x[i+1]-x[i], stored in buffer. It stresses high frequencies.
func difference(buffer, x []float32) []float32 {
	dst := buffer[:copy(buffer, x[1:])]
	vec.MulAdd(dst, x, -1)
	return dst
}
