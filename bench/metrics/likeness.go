package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// sums holds the inner product of two signals in each cell.
type sums []float64

func products(a, b []float32, cell int) (s sums) {
	for from := 0; from < len(a); from += cell {
		s = append(s, float64(vec.Dot(a[from:min(from+cell, len(a))], b[from:])))
	}
	return s
}

func (s sums) total() float64 { return floats.Sum(s) }

// A likeness holds the products of one person's early and late sound with each other and with the
// signals that are scored.
type likeness struct {
	mics     []micProducts
	energies []sums // Of the signals.
}

type micProducts struct {
	early, mixed, late  sums
	withEarly, withLate []sums // For each signal.
}

func newLikeness(image, late, signals audio.Block, energies []sums, cell int) likeness {
	l := likeness{energies: energies}
	early := make([]float32, image.Frames())
	for m := range image {
		copy(early, image[m])
		vec.MulAdd(early, late[m], -1)
		p := micProducts{early: products(early, early, cell), mixed: products(early, late[m], cell), late: products(late[m], late[m], cell)}
		for _, signal := range signals {
			p.withEarly, p.withLate = append(p.withEarly, products(early, signal, cell)), append(p.withLate, products(late[m], signal, cell))
		}
		l.mics = append(l.mics, p)
	}
	return l
}

// sdr returns each signal's scale-invariant SDR over a range of cells, up to the 60 dB that float32 resolves.
func (l likeness) sdr(from, to int) []float64 {
	const lateSteps, resolution = 10, 1e-6
	ratios := make([]float64, len(l.energies))
	for i, energy := range l.energies {
		wanted := 0.0
		for _, p := range l.mics {
			early, mixed, late := p.early[from:to].total(), p.mixed[from:to].total(), p.late[from:to].total()
			withEarly, withLate := p.withEarly[i][from:to].total(), p.withLate[i][from:to].total()
			for step := range lateSteps + 1 {
				share := float64(step) / lateSteps
				if along, target := withEarly+share*withLate, early+2*share*mixed+share*share*late; along > 0 && target > 0 {
					wanted = max(wanted, along*along/target)
				}
			}
		}
		ratios[i] = max(NoTrack, decibels(wanted, max(energy[from:to].total()-wanted, resolution*wanted)))
	}
	return ratios
}

// lost counts the cells of clear speech in the turns, and those that the first signals together hold too weakly.
func (l likeness) lost(turns [][2]int, signals int) (lost, of float64) {
	loudest := func(cell int) (energy float64) {
		for _, p := range l.mics {
			energy = max(energy, p.early[cell])
		}
		return energy
	}
	var cells []int
	mean := 0.0
	for _, turn := range turns {
		for cell := turn[0]; cell < turn[1]; cell++ {
			cells, mean = append(cells, cell), mean+loudest(cell)
		}
	}
	mean /= float64(len(cells))
	for _, cell := range cells {
		if loudest(cell) <= clearShare*mean {
			continue
		}
		held := 0.0
		for i := range signals {
			amplitude := 0.0
			for _, p := range l.mics {
				if early := p.early[cell]; early > 0 {
					amplitude = max(amplitude, p.withEarly[i][cell]/math.Sqrt(early*loudest(cell)))
				}
			}
			held += amplitude
		}
		of++
		if held < heldShare {
			lost++
		}
	}
	return lost, of
}
