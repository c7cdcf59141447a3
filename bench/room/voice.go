package room

import (
	"slices"

	"github.com/demix-audio/demix/internal/vec"
	"github.com/demix-audio/demix/testdata"
)

// reuseSeconds is how far into its speech a voice starts each further time that it is used.
const reuseSeconds = 11

// voice returns built-in voice i at the given rate.
func voice(i, rate int) ([]float32, error) {
	speech := testdata.Voice(i % testdata.Voices)
	skip := i / testdata.Voices * reuseSeconds * testdata.Rate % len(speech)
	speech = slices.Concat(speech[skip:], speech[:skip])
	if rate == testdata.Rate {
		return speech, nil
	}
	out := make([]float32, (len(speech)-pulseTaps)*rate/testdata.Rate)
	for t := range out {
		at := t * testdata.Rate * pulsePhases / rate
		out[t] = vec.Dot(pulses()[at%pulsePhases], speech[at/pulsePhases:])
	}
	return out, nil
}
