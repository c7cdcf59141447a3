package levels

import (
	"math"
	"math/rand/v2"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A Learner trains a new Network with Adam (Kingma and Ba, 2015). The network sees what it made of earlier frames,
// so it learns while the engine runs on it.
type Learner struct {
	Network *Network

	slope, mean, square *Network // The gradient, and its moments.
	steps               int
	usual               float64 // The gradient's recent length.

	cell, gist, back []float32 // Scratch for gradients.
}

// NewLearner starts with a network that changes no level.
func NewLearner(rng *rand.Rand) *Learner {
	n := newNetwork()
	draw := func(dst []float32, inputs int) {
		for i := range dst {
			dst[i] = float32(rng.NormFloat64() / math.Sqrt(float64(inputs)))
		}
	}
	for i := range n.reader.Len() {
		draw(n.reader.At(i), contextSize)
	}
	toHidden, hiddenBias, _, _ := split(n.writer.At(gistSize))
	draw(toHidden, featureSize)
	draw(hiddenBias, featureSize)
	return &Learner{Network: n, slope: newNetwork(), mean: newNetwork(), square: newNetwork(), cell: plane.New(cellSize), gist: plane.New(gistSize)}
}

// Watch makes an Estimator use the network, and keep what Blame needs.
func (l *Learner) Watch(e *Estimator) {
	e.network = l.Network
	for range e.slow.Len() {
		e.kept = append(e.kept, newPass(len(e.scratch)))
	}
}

// Correction returns the bits by which a source's latest estimate is over the first guess, in each bin.
func (*Learner) Correction(e *Estimator, source int) []float32 { return e.kept[source].out.At(0) }

// Blame takes the slope of a loss with respect to the logarithm of a source's latest estimate, in each bin.
func (l *Learner) Blame(e *Estimator, source int, slope []float32) {
	p := e.kept[source]
	if len(l.back) != len(slope) {
		l.back = plane.New(len(slope))
	}
	_, _, toOut, _ := split(p.cell.At(0))
	byToHidden, byHiddenBias, byToOut, byOutBias := split(l.cell)
	byOutBias[0] = plane.Sum(slope)
	for h := range hiddenSize {
		byToOut[h] = vec.Dot(slope, p.hidden.At(h))
		vec.Scale(l.back, p.hidden.At(h), 1e9)
		plane.Clamp(l.back, l.back, 0, 1) // 1 where the unit is on.
		vec.Mul(l.back, l.back, slope)
		byHiddenBias[h] = toOut[h] * plane.Sum(l.back)
		for i := range featureSize {
			byToHidden[plane.LayerIndex(i, h, featureSize, hiddenSize)] = toOut[h] * vec.Dot(l.back, p.features.At(i))
		}
	}
	clear(l.gist)
	for i, value := range p.gist {
		if value == 0 {
			continue
		}
		vec.MulAdd(l.slope.writer.At(i), l.cell, value)
		if i < gistSize {
			l.gist[i] = vec.Dot(l.Network.writer.At(i), l.cell)
		}
	}
	for i, value := range p.context {
		vec.MulAdd(l.slope.reader.At(i), l.gist, value)
	}
}

// Step uses up the blame so far. It moves each weight by up to about some rate.
func (l *Learner) Step(rate float64) {
	const (
		keepMean, keepSquare = 0.9, 0.999
		writerPace           = 0.02 // Many of the writer's rows add up.
		decay                = 0.01 // It takes out the random weights of whatever the lessons never show.
	)
	l.steps++
	rate *= math.Sqrt(1-math.Pow(keepSquare, float64(l.steps))) / (1 - math.Pow(keepMean, float64(l.steps)))
	slopes, means, squares := l.slope.rows(), l.mean.rows(), l.square.rows()
	clipped := l.clip(slopes)
	for r, row := range l.Network.rows() {
		slope, mean, square, pace := slopes[r], means[r], squares[r], rate
		if r < contextSize {
			vec.Scale(row, row, float32(1-decay*rate))
		} else if r > contextSize && r < len(slopes)-1 {
			pace *= writerPace
		}
		vec.Scale(slope, slope, clipped)
		plane.Mix(mean, mean, slope, keepMean, 1-keepMean)
		vec.Mul(slope, slope, slope)
		plane.Mix(square, square, slope, keepSquare, 1-keepSquare)
		plane.Sqrt(slope, square)
		plane.AtLeast(slope, slope, 1e-12)
		plane.Div(slope, mean, slope)
		vec.MulAdd(row, slope, float32(-pace))
		clear(slope)
	}
}

// clip returns the gain that keeps a gradient within a few times the usual length. A tighter limit would overlook
// the rare frames that hold most of the error.
func (l *Learner) clip(slopes [][]float32) float32 {
	const most, memory = 4, 100 // The latter is in steps.
	var squares float64
	for _, slope := range slopes {
		squares += float64(vec.Dot(slope, slope))
	}
	length := math.Sqrt(squares)
	if l.usual == 0 {
		l.usual = length
		return 1
	}
	gain := min(1, most*l.usual/length)
	l.usual += (gain*length - l.usual) / memory
	return float32(gain)
}
