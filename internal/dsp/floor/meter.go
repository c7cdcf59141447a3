package floor

import (
	"math"
	"math/bits"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// TicksPerSecond is how often a Meter reads.
	TicksPerSecond = 100

	lowestHz, highestHz = 50, 12000

	// A bin sounds when its power, averaged over two ticks and three bins, is this many times the floor.
	overFloor = 4

	// Something sounds when the bins of each kilohertz of the band pass that by this many factors of two
	// between them, on average. Steady noise reaches a tenth of it, and one plain tone is enough.
	leastExcess = 0.5

	// A peak of the floor that spans no more than toneBins on each side is a tone, and not noise.
	toneBins = 3
)

// A Meter tells how much of some channels is more than steady noise, band by band.
type Meter struct {
	// Sounds says whether the last tick had any such sound.
	Sounds bool

	// Share is the part of that tick's power that was.
	Share float64

	transform *stft.Transform
	window    []float32
	floor     *Floor
	first     int     // The lowest bin that counts.
	needed    float32 // The sum of excesses at which something sounds.

	powers                       plane.Set // [channel]
	im                           []float32
	power, recent, noise, excess []float32
}

// NewMeter returns a Meter for a rate and some channels. window is as in Config. A patient one also takes tones for sound.
func NewMeter(rate, channels int, window float64, patient bool) *Meter {
	size := 1 << bits.Len(uint(rate/TicksPerSecond-1))
	binHz := float64(rate) / float64(size)
	bins := min(size/2, int(highestHz/binHz)/plane.Width*plane.Width)
	planes := plane.NewSet(4, bins)
	return &Meter{
		transform: stft.New(size), window: stft.Hann(size, 1),
		floor: New(Config{Bins: bins, Hop: 1.0 / TicksPerSecond, Window: window, Patient: patient}),
		first: int(math.Ceil(lowestHz / binHz)), needed: float32(leastExcess * float64(bins) * binHz / 1000),
		powers: plane.NewSet(channels, size/2), im: plane.New(size / 2),
		power: planes.At(0), recent: planes.At(1), noise: planes.At(2), excess: planes.At(3),
	}
}

// Frames returns how many of the latest frames Hear needs.
func (m *Meter) Frames() int { return m.transform.Size() }

// Heard returns the seconds of sound that it has read.
func (m *Meter) Heard() float64 { return m.floor.Heard() }

// Power returns the spectrum of a channel in the last tick.
func (m *Meter) Power(channel int) []float32 { return m.powers.At(channel)[:len(m.power)] }

// Noise returns the power that each bin of all channels together must pass to sound.
func (m *Meter) Noise() []float32 { return m.noise }

// Hear reads one tick, from the latest Frames of each channel.
func (m *Meter) Hear(channels audio.Block) {
	clear(m.power)
	for c, x := range channels {
		power := m.powers.At(c)
		m.transform.Power(power, m.im, x, m.window)
		clear(power[:m.first])
		vec.MulAdd(m.power, power, 1)
	}
	if plane.Sum(m.power) <= Silence {
		m.Sounds, m.Share = false, 0
		clear(m.recent)
		return
	}
	m.floor.Hear(m.power)
	m.measureNoise()
	plane.Follow(m.recent, m.power, 0.5)

	plane.Div(m.excess, m.recent, m.noise)
	plane.AtLeast(m.excess, m.excess, 1)
	plane.Log2(m.excess, m.excess)
	m.Sounds = plane.Sum(m.excess) > m.needed

	plane.Mix(m.excess, m.recent, m.noise, 1, -1)
	plane.AtLeast(m.excess, m.excess, 0)
	m.Share = float64(plane.Sum(m.excess) / plane.Sum(m.recent))
}

// measureNoise sets the power that a bin must pass.
func (m *Meter) measureNoise() {
	vec.Scale(m.noise, m.floor.Power, overFloor)
	if !m.floor.Patient {
		return
	}
	// Noise in the lowest bins has no side below it, so rumble and mains hum stay in the floor.
	inner := (len(m.noise) - 2*toneBins - m.first) / plane.Width * plane.Width
	sides := m.excess[:inner]
	plane.Max(sides, m.noise[m.first:], m.noise[m.first+2*toneBins:])
	vec.Scale(sides, sides, 2)
	middle := m.noise[m.first+toneBins:][:inner]
	plane.Min(middle, middle, sides)
}
