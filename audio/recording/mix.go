package recording

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// mostStretches bounds a productLog. On reaching it, neighbours merge.
	mostStretches = 128
	firstSpan     = 5 // Cells in a stretch, until then.

	// In most of its loud stretches, other channels explain all of a mix but closeFit of its power. In the
	// rest a fader may have moved. If they leave more than looseFit of any, it has sound of its own.
	closeFit, looseFit = 1e-3, 0.1
	loudShare          = 0.01 // Of the power of the channel's loudest stretch.
)

// A productLog holds the sums of the products of all channels, for each stretch of a file.
type productLog struct {
	channels     int
	stretches    [][]float64 // [stretch][i*channels+j], for j up to i.
	span, filled int         // Cells in a full stretch, and in the last one.
	sounding     []int
}

func newProductLog(channels int) *productLog {
	return &productLog{channels: channels, span: firstSpan, filled: firstSpan}
}

func (l *productLog) add(cell audio.Block) {
	if l.filled == l.span {
		if len(l.stretches) == mostStretches {
			for i := range mostStretches / 2 {
				l.stretches[i] = floats.AddTo(l.stretches[2*i], l.stretches[2*i], l.stretches[2*i+1])
			}
			l.stretches, l.span = l.stretches[:mostStretches/2], 2*l.span
		}
		l.stretches, l.filled = append(l.stretches, make([]float64, l.channels*l.channels)), 0
	}
	l.filled++
	sums := l.stretches[len(l.stretches)-1]
	l.sounding = l.sounding[:0]
	for i, x := range cell {
		if vec.Peak(x) > 0 {
			l.sounding = append(l.sounding, i)
			for _, j := range l.sounding {
				sums[i*l.channels+j] += float64(vec.Dot(x, cell[j]))
			}
		}
	}
}

// findMixes returns those of the channels that are only sums of the others. A channel that sounds alone
// is also a copy of the mix, so the one that is explained most often goes first, and of equals the last.
func (l *productLog) findMixes(channels []int) (mixes []int) {
	if len(channels) > mostInspected {
		return nil
	}
	for {
		best, most := -1, 1
		for i := range channels {
			if explained := l.explained(channels, i); explained >= most {
				best, most = i, explained
			}
		}
		if best < 0 {
			return mixes
		}
		mixes, channels = append(mixes, channels[best]), slices.Delete(slices.Clone(channels), best, best+1)
	}
}

// explained returns in how many stretches one of the channels is a sum of the others, or 0 if it is no mix.
func (l *productLog) explained(channels []int, target int) (closely int) {
	own, loudest := channels[target]*(l.channels+1), 0.0
	for _, sums := range l.stretches {
		loudest = max(loudest, sums[own])
	}
	loud, products := 0, make([]float64, len(channels)*len(channels))
	for _, sums := range l.stretches {
		if sums[own] <= loudShare*loudest {
			continue
		}
		for i, a := range channels {
			for j, b := range channels {
				products[i*len(channels)+j] = sums[max(a, b)*l.channels+min(a, b)]
			}
		}
		left := unexplained(products, len(channels), target) / sums[own]
		loud++
		if left > looseFit {
			return 0
		} else if left < closeFit {
			closely++
		}
	}
	if 2*closely <= loud {
		return 0
	}
	return closely
}

// unexplained returns the energy of the target that is left once other channels have been added, best
// first, for as long as adding helps. None is subtracted, or each microphone would be the mix less the
// rest. It uses up products, which is n by n.
func unexplained(products []float64, n, target int) float64 {
	const rounding = 1e-5 // Of a channel's energy: what is left of one that earlier ones make up.
	energies := make([]float64, n)
	for i := range n {
		energies[i] = products[i*n+i]
	}
	for {
		best, gain := -1, rounding*energies[target]
		for i := range n {
			shared, left := products[target*n+i], products[i*n+i]
			if i != target && shared > 0 && left > rounding*energies[i] && shared*shared/left > gain {
				best, gain = i, shared*shared/left
			}
		}
		if best < 0 {
			return products[target*n+target]
		}
		pivot := slices.Clone(products[best*n:][:n])
		for i := range n {
			floats.AddScaled(products[i*n:][:n], -pivot[i]/pivot[best], pivot)
		}
	}
}
