package dereverb

import (
	"github.com/demix-audio/demix/internal/conduit"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// memorySeconds is long, since chance adds order/frames of the sound's own power to its prediction.
	memorySeconds = 60

	// So a young fit counts for less: nothing at first, and about half after youthSeconds.
	leastSeconds = 1.5
	youthSeconds = 5.0

	// solveSeconds is the time between fits.
	solveSeconds = 1.0

	// Once the sums hold so much sound, they change slowly. Only every other frame is learned, which
	// still covers all samples, and fits come half as often.
	matureSeconds = 20

	// A frame counts as having at least this share of the power of those before. One that is cut off would
	// otherwise outweigh all others.
	leastFall = 1e-3

	diagonalLoad = 3e-6 // Of the trace. A thirtieth of this is lost in rounding.
)

// gains holds, for each microphone, a complex number for each microphone of each frame that predicts it.
type gains struct {
	mics  []plane.Set
	knows bool // They are more than zeros.
}

// A predictor finds the gains by least squares, with each cell weighted by the inverse of its power.
type predictor struct {
	gains
	first []plane.Set // What a young fit falls back on: zeros, or the gains of a room that was saved.
	taps  int         // Frames.

	past       plane.Set // Those frames, conjugated.
	covariance plane.Hermitian
	cross      []plane.Set // [mic]: the sum of past times that microphone.
	seconds    float64     // Of sound in those sums,
	hopSeconds float64     // and in each frame.

	turn bool // It flips with each frame.

	inverse plane.Cholesky
	step    int // Of solve.
	kept    *conduit.Mailbox[gains]

	one                 plane.Set // A complex number.
	ones, weight, scale []float32
}

func newPredictor(mics, taps, bins int, hopSeconds float64) *predictor {
	sets := func() (each []plane.Set) {
		for range mics {
			each = append(each, plane.NewSet(2*taps*mics, bins))
		}
		return each
	}
	newGains := func() gains { return gains{mics: sets()} }
	p := &predictor{
		gains: newGains(), first: sets(), taps: taps, cross: sets(), hopSeconds: hopSeconds, kept: conduit.NewMailbox(newGains),
		past: plane.NewSet(2*taps*mics, bins), covariance: plane.NewHermitian(taps*mics, bins), inverse: plane.NewCholesky(taps*mics, bins),
		one: plane.NewSet(2, bins), ones: plane.New(bins), weight: plane.New(bins), scale: plane.New(bins),
	}
	plane.Fill(p.ones, 1)
	return p
}

// predict sets the complex number dst to the echo at a microphone of some frames, the newest first.
func (p *predictor) predict(dst plane.Set, mic int, frames []plane.Set) {
	dst.Clear()
	for i, frame := range frames[:p.taps] {
		dst.AddProducts(p.mics[mic].Numbers(i*len(p.mics), (i+1)*len(p.mics)), frame)
	}
}

// learn takes a frame, and those that should have predicted it.
func (p *predictor) learn(x plane.Set, frames []plane.Set) {
	p.seconds, p.turn = p.seconds+p.hopSeconds, !p.turn
	share := float32(1)
	if p.seconds > matureSeconds {
		if p.turn {
			return
		}
		share = 2
	}
	planes := x.Len()
	for tap, frame := range frames[:p.taps] {
		for i := range planes {
			vec.Scale(p.past.At(tap*planes+i), frame.At(i), float32(1-i%2*2))
		}
	}
	p.past.Power(p.weight)
	x.Power(p.one.At(0))
	plane.Mix(p.weight, p.weight, p.one.At(0), leastFall/float32(p.taps), 1)
	plane.AtLeast(p.weight, p.weight, floor.Silence)
	plane.Div(p.weight, p.ones, p.weight)
	vec.Scale(p.weight, p.weight, share)
	p.covariance.Update(p.ones, p.past, p.weight)
	for m, cross := range p.cross {
		p.one.SetScaled(x.Numbers(m, m+1), p.weight)
		cross.AddMultiple(p.past, p.one)
	}
}

// solve takes one step towards new gains. It factors the covariance, solves for each microphone in turn,
// and lets the sums fade.
func (p *predictor) solve() {
	switch m := p.step - 1; {
	case p.seconds < leastSeconds:
		return
	case p.step == 0:
		p.factor()
	case m < len(p.mics):
		p.fit(m)
	case m == len(p.mics):
		p.kept.Draft().knows = true
		p.kept.Post()
		p.fade()
	}
	steps := max(len(p.mics)+2, int(solveSeconds/p.hopSeconds))
	if p.seconds > matureSeconds {
		steps *= 2
	}
	p.step = (p.step + 1) % steps
}

// factor also notes the crosses as they are now, since they must be of the same frames.
func (p *predictor) factor() {
	p.covariance.Trace(p.scale)
	plane.AtLeast(p.scale, p.scale, floor.Silence)
	plane.Div(p.scale, p.ones, p.scale)
	scaled := p.inverse.Matrix()
	scaled.SetScaled(p.covariance, p.scale)
	plane.Fill(p.weight, diagonalLoad)
	scaled.Load(p.weight)
	p.inverse.Factor(scaled)
	for m, draft := range p.kept.Draft().mics {
		draft.SetScaled(p.cross[m], p.scale)
	}
}

func (p *predictor) fit(mic int) {
	trust, draft := float32((p.seconds-leastSeconds)/(p.seconds+youthSeconds)), p.kept.Draft().mics[mic]
	p.inverse.Solve(draft, draft)
	draft.Mix(draft, p.first[mic], trust, 1-trust)
	p.mics[mic].Copy(draft)
	p.knows = true
}

func (p *predictor) fade() {
	if p.seconds <= memorySeconds {
		return
	}
	keep := float32(memorySeconds / p.seconds)
	p.covariance.Mix(p.covariance, p.covariance, keep, 0)
	for _, cross := range p.cross {
		cross.Mix(cross, cross, keep, 0)
	}
	p.seconds = memorySeconds
}

func (p *predictor) forget() {
	if p.seconds == 0 && !p.knows {
		return
	}
	p.covariance.Clear()
	for m := range p.mics {
		p.mics[m].Clear()
		p.first[m].Clear()
		p.cross[m].Clear()
	}
	p.seconds, p.step, p.turn, p.knows = 0, 0, false, false
	p.kept.Draft().knows = false
	p.kept.Post()
}
