package convolve

import (
	"sync/atomic"

	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// negligible is the size, -240 dB, under which a run of taps is left out. Smaller taps would only
// make denormal products, which are slow.
const negligible = 1e-12

// A Filter holds responses in the form that its Convolver needs. Any one goroutine may set it
// while the Convolver is not using it.
type Filter struct {
	layout
	*store
	retired *atomic.Pointer[store] // The Convolver's.
	ffts    []*fft.Real            // One per stage.

	padded, spectrum []float32
}

// A store is a Filter's memory. However many filters go round, they pass on the stores that have been
// written, so that the system never has to provide more than three.
type store struct {
	// These are as long as their taps need, and have room for the longest.
	heads   [][][]float32 // [output][input]
	spectra [][][]float32 // [stage][output]: cells.
	written bool
}

// NewFilter returns a silent filter for c.
func (c *Convolver) NewFilter() *Filter {
	f := &Filter{layout: c.layout, store: c.newStore(), retired: &c.retired, padded: make([]float32, 2*c.span), spectrum: make([]float32, 2*c.span)}
	for _, cut := range f.cuts {
		f.ffts = append(f.ffts, fft.New(2*cut.block))
	}
	return f
}

func (l *layout) newStore() *store {
	empty := func(count, room int) [][]float32 {
		each := make([][]float32, count)
		for i := range each {
			each[i] = make([]float32, 0, room)
		}
		return each
	}
	s := new(store)
	for range l.outputs {
		s.heads = append(s.heads, empty(l.inputs, l.head))
	}
	for _, cut := range l.cuts {
		s.spectra = append(s.spectra, empty(l.outputs, 2*cut.block*cut.partitions*l.inputs))
	}
	return s
}

// Set copies responses of at most Config.Taps taps, shaped [output][input][tap], without allocating.
func (f *Filter) Set(taps [][][]float32) {
	if !f.written {
		f.store = f.retired.Swap(f.store)
	}
	f.written = true
	for k, heads := range f.heads {
		for m := range heads {
			heads[m] = append(heads[m][:0], audible(taps[k][m], 0, f.head)...)
		}
		for i, spectra := range f.spectra {
			spectra[k] = f.transform(spectra[k], taps[k][:f.inputs], i)
		}
	}
}

// transform overwrites dst with a stage's partitions of one output, up to the last that is audible.
func (f *Filter) transform(dst []float32, taps [][]float32, stage int) []float32 {
	c := f.cuts[stage]
	size, used := 2*c.block, 0
	for _, response := range taps {
		for p := c.partitions; p > used; p-- {
			if audible(response, c.first+(p-1)*c.block, c.block) != nil {
				used = p
			}
		}
	}
	dst, padded, spectrum := dst[:used*len(taps)*size], f.padded[:size], f.spectrum[:size]
	for cell := range used * len(taps) {
		if part := audible(taps[cell%len(taps)], c.first+cell/len(taps)*c.block, c.block); part == nil {
			clear(spectrum)
		} else {
			vec.Scale(padded[:len(part)], part, 1/float32(size)) // The inverse transform is unscaled.
			clear(padded[len(part):])
			f.ffts[stage].Forward(spectrum[:c.block], spectrum[c.block:], padded)
		}
		scatter(dst, cell, spectrum)
	}
	return dst
}

// audible returns up to n taps from first on, or none if they are all negligible.
func audible(taps []float32, first, n int) []float32 {
	taps = taps[min(first, len(taps)):min(first+n, len(taps))]
	if vec.Peak(taps) < negligible {
		return nil
	}
	return taps
}
