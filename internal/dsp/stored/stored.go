// Package stored writes and reads the numbers, spectra and matrices of a room file, which docs/files.md describes.
// A Writer or Reader keeps its first error, and does nothing after that.
package stored

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/demix-audio/demix/internal/kernel/plane"
)

// unit is the int16 that stands for a bin's scale.
const unit = math.MaxInt16

// ErrImpossible is what a Reader has after a value that no Writer can have been given.
var ErrImpossible = errors.New("it holds an impossible value")

// A Writer writes in little-endian order.
type Writer struct {
	To  io.Writer
	Err error
}

// Put writes values of a fixed size, or slices of them.
func (w *Writer) Put(values ...any) {
	for _, v := range values {
		if w.Err == nil {
			w.Err = binary.Write(w.To, binary.LittleEndian, v)
		}
	}
}

// PutRounded writes each plane as int16, relative to a scale for each bin that none of them passes.
func (w *Writer) PutRounded(planes plane.Set, scale []float32) {
	rounded := make([]int16, len(scale))
	for i := range planes.Len() {
		for bin, v := range planes.At(i) {
			rounded[bin] = int16(math.Round(float64(unit * min(max(v/max(scale[bin], 1e-20), -1), 1))))
		}
		w.Put(rounded)
	}
}

// A Reader reads what a Writer wrote.
type Reader struct {
	From io.Reader
	Err  error
}

// Get takes pointers or slices.
func (r *Reader) Get(values ...any) {
	for _, v := range values {
		if r.Err == nil {
			r.Err = binary.Read(r.From, binary.LittleEndian, v)
		}
	}
}

// Require fails unless what was read is possible, and reports whether all is well so far.
func (r *Reader) Require(possible bool) bool {
	if r.Err == nil && !possible {
		r.Err = ErrImpossible
	}
	return r.Err == nil
}

// GetWithin reads numbers that must lie in a range.
func (r *Reader) GetWithin(dst []float32, least, most float32) {
	r.Get(dst)
	for _, v := range dst {
		r.Require(least <= v && v <= most)
	}
}

// GetRounded is the reverse of PutRounded.
func (r *Reader) GetRounded(dst plane.Set, scale []float32) {
	rounded := make([]int16, len(scale))
	for i := range dst.Len() {
		r.Get(rounded)
		for bin, v := range rounded {
			dst.At(i)[bin] = float32(v) / unit * scale[bin]
		}
	}
}

// NewEntries returns room for a matrix in its stored order: the lower triangle, row by row, with each entry's
// real plane and then its imaginary one.
func NewEntries(order, bins int) plane.Set { return plane.NewSet(order*(order+1), bins) }

// Entries returns a matrix in its stored order.
func Entries(h plane.Hermitian, bins int) plane.Set {
	entries, n := NewEntries(h.Order, bins), 0
	for i, j := range h.Entries() {
		h.Get(entries.Numbers(n, n+1), i, j)
		n++
	}
	return entries
}

// SetEntries is the reverse of Entries.
func SetEntries(dst plane.Hermitian, entries plane.Set) {
	n := 0
	for i, j := range dst.Entries() {
		dst.Put(i, j, entries.Numbers(n, n+1))
		n++
	}
}
