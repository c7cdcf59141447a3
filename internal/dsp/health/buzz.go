package health

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Lengths in cells of 0.5 ms. Any period of up to shortestLag has a multiple between the two lags. Slower
// bursts may be a drum, and are kept.
const (
	cellsPerSecond          = 2000
	buzzCells               = 1024
	shortestLag, longestLag = 128, 256
)

const (
	// Shares of the energy that a channel has beyond twice that of any other.
	leastBuzz = 0.03 // The least that it is of the channel's own.
	mostLull  = 0.03 // The most that lies in the quieter half of the cells. Tones have over 0.1.

	// Bursts are periodic if they correlate this much better at some lag than at the median one.
	buzzContrast = 0.65

	// No eighth of the cells has more than this many times its share of the bursts, or as much less.
	buzzSwell = 2.5

	buzzHold = 2 // Seconds that the verdict outlasts the evidence, which speech can hide.
)

// buzzTest finds channels with short, regular bursts that no other channel has, as from a phone's radio
// or a bad USB cable. No voice keeps its pitch and level for half a second.
type buzzTest struct {
	cell     *framer.Framer
	energies *stft.History // [mic][cell]
	left     []float64     // [mic]: seconds for which it counts as buzzing.

	excess, amplitude, scratch []float32
}

func newBuzzTest(rate, mics int) *buzzTest {
	return &buzzTest{
		cell: framer.New(mics, rate/cellsPerSecond), energies: stft.NewHistory(mics, buzzCells), left: make([]float64, mics),
		excess: make([]float32, buzzCells), amplitude: make([]float32, buzzCells), scratch: make([]float32, buzzCells),
	}
}

func (t *buzzTest) hear(step audio.Block) {
	size := t.cell.Block.Frames()
	for done := 0; done < step.Frames(); {
		n := min(step.Frames()-done, t.cell.Room())
		if n == size { // Whole cells need no gathering.
			n = min((step.Frames()-done)/size, buzzCells) * size
			t.measure(step, done, n/size)
		} else if t.cell.Add(step, done, n) {
			t.measure(t.cell.Block, 0, 1)
		}
		done += n
	}
}

func (t *buzzTest) measure(b audio.Block, from, cells int) {
	t.energies.Grow(cells)
	for m, x := range b {
		vec.Energies(t.energies.Last(m, cells), x[from:], t.cell.Block.Frames())
	}
}

// buzzes judges a channel after a step of some seconds.
func (t *buzzTest) buzzes(m int, seconds float64) bool {
	t.left[m] -= seconds
	if t.bursts(m) && t.periodic(m) && t.lulls() {
		t.left[m] = buzzHold
	}
	return t.left[m] > 0
}

// bursts sets t.excess, and reports whether that is a fair part of the channel, and even.
func (t *buzzTest) bursts(m int) bool {
	own := t.energies.Last(m, buzzCells)
	copy(t.excess, own)
	for other := range t.left {
		if other != m {
			plane.Mix(t.scratch, own, t.energies.Last(other, buzzCells), 1, -2)
			plane.Min(t.excess, t.excess, t.scratch)
		}
	}
	plane.AtLeast(t.excess, t.excess, 0)
	total := plane.Sum(t.excess)
	if total <= leastBuzz*plane.Sum(own) {
		return false
	}
	// The pulses of a low voice are regular too, but they swell and fade with each syllable.
	for part := range slices.Chunk(t.excess, shortestLag) {
		if share := plane.Sum(part) / total * buzzCells / shortestLag; share < 1/buzzSwell || share > buzzSwell {
			return false
		}
	}
	return true
}

// lulls reports whether t.excess has them between its bursts. Its sorting costs most, so it is asked last.
func (t *buzzTest) lulls() bool {
	slices.Sort(t.excess)
	return plane.Sum(t.excess[:buzzCells/2]) < mostLull*plane.Sum(t.excess)
}

// periodic reports whether t.excess repeats, at a lag at which no channel but m does. A low note pulses
// too, but on every microphone.
func (t *buzzTest) periodic(m int) bool {
	correlations := t.correlate(t.excess)
	best := vec.Highest(correlations, 1)
	lag := slices.Index(correlations, best)
	if lag < 0 || !standsOut(correlations, lag, buzzContrast) {
		return false
	}
	for other := range t.left {
		if other != m && standsOut(t.correlate(t.energies.Last(other, buzzCells)), lag, buzzContrast/3) {
			return false
		}
	}
	return true
}

// standsOut reports whether the correlation at a lag is more than some contrast over the median one.
func standsOut(correlations []float32, lag int, contrast float32) bool {
	under := 0
	for _, c := range correlations {
		if correlations[lag]-c > contrast {
			under++
		}
	}
	return under > len(correlations)/2
}

// correlate returns how well the amplitude of some cells correlates at each lag.
func (t *buzzTest) correlate(energies []float32) []float32 {
	const lags = longestLag - shortestLag
	x := t.amplitude
	plane.Sqrt(x, energies)
	plane.Affine(x, x, 1, -plane.Sum(x)/buzzCells)
	latest, correlations := x[longestLag:], t.scratch[:lags]
	clear(correlations)
	copy(t.scratch[lags:], latest)
	slices.Reverse(t.scratch[lags:][:len(latest)])
	vec.FIR(correlations, x, t.scratch[lags:][:len(latest)])
	both := float64(vec.Dot(latest, latest)) + float64(vec.Dot(x[:len(latest)], x))
	for i := range correlations {
		correlations[i] *= float32(2 / (both + floor.Silence))
		leaving, entering := float64(x[i]), float64(x[i+len(latest)])
		both += entering*entering - leaving*leaving
	}
	return correlations
}
