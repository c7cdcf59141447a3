package engine

import (
	"fmt"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/postfilter"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// fadesPerSecond sets the length of the crossfade between filters: 20 ms.
	fadesPerSecond = 50

	// largestTap is far above any useful gain, and low enough that filtering cannot overflow.
	largestTap = 1e12
)

// postfilterDelay returns the frames of Spec.Delay that a Learner must leave to the postfilter.
func postfilterDelay(spec Spec) int {
	if !spec.Postfilter || spec.Offline {
		return 0
	}
	return postfilter.LookAhead(spec.Rate, spec.Delay)
}

// denoiseDelay returns the frames that taking out noise adds. One microphone has no other use for any.
func denoiseDelay(spec Spec) int {
	switch {
	case spec.Denoise == 0:
		return 0
	case spec.Offline:
		return denoise.PatientDelay(spec.Rate)
	case spec.Mics == 1:
		return denoise.UsefulDelay(spec.Rate, spec.Delay)
	}
	return denoise.UsefulDelay(spec.Rate, spec.Delay/2)
}

// Linear makes the halves of an engine that learns a linear filter: a convolver, and a Learner that feeds it.
func Linear[L Learner](spec Spec, newLearner func(Spec) (L, error)) (Halves, error) {
	noiseDelay := denoiseDelay(spec)
	if !spec.Offline {
		spec.Delay -= noiseDelay
	}
	postDelay := postfilterDelay(spec)
	spec.Delay -= postDelay
	learner, err := newLearner(spec)
	if err != nil {
		return Halves{}, err
	}
	halves, err := adapt(learner, spec, postDelay)
	if err == nil && noiseDelay > 0 {
		halves.Processor.(*linearProcessor).denoiser = denoise.NewStage(spec.Rate, spec.Mics, spec.Tracks, halves.Latency, noiseDelay, spec.Denoise)
		halves.Latency += noiseDelay
	}
	return halves, err
}

func adapt(learner Learner, spec Spec, postDelay int) (Halves, error) {
	shape := learner.Shape()
	valid := shape.LookAhead >= 0 && shape.LookAhead < shape.Taps && shape.Foresight >= 0 && shape.Foresight%spec.Step == 0
	switch {
	case !spec.CountTalkers && spec.MostTracks > spec.Tracks:
		return Halves{}, fmt.Errorf("a linear engine cannot separate %d sources with %d microphones: ask for at most %[2]d, "+
			"add microphones, or use the engine fca", spec.MostTracks, spec.Mics)
	case !valid || !spec.Offline && (shape.LookAhead > spec.Delay || shape.Foresight > 0):
		return Halves{}, fmt.Errorf("the engine's filters, %+v, do not fit the job, %+v", shape, spec)
	}
	p := &linearProcessor{view: make(audio.Block, spec.Tracks), order: make([]int, spec.Tracks)}
	for k := range p.order {
		p.order[k] = k
	}
	p.convolver = convolve.New(convolve.Config{
		Inputs: spec.Mics, Outputs: spec.Tracks, Taps: shape.Taps,
		Period: spec.Step, Fade: min(spec.Step, spec.Rate/fadesPerSecond), MaxLatency: shape.Foresight,
	}, firstFilter(spec, shape))
	switch {
	case spec.Postfilter && spec.Offline:
		offline := postfilter.NewOffline(spec.Rate, spec.Tracks)
		p.postfilter, postDelay = offline, offline.Latency()
	case spec.Postfilter:
		p.postfilter = postfilter.NewLive(spec.Rate, spec.Tracks, postDelay)
	}
	return Halves{
		Trainer:   &linearTrainer{Learner: learner, spec: spec, taps: shape.Taps, convolver: p.convolver, all: slices.Repeat([]bool{true}, spec.Mics)},
		Processor: p, Tracks: spec.Tracks,
		Latency: shape.LookAhead + p.convolver.Latency() + postDelay, Foresight: shape.Foresight - p.convolver.Latency(),
	}, nil
}

// firstFilter gives each track a microphone of its own, as a Learner has no more tracks than those. When
// the talkers are yet to be counted, it fills only the first, so that no voice is heard twice.
func firstFilter(spec Spec, shape Shape) [][][]float32 {
	taps := make([][][]float32, spec.Tracks)
	for k := range taps {
		taps[k] = make([][]float32, spec.Mics)
		if k == 0 || !spec.CountTalkers {
			taps[k][k] = append(make([]float32, shape.LookAhead), 1)
		}
	}
	return taps
}

// A linearTrainer is the Trainer of a Learner.
type linearTrainer struct {
	Learner
	spec      Spec
	taps      int
	convolver *convolve.Convolver
	all       []bool
}

// NewModel returns a filter in the form that the convolver needs.
func (t *linearTrainer) NewModel() Model { return t.convolver.NewFilter() }

// Train gives the Learner digital silence in place of audio that it should not learn from.
func (t *linearTrainer) Train(dst Model, step *Step) Outcome {
	usable, none := step.Usable, !slices.Contains(step.Usable, true)
	if none {
		usable = t.all
	}
	if step.Damaged || none {
		for _, samples := range step.Mics {
			clear(samples)
		}
	}
	filter := t.Learn(step.Mics, usable)
	switch {
	case filter == nil:
		return Unchanged
	case !t.safe(filter):
		return Refused
	}
	dst.(*convolve.Filter).Set(filter.Taps)
	if filter.Settled {
		return Settled
	}
	return Learned
}

func (t *linearTrainer) safe(filter *Filter) bool {
	unsafe := func(taps []float32) bool { return len(taps) > t.taps || !(vec.Peak(taps) <= largestTap) } // NaN is unsafe.
	return len(filter.Taps) == t.spec.Tracks && !slices.ContainsFunc(filter.Taps, func(row [][]float32) bool {
		return len(row) != t.spec.Mics || slices.ContainsFunc(row, unsafe)
	})
}

// A linearProcessor applies a Learner's filters.
type linearProcessor struct {
	convolver  *convolve.Convolver
	postfilter interface{ Process(tracks audio.Block) } // May be nil,
	denoiser   *denoise.Stage                           // and so may this.

	order []int // The track for each of the filter's outputs.
	view  audio.Block
}

// Prepare swaps each reserved track with one of the last. A Learner that has lost a microphone to it
// has one talker fewer to give.
func (p *linearProcessor) Prepare(c *Conditions) {
	for k := range p.order {
		p.order[k] = k
	}
	last := len(p.order) - 1
	for k := 0; k < last; k++ {
		for last > k && c.Reserved[last] {
			last--
		}
		if c.Reserved[k] && last > k {
			p.order[k], p.order[last] = last, k
			last--
		}
	}
}

func (p *linearProcessor) Process(dst *Output, mics audio.Block) {
	for k, track := range p.order {
		p.view[k] = dst.Tracks[track]
	}
	p.convolver.Process(p.view, mics)
	if p.postfilter != nil {
		p.postfilter.Process(p.view)
	}
	if p.denoiser != nil {
		p.denoiser.Process(p.view, len(p.view), dst.Aside, mics)
	}
}

func (*linearProcessor) EndTick(*Voices) {}

func (p *linearProcessor) EndStep(model Model) (spare Model) {
	if model == nil {
		return nil
	}
	return p.convolver.Switch(model.(*convolve.Filter))
}

// Reset has nothing to do: the filter is all that was learned, and safe taps cannot fail.
func (*linearProcessor) Reset() {}
