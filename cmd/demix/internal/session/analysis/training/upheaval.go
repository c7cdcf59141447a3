package training

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// When the cap comes off, or is pulled, electrodes swing far, both ways, and each on its own. Blinks also
// make many electrodes swing, but one way and as one source. Sizes are ranges within a window, as
// multiples of the channel's usual one.
const (
	windowBlocks = 4

	// A stretch is judged as a whole, for as long as some channel is over restlessSize.
	restlessSize = 2.5

	// wildSize is more than a blink leaves unexplained, and hugeSize more than it puts on most channels.
	wildSize, hugeSize = 4, 40

	// A stretch of longWindows swings both ways if one way is otherWay of the other.
	longWindows, otherWay = 3, 0.4
)

// upheavals returns the stretches that are like that.
func (s *Set) upheavals(blocks []block) (faults []fault) {
	var windows []block
	for i, b := range blocks {
		if last := len(windows) - 1; i%windowBlocks != 0 && windows[last].first == b.first {
			windows[last].join(b)
		} else {
			windows = append(windows, b.clone())
		}
	}
	usual := quantiles(windows, 0.5, block.size)
	for from := 0; from < len(windows); from++ {
		to := from
		for to < len(windows) && windows[to].first == windows[from].first && slices.Max(windows[to].sizes(usual)) > restlessSize {
			to++
		}
		if to == from {
			continue
		}
		calm := windows[max(0, from-1)]
		if from == 0 || calm.first != windows[from].first {
			calm = windows[min(to, len(windows)-1)]
		}
		if f, wild := s.judge(windows[from:to], calm, usual); wild {
			faults = extended(faults, f)
		}
		from = to - 1
	}
	return faults
}

// judge takes a restless stretch, and a calm window beside it.
func (s *Set) judge(stretch []block, calm block, usual []float64) (whole fault, wild bool) {
	all := stretch[0].clone()
	whole = fault{from: all.from, to: stretch[len(stretch)-1].to}
	for _, w := range stretch {
		all.join(w)
		sizes := w.sizes(usual)
		c := floats.MaxIdx(sizes)
		if sizes[c] > whole.size {
			whole.mark, whole.size = mark{Upheaval, uint16(c)}, sizes[c]
		}
		wild = wild || s.unexplained(w, c, sizes, usual) || series.Median(sizes) > hugeSize
	}
	return whole, wild || len(stretch) >= longWindows && whole.size > wildSize && all.swingsBothWays(int(whole.channel), calm)
}

func (b block) clone() block {
	return block{from: b.from, to: b.to, first: b.first, low: slices.Clone(b.low), high: slices.Clone(b.high)}
}

func (b block) sizes(usual []float64) []float64 {
	sizes := make([]float64, len(usual))
	for c, size := range usual {
		if size > 0 {
			sizes[c] = b.size(c) / size
		}
	}
	return sizes
}

func (b block) swingsBothWays(c int, calm block) bool {
	up, down := b.high[c]-calm.high[c], calm.low[c]-b.low[c]
	return min(up, down) > otherWay*max(up, down)
}

func (b *block) join(next block) {
	b.to = next.to
	for c := range b.low {
		b.low[c], b.high[c] = min(b.low[c], next.low[c]), max(b.high[c], next.high[c])
	}
}

// unexplained reports whether a channel is still too large once the largest is regressed out of it.
func (s *Set) unexplained(w block, largest int, sizes, usual []float64) bool {
	centred := func(c int) []float64 {
		y := mat.Col(nil, c, table.Rows(s.X, w.from, w.to))
		floats.AddConst(-floats.Sum(y)/float64(len(y)), y)
		return y
	}
	if sizes[largest] <= wildSize {
		return false
	}
	source := centred(largest)
	for c, size := range sizes {
		if c == largest || size <= wildSize {
			continue
		}
		y := centred(c)
		floats.AddScaled(y, -floats.Dot(y, source)/floats.Dot(source, source), source)
		if floats.Max(y)-floats.Min(y) > wildSize*usual[c] {
			return true
		}
	}
	return false
}
