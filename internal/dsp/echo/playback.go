package echo

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A playback holds the delayed reference, and the spectra of it that all microphones learn from.
type playback struct {
	*grid
	history audio.Block // [reference]: all that the spectra need, and then this hop.
	played  audio.Block // This hop, after the curve.
	view    audio.Block
	term    []float32

	hops   []analysis // [hop][reference]: a ring.
	newest int

	// inputs holds what each partition of a filter gets, after the curve, as [reference][partition].
	inputs []spectrum
}

// An analysis is of one reference, over the transform that ends with one hop.
type analysis struct {
	terms    []spectrum // Of each term of the curve.
	windowed spectrum
	power    []float32 // Of windowed, in each bin.
}

func newPlayback(g *grid) *playback {
	p := &playback{
		grid: g, history: audio.NewBlock(g.References, g.taps()+g.partition+g.hop), played: audio.NewBlock(g.References, g.hop),
		view: make(audio.Block, g.References), term: make([]float32, g.size), inputs: newSpectra(g.References*g.partitions, g.size),
	}
	for range (2*g.partitions - 1) * g.References {
		p.hops = append(p.hops, analysis{newSpectra(curveTerms, g.size), make(spectrum, g.size), make([]float32, g.bins)})
	}
	return p
}

// past returns the frames of history before this hop.
func (p *playback) past() int { return p.history.Frames() - p.hop }

// play returns what the loudspeaker makes of the line's newest n frames, which start at frame at of this hop.
func (p *playback) play(line *delayLine, c *curve, at, n int) audio.Block {
	first, end := at/lanes*lanes, (at+n+lanes-1)/lanes*lanes // Whole vectors.
	for r, history := range p.history {
		line.read(history[p.past()+at:][:n], r)
		c.apply(p.played[r][first:end], history[p.past()+first:])
	}
	return p.played.Slice(p.view, at, at+n)
}

func (p *playback) endHop() {
	for _, history := range p.history {
		copy(history, history[p.hop:])
	}
	p.newest = (p.newest + 1) % (2*p.partitions - 1)
}

func (p *playback) slot(r, hopsAgo int) *analysis {
	slots := 2*p.partitions - 1
	return &p.hops[(p.newest+slots-hopsAgo)%slots*p.References+r]
}

// of returns the analysis for partition i of a filter, counted as in inputs.
func (p *playback) of(i int) *analysis { return p.slot(i/p.partitions, 2*(i%p.partitions)) }

// analyse transforms the audio up to the end of a whole hop.
func (p *playback) analyse(w *workspace, hopsAgo int) {
	for r, history := range p.history {
		x, a := history[p.past()-hopsAgo*p.hop-p.size:][:p.size], p.slot(r, hopsAgo)
		for term, dst := range a.terms {
			var only curve
			only[term] = 1
			only.apply(p.term, x)
			w.forward(dst, p.term)
		}
		vec.Mul(p.term, x, p.referenceWindow)
		w.forward(a.windowed, p.term)
		a.windowed.im()[0] = 0
		blendPower(a.power, a.power, a.windowed, 0)
	}
}

// replay rewrites the past, at the start of a hop, as if the line had always had its present delay.
func (p *playback) replay(w *workspace, line *delayLine) {
	for r, history := range p.history {
		line.read(history[:p.past()], r)
	}
	for hopsAgo := 1; hopsAgo < 2*p.partitions-1; hopsAgo++ {
		p.analyse(w, hopsAgo)
	}
}

// combine sets the inputs.
func (p *playback) combine(c *curve) {
	for i, input := range p.inputs {
		clear(input)
		for term, s := range p.of(i).terms {
			vec.MulAdd(input, s, c[term])
		}
	}
}
