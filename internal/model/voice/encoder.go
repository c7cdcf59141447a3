package voice

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
)

// An Encoder follows one stream of speech. It remembers only the last 0.6 s and the recent level.
// A copy goes on from the same state.
type Encoder struct {
	model      *model
	normaliser mel.Normaliser
	waiting    float32 // The weight of the first frame of a pair, or 0 between pairs.

	// Each convolution's input, by band, time and channel, with empty bands at both ends.
	first  [(mel.Bands + firstSpan - 1) * firstFrames]float32
	second [(firstBands + laterSpan - 1) * laterSteps * firstChannels]float32
	third  [(laterBands + laterSpan - 1) * laterSteps * laterChannels]float32

	// Each time-delay layer's input, oldest first. The far one reads every other step, so it has two that take turns.
	near [taps * width]float32
	far  [2][taps * width]float32
	turn int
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
	var features [pooled]float32
	e.convolve(&x)
	e.delay(&x)
	e.model.expand.Rectify(features[:], x[:])
	logit := vec.Dot(x[:], e.model.attention[:]) + e.model.attentionBias
	stats.add(&features, weight/float32(1+math.Exp(-float64(logit))), weight*mel.FrameSeconds)
}

// convolve takes the newest frames through the layers that slide over bands.
func (e *Encoder) convolve(dst *[width]float32) {
	var first [firstBands * firstChannels]float32
	var second, third [laterBands * laterChannels]float32
	e.model.first.Convolve(first[:], e.first[:], 2*firstFrames)
	pushBands(e.second[:], first[:], firstChannels)
	e.model.second.Convolve(second[:], e.second[:], 2*laterSteps*firstChannels)
	pushBands(e.third[:], second[:], laterChannels)
	e.model.third.Convolve(third[:], e.third[:], laterSteps*laterChannels)
	vec.MulAdd(third[:], second[:], 1)
	e.model.merge.Rectify(dst[:], third[:])
}

// delay adds what the time-delay layers make of x and its past to x.
func (e *Encoder) delay(x *[width]float32) {
	var out [width]float32
	push(e.near[:], x[:])
	e.model.near.Rectify(out[:], e.near[:])
	vec.MulAdd(x[:], out[:], 1)

	e.turn = 1 - e.turn
	far := e.far[e.turn][:]
	push(far, x[:])
	e.model.far.Rectify(out[:], far)
	vec.MulAdd(x[:], out[:], 1)
}

// push drops the oldest values of a history, and appends the newest.
func push(history, newest []float32) {
	kept := copy(history, history[len(newest):])
	copy(history[kept:], newest)
}

// pushBands pushes each band of newest into its own part of a convolution's input.
func pushBands(input, newest []float32, channels int) {
	for band := range len(newest) / channels {
		push(input[(band+laterSpan/2)*laterSteps*channels:][:laterSteps*channels], newest[band*channels:][:channels])
	}
}
