package table

import (
	"fmt"
	"os"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/system/scratch"
)

const (
	pageValues = 1 << 16

	// memoryPages come to 64 MB.
	memoryPages = 128
)

// A Spool keeps rows that arrive one by one and will be read again. What does not fit in a fixed
// amount of memory goes to a temporary file. It is Samples once Append is no longer called.
type Spool struct {
	rows, columns int
	pageRows      int
	pages         [][]float64 // The first rows.
	file          *os.File    // Whole pages after those, if there are any.
	last          []float64   // The page that is being filled.
}

// NewSpool returns an empty Spool for rows of the given width.
func NewSpool(columns int) *Spool {
	return &Spool{columns: columns, pageRows: max(1, pageValues/columns)}
}

// Append adds a row.
func (s *Spool) Append(row []float64) error {
	s.last = append(s.last, row...)
	s.rows++
	if s.rows%s.pageRows != 0 {
		return nil
	}
	if len(s.pages) < memoryPages {
		s.pages, s.last = append(s.pages, s.last), make([]float64, 0, len(s.last))
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("cannot keep the samples in a temporary file: %w: set TMPDIR to a folder with more room", err)
	}
	s.last = s.last[:0]
	return nil
}

func (s *Spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = scratch.Create(""); err != nil {
			return err
		}
	}
	_, err = s.file.Write(bytesOf(s.last))
	return err
}

func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

// Dims implements Samples.
func (s *Spool) Dims() (rows, columns int) { return s.rows, s.columns }

// Read implements Samples. The rows of dst must be adjacent in memory.
func (s *Spool) Read(dst *mat.Dense, from int) error {
	size := s.pageRows * s.columns
	values := dst.RawMatrix().Data[:dst.RawMatrix().Rows*s.columns]
	for page, at := from/s.pageRows, from%s.pageRows*s.columns; len(values) > 0; page, at = page+1, 0 {
		part := values[:min(len(values), size-at)]
		switch {
		case page < len(s.pages):
			copy(part, s.pages[page][at:])
		case page == s.rows/s.pageRows:
			copy(part, s.last[at:])
		default:
			if _, err := s.file.ReadAt(bytesOf(part), 8*(int64(page-len(s.pages))*int64(size)+int64(at))); err != nil {
				return err
			}
		}
		values = values[len(part):]
	}
	return nil
}

// Close deletes the temporary file.
func (s *Spool) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
