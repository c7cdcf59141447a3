// Package level follows the level of a sound from one reading to the next. A level may be a power, an
// energy or an amplitude. The zero value of each follower has heard nothing.
package level

import "math"

// faint is the level under which a fading one becomes zero, well before it is denormal.
const faint = 1e-30

// Decay returns the factor for each reading that makes a level fall by e in memory seconds.
func Decay(reading, memory float64) float64 { return math.Exp(-reading / memory) }

// A Peak rises at once, and fades.
type Peak float64

// Follow fades p by a factor, and raises it to x if that is higher.
func (p *Peak) Follow(x, decay float64) {
	faded := float64(*p) * decay
	if faded < faint {
		faded = 0
	}
	*p = Peak(max(faded, x))
}

// A Mean is the plain mean of its readings until they fill its memory, and a fading one from then on.
type Mean struct {
	Value  float64
	Weight float64 // Of the readings behind it, up to the memory.
}

// Add takes in a reading. Its weight has the unit of memory, such as seconds.
func (m *Mean) Add(x, weight, memory float64) {
	m.Weight = min(m.Weight+weight, memory)
	if m.Weight > 0 {
		m.Value += (x - m.Value) * min(1, weight/m.Weight)
	}
}

// A Usual is the mean level of a sound, without its pauses.
type Usual struct{ Mean }

// pause is the share of the usual power below which a reading is a pause.
const pause = 0.1

// Sounds reports whether a power is more than a pause.
func (u *Usual) Sounds(power float64) bool { return power > pause*u.Value }

// Hear adds a power unless it is a pause, and reports whether it did.
func (u *Usual) Hear(power, weight, memory float64) bool {
	sounds := u.Sounds(power)
	if sounds {
		u.Add(power, weight, memory)
	}
	return sounds
}
