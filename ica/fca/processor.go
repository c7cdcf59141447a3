package fca

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/stream/engine"
)

// A processor is the engine's half on the audio path. It cuts the audio into hops for the separator.
type processor struct {
	*separator
	converter *converter
	chooser   *chooser
	keeper    *keeper

	wait    *stft.History // Holds the microphones back for a linear filter that is later than the separator.
	waiting int           // By this many frames.

	in, made  audio.Block // A hop of microphones, and the last one of outputs.
	phase     int         // Frames of them that are done.
	out, view audio.Block
}

func (p *processor) Prepare(c *engine.Conditions) {
	p.keeper.prepare(p.listener)
	if p.adapt(c.Usable, c.Reserved); c.Hold {
		p.hold()
	}
}

func (p *processor) Process(tracks audio.Block, unowned []float32, mics audio.Block) {
	p.out[copy(p.out, tracks)] = unowned
	frames, due := mics.Frames(), mics
	if p.waiting > 0 {
		p.wait.Add(mics, 0, frames)
		for m := range mics {
			p.view[m] = p.wait.Last(m, p.waiting+frames)
		}
		due = p.view
	}
	for done := 0; done < frames; {
		n := min(frames-done, p.in.Frames()-p.phase)
		for m, samples := range due {
			copy(p.in[m][p.phase:], samples[done:done+n])
		}
		for k, samples := range p.out {
			copy(samples[done:done+n], p.made[k][p.phase:])
		}
		if done, p.phase = done+n, (p.phase+n)%p.in.Frames(); p.phase == 0 {
			p.converter.decimate(p.history, p.in)
			p.endHop()
			p.converter.interpolate(p.made, p.outputs)
		}
	}
	p.chooser.process(p.out, mics)
}

func (p *processor) EndTick(v *engine.Voices) {
	clear(v.Speaking)
	for _, src := range p.placed() {
		if src.state == talker && p.verdict.speaks(src) {
			v.Speaking[src.track] = true
		}
	}
	if room := p.all[roomSlot]; room.voiced > strangerSeconds && p.verdict.speaks(room) { // A voice too far off to locate.
		v.Speaking[p.nearest] = true
	}
	// Where the linear filter has sources that the scene lacks, the scene can tell neither who nor how many sound.
	lacking := p.lacking()
	p.choose(lacking)
	v.Known, v.Nearest, v.Settled = !(lacking && p.chooser.playing), p.nearest, p.settled()
}

// lacking reports whether the linear filter has a source that sounds, and that is no talker's.
func (p *processor) lacking() bool {
	for k, track := range p.chooser.order {
		if p.chooser.sounds(k) && p.free(track, talker) && p.chooser.voices() > p.talkers() {
			return true
		}
	}
	return false
}

func (p *processor) choose(lacking bool) {
	exact := p.roomless && p.chooser.status.misfit == 0 // Then nothing can do better.
	e := evidence{
		roomless: p.roomless, overlap: exact || lacking || p.judge.overlapping() || p.verdict.overlapping(),
		dense: exact || lacking || p.clock < p.denseUntil, still: p.lessons.stillness.exceeds(stillEnough, leastStretches),
	}
	for track := range e.mics {
		e.mics[track] = -1
	}
	for _, src := range p.placed() {
		if src.state == talker && p.clock-src.lastSpoke < presentSeconds {
			e.mics[src.track] = p.sounding(src)
		}
	}
	was := p.chooser.playing
	switch p.chooser.endTick(&e, p.reserved); {
	case p.chooser.playing && !was:
		p.note("linear", p.all[roomSlot], p.chooser.status.misfit)
	case was && !p.chooser.playing:
		p.note("wiener", p.all[roomSlot], p.chooser.status.misfit)
	}
	p.followLinear()
}

// followLinear has each talker sound like the microphone that the linear filter gives them, while it may play.
func (p *processor) followLinear() {
	if !p.chooser.trusted {
		return
	}
	for k, track := range p.chooser.order {
		for _, src := range p.placed() {
			if mic := p.chooser.status.mics[k]; src.state == talker && src.track == track && mic >= 0 {
				src.mic = mic
			}
		}
	}
}

// settled reports whether there are talkers, and each has said enough to be known well.
func (p *processor) settled() bool {
	const enoughSeconds = 2
	for _, src := range p.placed() {
		if src.state == talker && src.spoken < enoughSeconds && p.verdict.speaks(src) {
			return false
		}
	}
	return p.talkers() > 0
}

func (p *processor) EndStep(model engine.Model) (spare engine.Model, note int) {
	m, _ := model.(*linearModel)
	p.chooser.endStep(m)
	if m != nil {
		p.note("misfit", p.all[roomSlot], m.misfit)
	}
	return model, int(p.outlook)
}

func (p *processor) Reset() {
	p.separator.reset()
	p.converter.reset()
	p.chooser.stop()
	for _, samples := range p.made {
		clear(samples)
	}
}
