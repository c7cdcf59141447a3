package health

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Lengths in cells of 1 ms. Any period of up to shortestLag has a multiple between the two lags.
const (
	cellsPerSecond          = 1000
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
// or a bad USB cable. No voice keeps its pitch and level for a whole second.
type buzzTest struct {
	cell     *framer.Framer
	energies *stft.History // [mic][cell]
	left     []float64     // [mic]: seconds for which it counts as buzzing.

	excess, sorted []float32
}

func newBuzzTest(rate, mics int) *buzzTest {
	return &buzzTest{
		cell: framer.New(mics, rate/cellsPerSecond), energies: stft.NewHistory(mics, buzzCells), left: make([]float64, mics),
		excess: make([]float32, buzzCells), sorted: make([]float32, buzzCells),
	}
}

func (t *buzzTest) hear(step audio.Block) {
	for done := 0; done < step.Frames(); {
		n := min(step.Frames()-done, t.cell.Room())
		if cell := t.cell.Borrow(step, done, n); cell != nil {
			t.energies.Grow(1)
			for m, x := range cell {
				t.energies.Last(m, 1)[0] = vec.Dot(x, x)
			}
		}
		done += n
	}
}

// buzzes judges a channel after a step of some seconds.
func (t *buzzTest) buzzes(m int, seconds float64) bool {
	if t.left[m] -= seconds; t.bursts(m) && t.periodic() {
		t.left[m] = buzzHold
	}
	return t.left[m] > 0
}

// bursts sets t.excess, and reports whether that is a fair part of the channel, with lulls in between.
func (t *buzzTest) bursts(m int) bool {
	own := t.energies.Last(m, buzzCells)
	copy(t.excess, own)
	for other := range t.left {
		if other != m {
			plane.Mix(t.sorted, own, t.energies.Last(other, buzzCells), 1, -2)
			plane.Min(t.excess, t.excess, t.sorted)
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
	copy(t.sorted, t.excess)
	slices.Sort(t.sorted)
	return plane.Sum(t.sorted[:buzzCells/2]) < mostLull*total
}

// periodic uses up t.excess.
func (t *buzzTest) periodic() bool {
	x := t.excess
	plane.Sqrt(x, x)
	plane.Affine(x, x, 1, -plane.Sum(x)/buzzCells)
	latest, correlations := x[longestLag:], t.sorted[:longestLag-shortestLag]
	for i := range correlations {
		earlier := x[i:][:len(latest)]
		correlations[i] = 2 * vec.Dot(latest, earlier) / (vec.Dot(latest, latest) + vec.Dot(earlier, earlier))
	}
	slices.Sort(correlations)
	return correlations[len(correlations)-1]-correlations[len(correlations)/2] > buzzContrast
}
