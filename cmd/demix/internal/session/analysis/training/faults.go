package training

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A FaultKind is a reason to leave a stretch out.
type FaultKind uint8

// The kinds.
const (
	sound FaultKind = iota
	Pop
	Saturated // Or flat, as where a recorder pads or loses data.
	Upheaval  // Wild swings, as when the cap comes off.
)

// A mark is the fault of one row.
type mark struct {
	kind    FaultKind
	channel uint16
}

const (
	// A pop that is not sudden is one of few: twice the range that rareBlocks of the channel reach.
	// No other channel has more than aloneShare of its size. Blinks are neither.
	rareBlocks, aloneShare = 12, 0.25

	// fewFaults on one channel are not a source, if they are twice the size of any others.
	fewFaults = 3

	// minBlocks is how many it takes to know what is usual.
	minBlocks = 16

	// maxShare of the rows may be left out. What is more frequent is a source, for the fit to separate.
	maxShare = 1.0 / 3
)

// faultRules say what to look for. Lengths are in rows.
type faultRules struct {
	block         int
	size          float64 // A pop makes a block's range this many times the channel's usual one.
	sudden        float64 // The share of a pop's height that comes in one step.
	before, after int     // What goes with a pop: its tail, and what an earlier filter made of it.
	eeg           bool    // Slow pops and flat blocks count, and so do faults that are not outstanding.
}

// wildSamples finds what is too rare to be a source, in data of any kind.
func wildSamples(rows int) faultRules {
	return faultRules{block: 8, size: 15, sudden: 0.6, before: rows / 100, after: rows / 100}
}

func eegFaults(rate float64) faultRules {
	const popRise = 0.016 // Seconds. At its steepest, a quick blink would rise in 0.025.
	return faultRules{
		block: max(8, int(rate/4)), size: 6, sudden: min(max(1/(popRise*rate), 0.3), 0.8), before: int(rate / 4), after: int(rate), eeg: true,
	}
}

// A fault is in rows of X.
type fault struct {
	from, to int
	mark
	size float64
}

// A block sums up some rows of each channel, with the row before them.
type block struct {
	from, to        int       // Rows of X.
	first           int       // The first row of its span.
	low, high, jump []float64 // jump is the largest step.
}

func (b block) size(c int) float64 { return b.high[c] - b.low[c] }

func (s *Set) blocks(length int) (blocks []block) {
	channels, first := s.X.RawMatrix().Cols, 0
	for _, span := range s.spans {
		last := first + span.rows
		for from := first; from < last; from += length {
			all, before := make([]float64, 3*channels), s.X.RawRowView(max(first, from-1))
			low, high, jump := all[:channels], all[channels:][:channels], all[2*channels:][:channels]
			copy(low, before)
			copy(high, before)
			for r := from; r < min(from+length, last); r++ {
				row := s.X.RawRowView(r)[:channels]
				for c, v := range row {
					low[c], high[c], jump[c] = min(low[c], v), -min(-high[c], -v), -min(-jump[c], -math.Abs(v-before[c]))
				}
				before = row
			}
			blocks = append(blocks, block{from, min(from+length, last), first, low, high, jump})
		}
		first = last
	}
	return blocks
}

// quantiles returns, for each channel, the value of f that a share of the blocks stay under.
func quantiles(blocks []block, share float64, f func(b block, c int) float64) []float64 {
	const enough = 128
	out := make([]float64, len(blocks[0].low))
	var values []float64
	for c := range out {
		values = values[:0]
		for b := 0; b < len(blocks); b += max(1, len(blocks)/enough) {
			values = append(values, f(blocks[b], c))
		}
		slices.Sort(values)
		out[c] = values[int(share*float64(len(values)))]
	}
	return out
}

// findFaults returns a mark for each row, or nil if there is no fault.
func (s *Set) findFaults(rules faultRules) []mark {
	blocks := s.blocks(rules.block)
	if len(blocks) < minBlocks {
		return nil
	}
	usual := quantiles(blocks, 0.5, block.size)
	least := floats.ScaleTo(make([]float64, len(usual)), rules.size, usual)
	if !rules.eeg { // The edge of a square wave is large and sudden too, but stays among the other values.
		lows := quantiles(blocks, 0.05, func(b block, c int) float64 { return b.low[c] })
		for c, high := range quantiles(blocks, 0.95, func(b block, c int) float64 { return b.high[c] }) {
			least[c] = max(least[c], 2*(high-lows[c]))
		}
	}
	faults := make([][]fault, len(usual)) // In rows of X.
	for i, b := range blocks {
		for c, size := range usual {
			kind := sound
			switch {
			case size == 0:
			case b.size(c) == 0 && rules.eeg && b.to-b.from == rules.block:
				kind = Saturated
			case b.size(c) > least[c] && (isSudden(blocks, i, c, rules.sudden) || rules.eeg && isAlone(b, c, usual) && isRare(blocks, i, c)):
				kind = Pop
			}
			if kind != sound {
				faults[c] = extended(faults[c], fault{b.from, b.to, mark{kind, uint16(c)}, b.size(c)})
			}
		}
	}
	if rules.eeg {
		faults = slices.Concat(faults, [][]fault{s.upheavals(blocks)})
	}
	for c := range faults {
		if !rules.eeg || rules.rows(faults[c]) > int(maxShare*float64(s.X.RawMatrix().Rows)) {
			faults[c] = outstanding(faults[c])
		}
	}
	return s.marked(faults, rules)
}

