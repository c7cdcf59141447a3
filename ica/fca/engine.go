package fca

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream/engine"
)

// Engine makes the conversation engine.
var Engine = Traced(nil)

// Traced is like Engine, but reports each decision to a function, on the audio path.
func Traced(trace func(Event)) engine.Engine {
	return engine.Of(func(spec engine.Spec) (engine.Halves, error) {
		p := newPlan(spec)
		proc := &processor{separator: newSeparator(newListener(p, spec.MostTracks, trace)), out: make(audio.Block, spec.MostTracks+1)}
		return engine.Halves{Trainer: trainer{}, Processor: proc, Tracks: spec.MostTracks, Latency: p.latency()}, nil
	})
}

type trainer struct{}

func (trainer) NewModel() engine.Model                          { return nil }
func (trainer) Train(engine.Model, *engine.Step) engine.Outcome { return engine.Unchanged }
func (trainer) Forget()                                         {}

type processor struct {
	*separator
	out   audio.Block
	phase int
}

func (p *processor) Prepare(c *engine.Conditions) {
	if p.adapt(c.Usable, c.Reserved); c.Hold {
		p.hold()
	}
}

func (p *processor) Process(tracks audio.Block, unowned []float32, mics audio.Block) {
	p.out[copy(p.out, tracks)] = unowned
	p.process(p.out, mics, &p.phase)
}

func (p *processor) EndTick(v *engine.Voices) {
	clear(v.Speaking)
	v.Known, v.Nearest = true, p.nearest
	for _, src := range p.placed() {
		if src.state == talker && p.verdict.speaks(src) {
			v.Speaking[src.track] = true
		}
	}
}

func (p *processor) EndStep(m engine.Model) (engine.Model, int) { return m, 0 }
func (p *processor) Reset()                                     { p.reset() }
