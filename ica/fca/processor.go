package fca

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/stream/engine"
)

// ticksPerSecond is how often package stream calls Prepare and EndTick.
const ticksPerSecond = floor.TicksPerSecond

// A processor is the engine's half on the audio path. It cuts the audio into hops for the separator.
type processor struct {
	spec  engine.Spec
	scene *scene // It only reads this,
	eStep *eStep // and this.

	separator *separator
	analyser  analyser
	converter *converter
	chooser   *chooser
	denoiser  *denoise.Stage // Nil but offline, where it can follow either filter.
	store     *store
	advice    adviceRing
	played    bool // As in engine.Conditions.

	wait    *stft.History // Holds the microphones back for a linear filter that is later than the separator.
	waiting int           // By this many frames.

	idle int // Frames that are left of the silence with which foresight starts a stream. It needs no separating.

	in        *framer.Framer // Of hops of the microphones.
	made      audio.Block    // The last hop of outputs.
	out, view audio.Block
	unwanted  audio.Block // Stands in for those of moreOutputs that a caller leaves out.

	voices []engine.Voices // A ring, which keeps them in time with what the denoiser holds back.
	ticks  int
	merged engine.Merge // The last that was reported.
}

func (p *processor) Prepare(c *engine.Conditions) {
	if p.store.start != nil {
		p.analyser.restore(p.store.start)
		p.store.start = nil
	}
	p.played, p.separator.selecting, p.separator.following = c.Played, c.Selecting, p.store.followed != nil
	p.analyser.prepare(c)
}

// Process puts out each hop while it takes in the next.
func (p *processor) Process(dst *engine.Output, mics audio.Block) {
	more := p.out[copy(p.out, dst.Tracks):]
	more[unownedOutput], more[foregroundOutput], more[personOutput], more[asideOutput] = dst.Unowned, dst.Foreground, dst.Person, dst.Aside
	for k := range more {
		if more[k] == nil { // Nobody wants it.
			more[k] = p.unwanted[k][:mics.Frames()]
		}
	}
	frames, due := mics.Frames(), mics
	if p.waiting > 0 {
		p.wait.Add(mics, 0, frames)
		for m := range mics {
			p.view[m] = p.wait.Last(m, p.waiting+frames)
		}
		due = p.view
	}
	for done := 0; done < frames; {
		n, played := min(frames-done, p.in.Room()), p.made.Frames()-p.in.Room()
		for k, samples := range p.out {
			copy(samples[done:done+n], p.made[k][played:])
		}
		p.idle = max(p.idle-n, -1)
		if p.in.Add(due, done, n) && p.idle < 0 {
			p.separator.separate(p.analyser.analyse(p.converter.convert(p.in.Block)))
			p.converter.interpolate(p.made, p.separator.outputs, p.analyser.echo())
		}
		done += n
	}
	p.chooser.process(p.out, mics)
	if p.denoiser != nil {
		p.denoiser.Process(p.out[:len(dst.Tracks)+asideOutput], len(dst.Tracks), more[asideOutput], mics)
	}
}

func (p *processor) EndTick(dst *engine.Voices) {
	p.report(&p.voices[p.ticks])
	p.ticks = (p.ticks + 1) % len(p.voices)
	due := &p.voices[p.ticks]
	dst.Known, dst.Nearest, dst.Settled = due.Known, due.Nearest, due.Settled
	dst.Merge = due.Merge
	copy(dst.Speaking, due.Speaking)
	for k, speaking := range due.Speaking {
		if speaking && due.Talkers[k] != 0 {
			dst.Talkers[k] = due.Talkers[k]
		}
	}
	copy(dst.Sounding, due.Sounding)
	copy(dst.Background, due.Background)
	copy(dst.TurnedDown, due.TurnedDown)
}

func (p *processor) report(v *engine.Voices) {
	clear(v.Speaking)
	clear(v.Sounding)
	clear(v.Talkers)
	clear(v.Background)
	clear(v.TurnedDown)
	for _, src := range p.scene.placed() {
		if src.track == noTrack {
			continue
		}
		v.TurnedDown[src.track] = max(v.TurnedDown[src.track], 1/p.scene.sensitivities[p.scene.sounding(src)])
		v.Background[src.track] = v.Background[src.track] || src.background
		v.Sounding[src.track] = v.Sounding[src.track] || src.state != candidate && p.eStep.soundsItself(src)
		if src.state == talker && p.eStep.speaks(src) {
			v.Speaking[src.track], v.Talkers[src.track] = true, src.talker
		}
	}
	v.Merge = engine.Merge{}
	if p.scene.merge != p.merged {
		v.Merge, p.merged = p.scene.merge, p.scene.merge
	}
	if room := p.scene.all[roomSlot]; room.voiced > syllableSeconds && p.eStep.speaks(room) { // A voice too far off to locate.
		v.Speaking[p.separator.nearest] = true
	}
	v.Known, v.Nearest, v.Settled = !p.chooser.endTick(p.scene), p.separator.nearest, p.settled()
}

// settled reports whether there are talkers, and each has said enough to be known well.
func (p *processor) settled() bool {
	for _, src := range p.scene.placed() {
		if src.state == talker && src.spoken < youngSeconds && p.eStep.speaks(src) {
			return false
		}
	}
	return p.scene.talkers() > 0
}

func (p *processor) EndStep(model engine.Model) (spare engine.Model) {
	m, _ := model.(*linearModel)
	p.chooser.endStep(m, p.scene.placed())
	if m != nil {
		p.scene.note("misfit", p.scene.all[roomSlot], m.misfit)
	}
	assistant := !p.spec.Offline && (p.spec.Denoise > 0 || p.spec.Window == 0 && (p.spec.ForegroundOnly || p.played))
	p.advice.put(advice{p.scene.prospects.outlook, assistant, p.chooser.pins})
	return model
}

func (p *processor) Reset() {
	p.analyser.reset()
	p.separator.reset()
	p.converter.reset()
	p.chooser.stop()
	if p.denoiser != nil {
		p.denoiser.Reset()
	}
	p.chooser.rival.Clear()
	for _, samples := range p.made {
		clear(samples)
	}
}
