package iva

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A misfit says how well the model explains one or more frames. Its powers are summed over tiles, with
// the loud ones turned down.
type misfit struct {
	unexplained, whole float64
	leaked             float64 // The part of unexplained that lies between the rows.
	typical            float64 // The whole power of the memory's average frame.
	rows               [maxRows]float64
}

func (f *misfit) add(other misfit) {
	f.unexplained += other.unexplained
	f.whole += other.whole
	f.leaked += other.leaked
	for k, p := range other.rows {
		f.rows[k] += p
	}
}

func (f *misfit) share() float64 { return min(1, max(0, f.unexplained)/(f.whole+silence)) }

// unrest is like share, but means the same for any number of microphones. What spare ones hear outside
// the rows is mostly late echoes, which a still room has too, so that counts less.
func (f *misfit) unrest() float64 {
	const outsideWeight = 0.1
	return (f.leaked + outsideWeight*(f.unexplained-f.leaked)) / (f.whole + silence)
}

// A cusum is a change detector (Page, 1954). It notices when the model stops explaining the newest
// frames: when someone arrives or moves.
//
// What is unexplained is the power outside the rows, and the power that one row's output predicts of
// another's, going by the frames just before. A cumulative sum of how far that exceeds the usual raises
// the alarm and dates the change.
type cusum struct {
	usual, usualWeight float64 // Leaky sums over frames.
	evidence           float64
	onset              int64 // Where the evidence began.
	sinceOnset         misfit
	sinceUpdate        misfit

	tiles           []int
	past            []complex64 // [tile][row][row]: the outputs' recent covariance.
	y, outer, heard binwise.Matrix
}

// restart is for when the rows or the frames have changed.
func (c *cusum) restart(m *model) {
	c.tiles = m.spectra.speechTiles(c.tiles, judgedTiles)
	c.past = make([]complex64, len(c.tiles)*m.rows*m.rows)
	c.y, c.outer, c.heard = binwise.NewMatrix(m.rows, 1), binwise.NewMatrix(m.rows, m.rows), binwise.NewMatrix(m.w.Cols, 1)
}

// rehearse learns the usual misfit afresh, from the newest frames in memory.
func (c *cusum) rehearse(m *model) {
	*c = cusum{}
	c.restart(m)
	slots := m.spectra.inOrder()
	for _, slot := range slots[max(0, len(slots)-int(usualSeconds/2/m.spectra.hopSeconds())):] {
		c.observe(m, slot, false, false)
	}
}

// misfitOfMemory returns the unrest of all its frames together.
func misfitOfMemory(m *model) float64 {
	var c cusum
	var all misfit
	c.restart(m)
	for _, slot := range m.spectra.inOrder() {
		all.add(c.measure(m, slot))
	}
	return all.unrest()
}

func (c *cusum) alarmed() bool { return c.evidence > alarmEvidence }

func (c *cusum) suspicious() bool { return c.evidence > alarmEvidence/3 }

func (c *cusum) misfitSinceOnset() float64 { return c.sinceOnset.share() }

// tolerance is the misfit of audio that the model explains about as well as it does the newest.
func (c *cusum) tolerance() float64 { return c.threshold() / 2 }

func (c *cusum) threshold() float64 {
	return max(leastMisfit, misfitJump*c.usualMisfit())
}

// usualMisfit is 1 until there is any sound to go by.
func (c *cusum) usualMisfit() float64 { return (c.usual + 1e-9) / (c.usualWeight + 1e-9) }

// loudRows returns the rows that have carried most of the sound since the onset.
func (c *cusum) loudRows() (rows set) {
	for k, p := range c.sinceOnset.rows {
		if p > slices.Max(c.sinceOnset.rows[:])/4 {
			rows |= 1 << k
		}
	}
	return rows
}

// observe weighs one new frame. It gathers evidence only if armed. If nobody has talked yet, the model
// fits noise, which it never explained, so any sound 10 dB above that counts too. It returns the frame's
// misfit, and the seconds of sound that it stands for.
func (c *cusum) observe(m *model, slot int, armed, nobody bool) (frame misfit, seconds float64) {
	const mostFall, mostRise = 0.4, 1.5 // So that no single frame decides.
	frame = c.measure(m, slot)
	seconds = m.spectra.hopSeconds() * min(1, 2*frame.whole/frame.typical) // Pauses say nothing.
	if c.evidence == 0 {
		c.onset, c.sinceOnset = m.spectra.frames[slot].end-int64(m.spectra.size/2), misfit{}
	}
	c.sinceOnset.add(frame)
	c.sinceUpdate.add(frame)
	excess := frame.share() / c.threshold()
	if nobody {
		excess = max(excess, frame.whole/(10*frame.typical))
	}
	if armed && c.usualWeight > leastUsualSeconds {
		rise := seconds * min(max(math.Log(excess), -mostFall), mostRise)
		c.evidence = max(0, c.evidence+min(rise, 0.4*alarmEvidence))
	}
	if c.evidence < alarmEvidence/4 {
		keep := math.Exp(-seconds / usualSeconds)
		c.usual, c.usualWeight = keep*c.usual+seconds*frame.share(), keep*c.usualWeight+seconds
	}
	return frame, seconds
}

// measure returns the misfit of a frame. It expects frames in order of time.
func (c *cusum) measure(m *model, slot int) (f misfit) {
	keep := float32(math.Exp(-m.spectra.hopSeconds() / leakSeconds))
	for i, tile := range c.tiles {
		x := m.spectra.x.Tile(tile).Row(slot).Shaped(m.w.Cols, 1)
		binwise.Mul(c.y, m.w.Tile(tile).Slice(0, m.rows), x)
		binwise.MulH(c.outer, c.y, c.y)
		leaked := c.leak(c.past[i*m.rows*m.rows:], keep)
		unexplained := leaked
		if m.rows < m.spectra.mics.len() {
			binwise.Mul(c.heard, m.solver.negatedAdjoint(m.b.Tile(tile).Slice(0, m.rows)), c.y)
			vec.MulAdd(c.heard.Data, x.Data, 1)
			unexplained += vec.Dot(c.heard.Data, c.heard.Data)
		}
		typical := math.Sqrt(float64(trace(m.c.Tile(tile))) + silence)
		f.unexplained += float64(unexplained) / typical
		f.leaked += float64(leaked) / typical
		f.whole += float64(vec.Dot(x.Data, x.Data)) / typical
		f.typical += typical
		for k := range m.rows {
			f.rows[k] += float64(real(c.outer.At(k, k).Sum())) / typical
		}
	}
	return f
}

// leak returns how much of one tile's power the stronger of each two rows predicts of the weaker, and
// adds the frame to their past. Predicting, unlike fitting, finds nothing by chance.
func (c *cusum) leak(past []complex64, keep float32) (leaked float32) {
	rows := c.outer.Rows
	for k := rows - 1; k >= 0; k-- { // Downwards, so that each power is read before it changes.
		for j := range k + 1 {
			now, was := c.outer.At(k, j).Sum(), past[k*rows+j]
			if j < k {
				stronger := max(real(past[j*rows+j]), real(past[k*rows+k])) + silence
				leaked += real(now)*(real(was)/stronger) + imag(now)*(imag(was)/stronger)
			}
			past[k*rows+j] = complex(keep*real(was), keep*imag(was)) + now
		}
	}
	return leaked
}
