package voice

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
)

// An Encoder follows one stream of speech. It remembers only the last 0.22 s and the recent level.
// A copy goes on from the same state.
type Encoder struct {
	model      *model
	normaliser mel.Normaliser
	waiting    float32 // The weight of the first frame of a pair, or 0 between pairs.

	// Each convolution's input, by band, time and channel, with empty bands at both ends.
	first [(mel.Bands + firstSpan - 1) * firstFrames]float32
	later [len(later)][(width + (laterSpan-1)*mostChannels) * laterSteps]float32
}

// NewEncoder returns an Encoder that has heard nothing. The first call decodes the weights, which all share.
func NewEncoder() *Encoder {
	return &Encoder{model: load()}
}

// Reset starts a new stream.
func (e *Encoder) Reset() {
	*e = Encoder{model: e.model}
}

// Step adds the next frame to stats, with a weight from 0 to 1. A frame of weight 0 is skipped at no cost, as if
// cut out of the stream: give that to pauses. The network runs on every second frame that is not skipped.
func (e *Encoder) Step(stats *Stats, frame *mel.Frame, weight float32) {
	if weight <= 0 {
		return
	}
	var bands [mel.Bands]float32
	e.normaliser.Step(&bands, frame)
	for band, v := range bands {
		times := (*[firstFrames]float32)(e.first[(band+firstSpan/2)*firstFrames:])
		times[0], times[1], times[2], times[3] = times[1], times[2], times[3], v
	}
	if e.waiting == 0 {
		e.waiting = weight
		return
	}
	weight, e.waiting = weight+e.waiting, 0

	var x [width]float32
	e.convolve(&x)
	logit := vec.Dot(x[:], e.model.attention[:]) + e.model.attentionBias
	stats.add(&x, weight/float32(1+math.Exp(-float64(logit))), weight*mel.FrameSeconds)
}

// convolve takes the newest frames through the network, and sets x to its output, by band and channel.
func (e *Encoder) convolve(x *[width]float32) {
	var residual [width]float32
	e.model.first.Convolve(x[:], e.first[:], 2*firstFrames)
	for i, channels := range later {
		input := e.later[i][:]
		push(input, x, channels.in)
		if channels.in == channels.out {
			e.model.later[i].Convolve(residual[:], input, laterSteps*channels.in)
			vec.MulAdd(x[:], residual[:], 1)
		} else {
			e.model.later[i].Convolve(x[:], input, 2*laterSteps*channels.in)
		}
	}
}

// push makes x the newer of the two steps in a later convolution's input.
func push(input []float32, x *[width]float32, channels int) {
	for at := 0; at < width; at += channels {
		steps := input[(at+laterSpan/2*channels)*laterSteps:][:laterSteps*channels]
		copy(steps, steps[channels:])
		copy(steps[channels:], x[at:])
	}
}
