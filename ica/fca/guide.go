package fca

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// A guide gives a separator its frames, and keeps the scene and the judge that say what is in them.
type guide interface {
	// restore is called before any audio.
	restore(*snapshot)
	prepare(*engine.Conditions)
	// hear takes a hop of decimated microphones. It returns the frame to filter, or nil for digital
	// silence, and whether the judge has just heard that.
	hear(hop audio.Block) (f *frame, judged bool)
	reset()
}

// A liveGuide listens on the audio path, so that a newcomer is known at once.
type liveGuide struct {
	*listener
	ear     *ear
	hearing hearing
	past    *frame
	keeper  *keeper
	phase   int // Hops since the last judgement.
}

func newLiveGuide(p *plan, k *keeper, trace func(Event)) *liveGuide {
	g := &liveGuide{ear: newEar(p, p.judgements(pastSeconds)*p.judgeHops*p.hop), keeper: k}
	even := stft.Sine(p.size, math.Sqrt(2*float64(vec.Dot(p.analysis, p.analysis))/float64(p.size))) // It has the energy of analysis.
	g.past = newFrame(p.mics, g.ear.transform, even)
	g.listener, g.hearing = newListener(newScene(p, trace), g.recall), g.ear.newHearing()
	return g
}

// recall cuts a frame again, since an even window teaches more than the one that gives a short delay.
func (g *liveGuide) recall(ago int) *frame {
	if !g.past.cut(g.ear.history, ago*g.judgeHops*g.hop, g.usable) {
		return nil
	}
	return g.past
}

func (g *liveGuide) prepare(c *engine.Conditions) {
	if g.adapt(c.Usable, c.Reserved); c.Hold {
		g.ear.hold()
	}
}

func (g *liveGuide) hear(hop audio.Block) (f *frame, judged bool) {
	g.ear.history.Add(hop, 0, g.hop)
	if g.phase = (g.phase + 1) % g.judgeHops; g.phase == 0 {
		g.ear.hear(&g.hearing, g.usable)
		g.listen(&g.hearing)
		g.keeper.follow(g.listener)
	} else if g.hearing.sounds {
		g.hearing.frame.cut(g.ear.history, 0, g.usable)
	}
	return g.hearing.sound(), g.phase == 0
}

func (g *liveGuide) reset() {
	g.listener.reset()
	g.ear.reset()
	g.hearing.sounds = false
}

// An offlineGuide has a relay listen ahead, and judges each frame again by what has been learned since.
type offlineGuide struct {
	*relay
	view    *scene // The listener's, as of the last batch.
	verdict *judge
	advise  func(*scene) // Lets the separator's side change the listener's scene, while that is at rest.
}

func newOfflineGuide(p *plan, k *keeper, trace func(Event)) *offlineGuide {
	g := &offlineGuide{relay: newRelay(p, trace, k.follow), view: newScene(p, trace)}
	g.verdict = newJudge(g.view)
	return g
}

func (g *offlineGuide) restore(from *snapshot) {
	g.listener.restore(from)
	g.view.mirror(g.listener.scene)
}

func (g *offlineGuide) hear(hop audio.Block) (f *frame, judged bool) {
	if g.add(hop) {
		g.wait()
		g.advise(g.listener.scene)
		g.view.mirror(g.listener.scene)
		g.start()
	}
	if f = g.at(g.added - 1 - int64(g.ahead/g.hop)).sound(); f != nil {
		g.verdict.hear(f)
	} else {
		g.verdict.hearSilence()
	}
	return f, true
}

func (g *offlineGuide) reset() {
	g.relay.reset()
	g.view.mirror(g.listener.scene)
	g.verdict.hearSilence()
}
