package table

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// Derive returns samples of the given width, which f computes from the same rows of s as they are read.
// f may change src.
func Derive(s Samples, columns int, f func(dst, src *mat.Dense)) Samples {
	return DeriveAt(s, columns, func(dst, src *mat.Dense, _ int) { f(dst, src) })
}

// DeriveAt is Derive for an f that needs the index of the first row.
func DeriveAt(s Samples, columns int, f func(dst, src *mat.Dense, from int)) Samples {
	return &derived{source: s, columns: columns, compute: f}
}

type derived struct {
	source  Samples
	columns int
	compute func(dst, src *mat.Dense, from int)
	blocks  sync.Pool // Of the source's width.
}

func (d *derived) Dims() (rows, columns int) {
	rows, _ = d.source.Dims()
	return rows, d.columns
}

func (d *derived) Read(dst *mat.Dense, from int) error {
	_, width := d.source.Dims()
	rows, size := dst.RawMatrix().Rows, BlockRows(width)
	buffer, reused := d.blocks.Get().(*mat.Dense)
	if !reused {
		buffer = mat.NewDense(size, width, nil)
	}
	defer d.blocks.Put(buffer)
	for at := 0; at < rows; at += size {
		end := min(at+size, rows)
		src := Top(buffer, end-at)
		if err := d.source.Read(src, from+at); err != nil {
			return err
		}
		d.compute(Rows(dst, at, end), src, from+at)
	}
	return nil
}

// Pick returns the given columns of s, which are distinct, in that order.
func Pick(s Samples, columns []int) Samples {
	if _, all := s.Dims(); len(columns) == all && slices.IsSorted(columns) {
		return s
	}
	return Derive(s, len(columns), func(dst, src *mat.Dense) {
		for r := range dst.RawMatrix().Rows {
			to, all := dst.RawRowView(r), src.RawRowView(r)
			for i, c := range columns {
				to[i] = all[c]
			}
		}
	})
}