// extended joins a fault to the last one if they touch.
func extended(faults []fault, next fault) []fault {
	if len(faults) == 0 || faults[len(faults)-1].to < next.from {
		return append(faults, next)
	}
	last := &faults[len(faults)-1]
	last.to, last.kind, last.size = next.to, max(last.kind, next.kind), max(last.size, next.size)
	return faults
}

// outstanding keeps those of a channel's faults that are few.
func outstanding(faults []fault) []fault {
	if len(faults) <= fewFaults {
		return faults
	}
	bySize := slices.SortedFunc(slices.Values(faults), func(a, b fault) int { return cmp.Compare(b.size, a.size) })
	return slices.DeleteFunc(faults, func(f fault) bool { return f.size <= 2*bySize[fewFaults].size })
}

// rows returns about how many rows go with one channel's faults.
func (rules faultRules) rows(faults []fault) (rows int) {
	end := 0
	for _, f := range faults {
		rows, end = rows+f.to+rules.after-max(end, f.from-rules.before), f.to+rules.after
	}
	return rows
}

func isSudden(blocks []block, i, c int, share float64) bool {
	low, high := blocks[i].low[c], blocks[i].high[c]
	for _, b := range blocks[max(0, i-1):min(i+2, len(blocks))] {
		if b.first == blocks[i].first {
			low, high = min(low, b.low[c]), max(high, b.high[c])
		}
	}
	return blocks[i].jump[c] >= share*(high-low)
}

func isAlone(b block, c int, usual []float64) bool {
	for other, size := range usual {
		if other != c && size > 0 && b.size(other)/size-1 > aloneShare*(b.size(c)/usual[c]-1) {
			return false
		}
	}
	return true
}

func isRare(blocks []block, i, c int) bool {
	alike := 0
	for b := 0; b < len(blocks) && alike <= rareBlocks; b++ {
		if 2*blocks[b].size(c) > blocks[i].size(c) {
			alike++
		}
	}
	return alike <= rareBlocks
}

// marked takes the channels' faults, from the channel with fewest rows of them on, while they stay within maxShare.
func (s *Set) marked(faults [][]fault, rules faultRules) []mark {
	faults = slices.DeleteFunc(faults, func(f []fault) bool { return len(f) == 0 })
	if len(faults) == 0 {
		return nil
	}
	slices.SortStableFunc(faults, func(a, b []fault) int { return rules.rows(a) - rules.rows(b) })
	marks := make([]mark, s.X.RawMatrix().Rows)
	spare := int(maxShare * float64(len(marks)))
	for _, channel := range faults {
		var added []int
		for _, f := range channel {
			for r := max(0, f.from-rules.before); r < min(len(marks), f.to+rules.after); r++ {
				if marks[r].kind == sound {
					marks[r], added = f.mark, append(added, r)
				} else if f.kind == Upheaval { // It explains the pops within it.
					marks[r] = f.mark
				}
			}
		}
		if len(added) <= spare {
			spare -= len(added)
			continue
		}
		for _, r := range added {
			marks[r] = mark{}
		}
	}
	return marks
}

// findClipping marks the runs of samples that stay at a channel's least or greatest value.
func (s *Set) findClipping() []mark {
	const minRun = 3
	rows, channels := s.X.Dims()
	low, high := slices.Clone(s.X.RawRowView(0)), slices.Clone(s.X.RawRowView(0))
	faults, run := make([][]fault, channels), make([]int, channels)
	for r := 1; r < rows; r++ {
		before := s.X.RawRowView(r - 1)
		for c, v := range s.X.RawRowView(r) {
			switch {
			case v > low[c] && v < high[c]:
			case v != before[c]:
				run[c] = 1
				if v < low[c] || v > high[c] { // Runs at the old extreme were not at the rail.
					passed := min(max(v, low[c]), high[c])
					low[c], high[c] = min(low[c], v), max(high[c], v)
					faults[c] = slices.DeleteFunc(faults[c], func(f fault) bool { return s.X.At(f.to-1, c) == passed })
				}
			default:
				run[c]++
				if run[c] >= minRun {
					faults[c] = extended(faults[c], fault{r + 1 - run[c], r + 1, mark{Saturated, uint16(c)}, 0})
				}
			}
		}
	}
	return s.marked(faults, faultRules{})
}
