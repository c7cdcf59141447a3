package convolve

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A stage applies one cut of each response. A spectrum is 2*block floats: all the real parts, then
// all the imaginary ones.
type stage struct {
	cut
	fft        *fft.Real
	heard      []float32 // Cells. Each strip is a ring that runs from new to old.
	newest     int       // The partition at which the rings start.
	inputs     int
	sums, wave []float32 // mostShared spectra, and room for one.
}

func newStage(c cut, inputs int) *stage {
	size := 2 * c.block
	return &stage{
		cut:    c,
		fft:    fft.New(size),
		heard:  make([]float32, c.partitions*inputs*size),
		inputs: inputs,
		sums:   make([]float32, mostShared*size),
		wave:   make([]float32, size),
	}
}

// hear transforms the two blocks of history before end. All outputs and filters share the result.
func (s *stage) hear(history audio.Block, end int) {
	s.newest = (s.newest + s.partitions - 1) % s.partitions
	for m, samples := range history {
		s.fft.Forward(s.wave[:s.block], s.wave[s.block:], samples[end-2*s.block:end])
		scatter(s.heard, s.newest*s.inputs+m, s.wave)
	}
}

// render works out the stage's share of v's next block. The first stage overwrites; the rest add.
func (s *stage) render(v voice, index, at int) {
	if index == 0 {
		for _, ahead := range v.ahead {
			clear(ahead[at : at+s.block])
		}
	}
	filters := v.filter.spectra[index]
	for first := 0; first < len(filters); {
		end := first + sharing(filters[first:])
		if len(filters[first]) > 0 {
			s.apply(v.ahead[first:end], at, filters[first:end])
		}
		first = end
	}
}

// apply adds a block to each of some outputs that share the inputs.
func (s *stage) apply(ahead audio.Block, at int, filters [][]float32) {
	size := 2 * s.block
	sumProducts(s.sums[:len(filters)*size], filters, s.heard, s.newest*s.inputs)
	for k, samples := range ahead {
		sum := s.sums[k*size:][:size]
		s.fft.Inverse(s.wave, sum[:s.block], sum[s.block:])
		vec.MulAdd(samples[at:at+s.block], s.wave[s.block:], 1)
	}
}

// sharing returns how many of the first filters can be applied together.
func sharing(filters [][]float32) int {
	n := 1
	for n < min(mostShared, len(filters)) && len(filters[n]) == len(filters[0]) {
		n++
	}
	return n
}
