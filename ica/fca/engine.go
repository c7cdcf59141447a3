package fca

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/stream/engine"
)

// Engine makes the conversation engine. Spec.Window is that of its linear filter.
func Engine(spec engine.Spec) (engine.Halves, error) { return build(spec, nil) }

// Traced is like Engine, but reports an Event to a function, which is called on the audio path or in the
// survey. It uses one core.
func Traced(trace func(Event)) engine.Engine {
	return func(spec engine.Spec) (engine.Halves, error) { return build(spec, trace) }
}

func build(spec engine.Spec, trace func(Event)) (engine.Halves, error) {
	p, linearSpec := newPlan(spec), spec
	linearSpec.MostTracks, linearSpec.Denoise = spec.Tracks, 0
	if !spec.Offline {
		linearSpec.Delay = p.latency()
	}
	var learner *iva.Learner
	linear, err := engine.Linear(linearSpec, func(spec engine.Spec) (_ *iva.Learner, err error) {
		learner, err = iva.NewLearner(spec)
		return learner, err
	})
	if err != nil {
		return engine.Halves{}, err
	}
	latency, outputs := max(p.latency(), linear.Latency), spec.MostTracks+moreOutputs
	k := newStore(p)
	proc := &processor{
		spec: spec, converter: newConverter(p, outputs), chooser: newChooser(spec, linear, latency-linear.Latency), store: k, waiting: latency - p.latency(),
		in: framer.New(p.mics, p.hop*p.factor), made: audio.NewBlock(outputs, p.hop*p.factor),
		out: make(audio.Block, outputs), view: make(audio.Block, p.mics), unwanted: audio.NewBlock(moreOutputs, spec.Rate/ticksPerSecond),
	}
	var heard *stft.History
	if spec.Offline {
		g := newOfflineAnalyser(p, k, trace)
		proc.analyser, proc.scene, proc.eStep, g.advise = g, g.view, g.eStep, proc.chooser.lendMics
		proc.idle = linear.Foresight - linear.Foresight%(p.hop*p.factor)
		g.pipeline.tracker.clock = float64(proc.idle) / float64(spec.Rate)
	} else {
		g := newLiveAnalyser(p, k, trace)
		proc.analyser, proc.scene, proc.eStep = g, g.tracker.scene, g.tracker.eStep
		heard = g.frontEnd.history
	}
	proc.separator = newSeparator(proc.scene, proc.eStep, heard)
	ticks := 1
	if delay := denoise.PatientDelay(spec.Rate); spec.Offline && spec.Denoise > 0 {
		proc.denoiser = denoise.NewStage(spec.Rate, p.mics, spec.MostTracks+asideOutput, latency, delay, spec.Denoise)
		latency, ticks = latency+delay, ticks+delay*ticksPerSecond/spec.Rate
	}
	for range ticks {
		voices := engine.NewVoices(spec.MostTracks)
		voices.Known = true
		proc.voices = append(proc.voices, voices)
	}
	proc.wait = stft.NewHistory(p.mics, proc.waiting+spec.Rate/ticksPerSecond)
	t := newTrainer(spec, linear.Trainer, learner, &proc.advice)
	t.store, t.namer = k, &namer{store: k}
	if spec.Offline {
		t.firstPass = &firstPass{plan: p, store: k, trace: trace, late: float64(linear.Foresight+proc.waiting) / float64(spec.Rate)}
		t.survey = t.firstPass
	}
	return engine.Halves{Trainer: t, Processor: proc, Tracks: spec.MostTracks, Latency: latency, Foresight: linear.Foresight, Selects: true}, nil
}
