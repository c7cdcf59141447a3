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
	matureSeconds = 8

	// A frame counts as having at least this share of the power of those before. One that is cut off would
	// otherwise outweigh all others.
	leastFall = 1e-3

	diagonalLoad = 3e-6 // Of the trace. A thirtieth of this is lost in rounding.
)

// A frame is a complex number for each microphone.
type frame struct {
	plane.Set
	power []float32 // Of them all.
}

// gains holds, for each microphone, a complex number for each microphone of each frame that predicts it.
type gains struct {
	mics  []plane.Set
	knows bool // They are more than zeros.
}

// A predictor finds the gains by least squares, with each cell weighted by the inverse of its power.
type predictor struct {
	matrix plane.Compact // The gains, with a row for each microphone.
	knows  bool          // As in gains.
	first  []plane.Set   // What a young fit falls back on: zeros, or the gains of a room that was saved.
	taps   int           // Frames.

	// A vector is those frames, and then the one that they predict. The sums are too large for a near cache, so
	// vectors are added a batch at a time.
	sums       plane.Hermitian // Of their weighted outer products.
	batch      plane.Set
	batched    int
	seconds    float64 // Of sound in those sums,
	hopSeconds float64 // and in each frame.

	turn bool // It flips with each frame.

	inverse plane.Cholesky
	step    int // Of solve.
	kept    *conduit.Mailbox[gains]

	planes              [][]float32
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
		matrix: plane.NewCompact(mics+mics%2, taps*mics, bins), planes: make([][]float32, 0, 2*taps*mics), first: sets(), taps: taps, hopSeconds: hopSeconds, kept: conduit.NewMailbox(newGains),
		batch: plane.NewSet(2*plane.Batch*(taps+1)*mics, bins), sums: plane.NewHermitian((taps+1)*mics, bins), inverse: plane.NewCholesky(taps*mics, bins),
		ones: plane.New(bins), weight: plane.New(bins), scale: plane.New(bins),
	}
	plane.Fill(p.ones, 1)
	return p
}

// predict sets dst to the echo of some frames, the newest first. It has an even number of microphones.
func (p *predictor) predict(dst plane.Set, frames []frame) {
	p.planes = p.planes[:0]
	for _, past := range frames[:p.taps] {
		for i := range 2 * len(p.first) {
			p.planes = append(p.planes, past.At(i))
		}
	}
	p.matrix.Times(dst, p.planes)
}

// learn takes a frame, and those that should have predicted it.
func (p *predictor) learn(x frame, frames []frame) {
	p.seconds, p.turn = p.seconds+p.hopSeconds, !p.turn
	share := float32(1)
	if p.seconds > matureSeconds {
		if p.turn {
			return
		}
		share = 2
	}
	plane.AtLeast(p.weight, x.power, floor.Silence)
	for _, past := range frames[:p.taps] {
		vec.MulAdd(p.weight, past.power, leastFall/float32(p.taps))
	}
	plane.Fill(p.scale, share)
	plane.Div(p.weight, p.scale, p.weight)
	plane.Sqrt(p.weight, p.weight)
	at := p.batched
	stack := func(f frame) {
		for m := range p.first {
			p.batch.Numbers(at, at+1).SetScaled(f.Numbers(m, m+1), p.weight)
			at += plane.Batch
		}
	}
	for _, past := range frames[:p.taps] {
		stack(past)
	}
	stack(x)
	if p.batched = (p.batched + 1) % plane.Batch; p.batched == 0 {
		p.sums.AddOuters(p.batch)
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
	case m < len(p.first):
		p.fit(m)
	case m == len(p.first):
		p.kept.Draft().knows = true
		p.kept.Post()
		p.fade()
	}
	steps := max(len(p.first)+2, int(solveSeconds/p.hopSeconds))
	if p.seconds > matureSeconds {
		steps *= 2
	}
	p.step = (p.step + 1) % steps
}

// factor also notes the correlations of each microphone with its past, since they must be of the same frames.
func (p *predictor) factor() {
	past := p.inverse.Matrix()
	past.CopyCorner(p.sums)
	past.Trace(p.scale)
	plane.AtLeast(p.scale, p.scale, floor.Silence)
	plane.Div(p.scale, p.ones, p.scale)
	past.SetScaled(past, p.scale)
	plane.Fill(p.weight, diagonalLoad)
	past.Load(p.weight)
	p.inverse.Factor(past)
	for m, draft := range p.kept.Draft().mics {
		for j := range past.Order {
			p.sums.Get(draft.Numbers(j, j+1), past.Order+m, j)
		}
		draft.SetScaled(draft, p.scale)
		draft.Conjugate()
	}
}

func (p *predictor) fit(mic int) {
	trust, draft := float32((p.seconds-leastSeconds)/(p.seconds+youthSeconds)), p.kept.Draft().mics[mic]
	p.inverse.Solve(draft, draft)
	draft.Conjugate()
	draft.Mix(draft, p.first[mic], trust, 1-trust)
	p.matrix.SetRow(mic, draft)
	p.knows = true
}

func (p *predictor) fade() {
	if p.seconds <= memorySeconds {
		return
	}
	keep := float32(memorySeconds / p.seconds)
	p.sums.Mix(p.sums, p.sums, keep, 0)
	p.seconds = memorySeconds
}

func (p *predictor) forget() {
	if p.seconds == 0 && !p.knows {
		return
	}
	p.sums.Clear()
	p.matrix.Clear()
	for m := range p.first {
		p.first[m].Clear()
	}
	p.seconds, p.step, p.batched, p.turn, p.knows = 0, 0, 0, false, false
	p.kept.Draft().knows = false
	p.kept.Post()
}
