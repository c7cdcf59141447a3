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
	padded  []float32
}

// A store is a Filter's memory. However many filters go round, they pass on the stores that have been
// written, so that the system never has to provide more than three.
type store struct {
	responses [][]response // [output][input]
	written   bool
}

// A response's slices are as long as its taps need, and have room for the longest.
type response struct {
	head    []float32
	spectra [][]float32 // [stage][partitions spectra]
}

// NewFilter returns a silent filter for c.
func (c *Convolver) NewFilter() *Filter {
	f := &Filter{layout: c.layout, store: c.newStore(), retired: &c.retired, padded: make([]float32, 2*c.span)}
	for _, cut := range f.cuts {
		f.ffts = append(f.ffts, fft.New(2*cut.block))
	}
	return f
}

func (l *layout) newStore() *store {
	s := new(store)
	for range l.outputs {
		row := make([]response, l.inputs)
		for m := range row {
			row[m].head = make([]float32, 0, l.head)
			for _, cut := range l.cuts {
				row[m].spectra = append(row[m].spectra, make([]float32, 0, 2*cut.block*cut.partitions))
			}
		}
		s.responses = append(s.responses, row)
	}
	return s
}

// Set copies responses of at most Config.Taps taps, shaped [output][input][tap], without allocating.
func (f *Filter) Set(taps [][][]float32) {
	if !f.written {
		f.store = f.retired.Swap(f.store)
	}
	f.written = true
	for k, row := range f.responses {
		for m := range row {
			r := &row[m]
			r.head = append(r.head[:0], audible(taps[k][m], 0, f.head)...)
			for i := range f.cuts {
				r.spectra[i] = f.transform(r.spectra[i], taps[k][m], i)
			}
		}
	}
}

// transform overwrites dst with a stage's partitions, up to the last that is audible.
func (f *Filter) transform(dst, taps []float32, stage int) []float32 {
	c := f.cuts[stage]
	size, used := 2*c.block, 0
	padded := f.padded[:size]
	for p := range c.partitions {
		part := audible(taps, c.first+p*c.block, c.block)
		if len(part) == 0 {
			continue
		}
		clear(dst[used : p*size])
		used = (p + 1) * size
		vec.Scale(padded[:len(part)], part, 1/float32(size)) // The inverse transform is unscaled.
		clear(padded[len(part):])
		spectrum := dst[p*size : used]
		f.ffts[stage].Forward(spectrum[:c.block], spectrum[c.block:], padded)
	}
	return dst[:used]
}

// audible returns up to n taps from first on, or none if they are all negligible.
func audible(taps []float32, first, n int) []float32 {
	taps = taps[min(first, len(taps)):min(first+n, len(taps))]
	if vec.Peak(taps) < negligible {
		return nil
	}
	return taps
}
