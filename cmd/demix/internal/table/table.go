// Package table holds what the readers and writers of sensor data share: samples that are read a
// block at a time, so that memory does not grow with a recording's length.
package table

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// blockValues is the size of a block, chosen to stay in the CPU's second cache.
const blockValues = 1 << 15

// Samples is a matrix with a row per sample and a column per channel.
type Samples interface {
	Dims() (rows, columns int)

	// Read fills dst, which is as wide as the matrix, with the rows that start at from.
	// Any number of goroutines may call it.
	Read(dst *mat.Dense, from int) error
}

// BlockRows returns how many rows of the given width make a block.
func BlockRows(columns int) int { return max(64, blockValues/columns) }

// Top returns the first rows of m, in m's own memory.
func Top(m *mat.Dense, rows int) *mat.Dense { return Rows(m, 0, rows) }

// Rows returns the rows of m from one index up to another, in m's own memory.
func Rows(m *mat.Dense, from, to int) *mat.Dense {
	return m.Slice(from, to, 0, m.RawMatrix().Cols).(*mat.Dense)
}

// Each calls use with each block of s in turn, and the index of its first row. The block's memory
// is used again. It returns the first error, or ctx's.
func Each(ctx context.Context, s Samples, use func(block *mat.Dense, from int) error) error {
	rows, columns := s.Dims()
	size := BlockRows(columns)
	buffer := mat.NewDense(max(1, min(size, rows)), columns, nil)
	for from := 0; from < rows && ctx.Err() == nil; from += size {
		block := Top(buffer, min(size, rows-from))
		if err := s.Read(block, from); err != nil {
			return err
		}
		if err := use(block, from); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// InMemory is a matrix as Samples.
type InMemory struct{ *mat.Dense }

// Read implements Samples.
func (m InMemory) Read(dst *mat.Dense, from int) error {
	dst.Copy(Rows(m.Dense, from, from+dst.RawMatrix().Rows))
	return nil
}
