package room

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/testdata"
)

// reuseSeconds is how far into its speech a voice starts each further time that it is used.
const reuseSeconds = 11

// voice returns built-in voice i at the given rate.
func voice(i, rate int) []float32 {
	speech := testdata.Voice(i % testdata.Voices)
	skip := i / testdata.Voices * reuseSeconds * testdata.Rate % len(speech)
	speech = slices.Concat(speech[skip:], speech[:skip])
	return resample.Block(audio.Block{speech}, testdata.Rate, rate)[0]
}
