package metrics

import (
	"runtime"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/framer"
)

// A pair holds the indices of two signals.
type pair struct{ a, b int }

// A correlator sums a[n]·b[n+lag] for pairs of signals, at lags from 0 up to lags. It works block by
// block, so its memory does not grow with the signals.
// It keeps to float64, since a score of 60 dB is a difference of one part in a million.
type correlator struct {
	pairs   []pair
	lags    int
	block   int            // Frames.
	batch   *framer.Framer // Whole blocks, enough to be worth sharing between cores.
	signals []blockSpectra
	sums    [][]complex128 // [pair][bin]
}

// batchFrames is the least that a batch holds.
const batchFrames = 1 << 13

// blockSpectra holds one signal's spectra over a batch, after the last block of the batch before.
type blockSpectra struct {
	transform *fourier.FFT
	padded    []float64
	alone     [][]complex128 // Of each block and then silence.
	joined    [][]complex128 // Of each block but the last, and then the next.
}

func newCorrelator(signals int, pairs []pair, lags int) *correlator {
	block := 2
	for block < lags {
		block *= 2
	}
	blocks := max(1, batchFrames/block)
	c := &correlator{pairs: pairs, lags: lags, block: block, batch: framer.New(signals, blocks*block), sums: newSpectra(len(pairs), block+1)}
	for range signals {
		c.signals = append(c.signals, blockSpectra{
			fourier.NewFFT(2 * block), make([]float64, 2*block), newSpectra(blocks+1, block+1), newSpectra(blocks, block+1),
		})
	}
	return c
}

func (c *correlator) add(signals audio.Block) {
	for done := 0; done < signals.Frames(); {
		n := min(signals.Frames()-done, c.batch.Room())
		if c.batch.Add(signals, done, n) {
			c.addBatch()
		}
		done += n
	}
}

func (c *correlator) addBatch() {
	onAllCores(len(c.signals), func(s int) { c.signals[s].advance(c.batch.Block[s]) })
	onAllCores(len(c.pairs), func(p int) {
		sum, a, b := c.sums[p], c.signals[c.pairs[p].a], c.signals[c.pairs[p].b]
		for i, joined := range b.joined {
			alone, joined := a.alone[i][:len(sum)], joined[:len(sum)]
			for k, x := range alone {
				y := joined[k]
				sum[k] += complex(real(x)*real(y)+imag(x)*imag(y), real(x)*imag(y)-imag(x)*real(y))
			}
		}
	})
}

func (s *blockSpectra) advance(batch []float32) {
	blocks, block := len(s.joined), len(s.padded)/2
	s.alone[0], s.alone[blocks] = s.alone[blocks], s.alone[0]
	for i, joined := range s.joined {
		for t, x := range batch[i*block:][:block] {
			s.padded[t] = float64(x)
		}
		this, next := s.alone[i], s.transform.Coefficients(s.alone[i+1], s.padded)
		for k := 0; k < block; k += 2 { // A delay of half the transform negates the odd bins.
			joined[k], joined[k+1] = this[k]+next[k], this[k+1]-next[k+1]
		}
		joined[block] = this[block] + next[block]
	}
}

// finish returns the sums. The correlator is of no use afterwards.
func (c *correlator) finish() map[pair][]float64 {
	c.add(audio.NewBlock(len(c.signals), c.block)) // The last block waits for the next.
	c.add(audio.NewBlock(len(c.signals), c.batch.Room()))
	correlations := make(map[pair][]float64, len(c.pairs))
	for p, pair := range c.pairs {
		sums := c.signals[0].transform.Sequence(nil, c.sums[p])[:c.lags]
		for lag := range sums {
			sums[lag] /= float64(2 * c.block)
		}
		correlations[pair] = sums
	}
	return correlations
}

// onAllCores calls work with each number from 0 up to n.
func onAllCores(n int, work func(int)) {
	var workers sync.WaitGroup
	cores := min(n, runtime.GOMAXPROCS(0))
	for first := range cores {
		workers.Go(func() {
			for i := first; i < n; i += cores {
				work(i)
			}
		})
	}
	workers.Wait()
}

func newSpectra(count, bins int) [][]complex128 {
	spectra := make([][]complex128, count)
	for i := range spectra {
		spectra[i] = make([]complex128, bins)
	}
	return spectra
}
