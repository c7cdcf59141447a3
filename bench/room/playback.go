package room

import (
	"math"
	"math/rand/v2"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// maxDrift is far more than any two crystals differ by.
const maxDrift = 0.01

// A Playback says what happens to a sound between a program and the air.
type Playback struct {
	Delay float64 // Seconds.
	Drift float64 // How much faster the loudspeaker's clock runs: 100e-6 is 100 ppm.

	// Drive is the sound's RMS as a share of the level at which the loudspeaker saturates. At 0.1,
	// speech is distorted by about -25 dB. Zero means not at all.
	Drive float64
}

// Loudspeaker returns a device's own loudspeaker, 12 cm from the table's middle. It plays a sound,
// or else a built-in voice, throughout, 60 ms late and slightly distorted, at a level in dB.
func Loudspeaker(sound []float32, level float64) Source {
	place := At(305, 0.12)
	place.Z = -0.04
	return Source{Sound: sound, Voice: 3, Level: level, Turns: []Turn{{Place: place}}, Playback: &Playback{Delay: 0.06, Drive: 0.1}}
}

// play returns the reference for a sound, and what the loudspeaker makes of it.
func (p Playback) play(dry []float32, rate int) (reference, played []float32) {
	reference, played = make([]float32, len(dry)), make([]float32, len(dry))
	if peak := vec.Peak(dry); peak > 0 {
		vec.Scale(reference, dry, mixPeak/peak)
	}
	late := played[min(len(dry), int(math.Round(p.Delay*float64(rate)))):]
	if p.Drift == 0 {
		copy(late, dry)
	} else {
		resample.NewSharp(1, 1+p.Drift).Process(audio.Block{late}, audio.Block{dry})
	}
	if ceiling := math.Sqrt(power(dry)) / p.Drive; p.Drive > 0 && ceiling > 0 {
		for i, x := range late {
			late[i] = float32(ceiling * math.Tanh(float64(x)/ceiling))
		}
	}
	return reference, played
}

// Music returns plucked notes over a bass line and a cymbal. Unlike speech, it is tonal and never pauses.
func Music(seconds float64, rate int, seed uint64) []float32 {
	const beatSeconds = 0.25
	random := rand.New(rand.NewPCG(seed, 0))
	music := make([]float32, int(seconds*float64(rate)))
	pluck := func(sound []float32, hz, gain float64) {
		for harmonic := 1.0; harmonic <= 6 && 2*harmonic*hz < float64(rate); harmonic++ {
			// A damped resonator: the higher the harmonic, the sooner it dies.
			radius, angle := math.Exp(-3*math.Sqrt(harmonic)/float64(rate)), 2*math.Pi*harmonic*hz/float64(rate)
			feedback, before, now := 2*radius*math.Cos(angle), 0.0, gain/harmonic*math.Sin(angle)
			for i := range sound[:min(len(sound), rate)] {
				sound[i] += float32(before)
				before, now = now, feedback*now-radius*radius*before
			}
		}
	}
	pentatonic := [...]float64{0, 3, 5, 7, 10, 12, 15, 17}
	note := func(lowestHz float64) float64 {
		return lowestHz * math.Exp2(pentatonic[random.IntN(len(pentatonic))]/12)
	}
	beat := int(beatSeconds * float64(rate))
	for at := 0; at < len(music); at += beat {
		pluck(music[at:], note(330), 0.1)
		if at/beat%2 == 0 {
			pluck(music[at:], note(82.5), 0.15)
		}
		cymbal, decay := 0.03, math.Exp(-30/float64(rate))
		for i := at; i < min(at+beat, len(music)); i++ {
			music[i] += float32(cymbal * random.NormFloat64())
			cymbal *= decay
		}
	}
	return music
}

// Chords returns notes that swell and fade into each other, as strings do. Unlike Music, it has no onsets.
func Chords(seconds float64, rate int, seed uint64) []float32 {
	const noteSeconds, notesPerSecond = 2.0, 4
	random := rand.New(rand.NewPCG(seed, 0))
	music := make([]float32, int(seconds*float64(rate)))
	for start := -noteSeconds; start < seconds; start += 1.0 / notesPerSecond {
		hz := 130 * math.Exp2(float64(random.IntN(30))/12)
		for i := max(0, int(start*float64(rate))); i < min(len(music), int((start+noteSeconds)*float64(rate))); i++ {
			at := float64(i)/float64(rate) - start
			_, phase := math.Modf(hz*at + 0.3*math.Sin(2*math.Pi*5*at))
			music[i] += float32(0.05 * math.Sin(math.Pi*at/noteSeconds) * (2*phase - 1))
		}
	}
	return music
}
