package loudness

import "math"

// ITU-R BS.1770 measures blocks of four steps.
const (
	stepsPerSecond = 10
	blockSteps     = 4
	relativeGate   = 0.1    // Of the mean power.
	unitLUFS       = -0.691 // That of a weighted power of 1.
)

// A meter keeps the K-weighted power of each step of a sound.
type meter struct {
	step            int // Frames.
	shelf, highPass biquad
	energy          float64
	filled          int
	powers          []float64
}

// newMeter designs the standard's two filters for any rate, from the analogue ones that fit its coefficients at 48 kHz.
func newMeter(rate int) *meter {
	section := func(hertz, q, high, band, low float64) biquad {
		k := math.Tan(math.Pi * hertz / float64(rate))
		a0 := 1 + k/q + k*k
		return biquad{
			b0: (high + band*k/q + low*k*k) / a0, b1: 2 * (low*k*k - high) / a0, b2: (high - band*k/q + low*k*k) / a0,
			a1: 2 * (k*k - 1) / a0, a2: (1 - k/q + k*k) / a0,
		}
	}
	return &meter{
		step:  rate / stepsPerSecond,
		shelf: section(1681.974, 0.707175, 1.584865, 1.258721, 1), highPass: section(38.13547, 0.500327, 1.004995, 0, 0),
	}
}

type biquad struct{ b0, b1, b2, a1, a2, z1, z2 float64 }

// next takes the state and returns the new one, so that a loop can keep that in registers.
func (f *biquad) next(x, z1, z2 float64) (y, next1, next2 float64) {
	y = f.b0*x + z1
	return y, f.b1*x + z2 - f.a1*y, f.b2*x - f.a2*y
}

func (m *meter) add(samples []float32) {
	for len(samples) > 0 {
		n := min(len(samples), m.step-m.filled)
		if resting := math.Abs(m.highPass.z1) < 1e-12; !resting || hasSound(samples[:n]) { // Silence would end in slow denormals.
			m.energy += m.weigh(samples[:n])
		}
		samples, m.filled = samples[n:], m.filled+n
		if m.filled == m.step {
			m.powers, m.energy, m.filled = append(m.powers, m.energy/float64(m.step)), 0, 0
		}
	}
}

func (m *meter) weigh(samples []float32) (energy float64) {
	const offset = 1e-20 // Keeps the shelf from decaying into denormals.
	s1, s2, h1, h2 := m.shelf.z1, m.shelf.z2, m.highPass.z1, m.highPass.z2
	for _, x := range samples {
		var y float64
		y, s1, s2 = m.shelf.next(float64(x)+offset, s1, s2)
		y, h1, h2 = m.highPass.next(y, h1, h2)
		energy += y * y
	}
	m.shelf.z1, m.shelf.z2, m.highPass.z1, m.highPass.z2 = s1, s2, h1, h2
	return energy
}

// integrate returns the gated loudness, in LUFS, of the blocks whose middle is speech. It is -Inf if they are silent.
// The standard's absolute gate is left out, so that a very quiet recording can be measured too.
func integrate(powers []float64, speech []bool) float64 {
	var blocks []float64
	for i := 0; i+blockSteps <= len(powers); i++ {
		if speech[i+blockSteps/2] {
			blocks = append(blocks, (powers[i]+powers[i+1]+powers[i+2]+powers[i+3])/blockSteps)
		}
	}
	meanAbove := func(gate float64) float64 {
		var sum, count float64
		for _, power := range blocks {
			if power > gate {
				sum, count = sum+power, count+1
			}
		}
		return sum / max(1, count)
	}
	return toLUFS(meanAbove(relativeGate * meanAbove(0)))
}

func toLUFS(power float64) float64 { return unitLUFS + 10*math.Log10(power) }

func fromDB(gain float64) float64 { return math.Pow(10, gain/20) }
