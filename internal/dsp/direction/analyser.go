package direction

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	frameSeconds = 0.016 // Short, so that an onset has few echoes with it.
	highestHertz = 8000

	// lookBackTicks is how far the frames run behind, since speech is known to be that only after its first onset.
	lookBackTicks = 2

	// An onset has onsetRatio times the power of earlier sound, which falls by echoFading in each tick.
	onsetRatio, echoFading = 2, 0.8

	faint = 1e-20 // Power.
)

// An analyser finds, in each tick, the bins in which a microphone hears a track's direct sound.
type analyser struct {
	bins               int
	binHertz           float64
	mics, tracks       *stft.History
	micSpan, trackSpan int // Frames from the start of the frame to the end of each.
	transform          *stft.Transform
	window             []float32
	re, im             []float32

	power               plane.Set // [track]
	total, echo, onsets []float32 // Of all tracks: their power, what is left of earlier sound, and the share that is new.
	phases              plane.Set // [mic]: spectra of magnitude 1.
	weights, scratch    []float32
}

func newAnalyser(c Config) *analyser {
	length := int(frameSeconds * float64(c.Rate))
	size := 1 << int(math.Ceil(math.Log2(float64(length))))
	binHertz := float64(c.Rate) / float64(size)
	bins := min(size/2, int(highestHertz/binHertz)/plane.Width*plane.Width)
	span := size + lookBackTicks*c.Tick
	return &analyser{
		bins: bins, binHertz: binHertz, micSpan: span + c.Lag, trackSpan: span,
		mics: stft.NewHistory(len(c.Mics), span+c.Lag), tracks: stft.NewHistory(c.Tracks, span),
		transform: stft.New(size), window: append(make([]float32, size-length), stft.Hann(length, 1)...),
		re: make([]float32, size/2), im: make([]float32, size/2),
		power: plane.NewSet(c.Tracks, bins), total: plane.New(bins), echo: plane.New(bins), onsets: plane.New(bins),
		phases: plane.NewSet(2*len(c.Mics), bins), weights: plane.New(bins), scratch: plane.New(bins),
	}
}

// worth is that of one bin, which is less than 1 where padding has put the bins closer than the frame resolves.
func (a *analyser) worth() float32 { return float32(a.binHertz * frameSeconds) }

// findOnsets takes the tracks' next frame. Sound that has just risen has come straight from the mouth.
func (a *analyser) findOnsets() {
	plane.Fill(a.total, faint)
	for k := range a.power.Len() {
		frame, power := a.tracks.Last(k, a.trackSpan)[:a.transform.Size()], a.power.At(k)
		if vec.Peak(frame) == 0 {
			clear(power)
			continue
		}
		a.transform.Power(a.re, a.im, frame, a.window)
		copy(power, a.re)
		vec.MulAdd(a.total, power, 1)
	}
	plane.Div(a.onsets, a.echo, a.total)
	plane.Affine(a.onsets, a.onsets, -onsetRatio, 1)
	plane.AtLeast(a.onsets, a.onsets, 0)
	vec.Scale(a.echo, a.echo, echoFading)
	plane.Max(a.echo, a.echo, a.total)
}

// findPhases takes the same frame of the microphones.
func (a *analyser) findPhases(usable []bool) {
	for m, use := range usable {
		phase := a.phases.Numbers(m, m+1)
		if !use {
			phase.Clear()
			continue
		}
		a.transform.Analyse(a.re, a.im, a.mics.Last(m, a.micSpan), a.window)
		copy(phase.At(0), a.re)
		copy(phase.At(1), a.im)
		phase.Power(a.scratch)
		plane.AtLeast(a.scratch, a.scratch, faint)
		plane.Sqrt(a.scratch, a.scratch)
		plane.Div(phase.At(0), phase.At(0), a.scratch)
		plane.Div(phase.At(1), phase.At(1), a.scratch)
	}
}

// weigh returns, until the next call, how far each bin of the frame is a track's onset.
func (a *analyser) weigh(track int) []float32 {
	plane.Div(a.scratch, a.power.At(track), a.total)
	vec.Mul(a.scratch, a.scratch, a.scratch)
	vec.Mul(a.weights, a.onsets, a.scratch)
	return a.weights
}
