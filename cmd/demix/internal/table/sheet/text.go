package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// leadingRows is how many rows decide the separator and the layout.
	leadingRows = 200

	// leadingBytes holds that many of the widest rows. It bounds what an open quote can swallow.
	leadingBytes = 16 << 20

	bufferBytes = 1 << 16
)

// A row is a record with something in it, without its trailing empty cells.
type row struct {
	line  int // From 1.
	cells []string
	read  int64 // About how many bytes of the file come before the next row.
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r row) errorf(column int, format string, args ...any) error {
	return fmt.Errorf("row %d, column %d: %s", r.line, column+1, fmt.Sprintf(format, args...))
}

// A text is a file that can be read any number of times, also at once.
type text struct{ file *io.SectionReader }

func (t text) first(size int64) text {
	return text{io.NewSectionReader(t.file, 0, min(size, t.file.Size()))}
}

func decode(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, bufferBytes), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// isBinary lets text have NUL after its first line, where fixed-width exports and power cuts leave it.
func (t text) isBinary() (bool, error) {
	start, err := io.ReadAll(decode(t.first(4096).file))
	nul := bytes.IndexByte(start, 0)
	return nul >= 0 && (!bytes.ContainsAny(start[:nul], "\r\n") || bytes.ContainsAny(start, "\x01\x02\x03\x04\x05\x06")), err
}

// rows yields each row in turn, or an error.
func (t text) rows(separator rune) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		file := t.first(t.file.Size()).file
		reader := csv.NewReader(bufio.NewReaderSize(&plainLines{Reader: decode(file)}, bufferBytes))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		reader.TrimLeadingSpace = separator != '\t' // It would swallow the tab after an empty cell.
		for {
			cells, err := reader.Read()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(row{}, err)
				}
				return
			}
			for i, cell := range cells {
				cells[i] = strings.TrimSpace(cell)
			}
			for len(cells) > 0 && cells[len(cells)-1] == "" {
				cells = cells[:len(cells)-1]
			}
			line, _ := reader.FieldPos(0)
			read, _ := file.Seek(0, io.SeekCurrent) // It cannot fail.
			if len(cells) > 0 && !yield(row{line, cells, read}, nil) {
				return
			}
		}
	}
}

// plainLines ends every line with LF, and drops NUL.
type plainLines struct {
	io.Reader
	afterCR bool
}

func (p *plainLines) Read(dst []byte) (int, error) {
	for {
		n, err := p.Reader.Read(dst)
		if !p.afterCR && bytes.IndexByte(dst[:n], '\r') < 0 && bytes.IndexByte(dst[:n], 0) < 0 {
			return n, err
		}
		kept := dst[:0]
		for _, b := range dst[:n] {
			if b == '\r' {
				kept = append(kept, '\n')
			} else if b != 0 && (b != '\n' || !p.afterCR) {
				kept = append(kept, b)
			}
			p.afterCR = b == '\r' || b == 0 && p.afterCR
		}
		if len(kept) > 0 || err != nil {
			return len(kept), err
		}
	}
}

// leading returns the first rows.
func (t text) leading(separator rune) (rows []row, err error) {
	for r, err := range t.first(leadingBytes).rows(separator) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
		if len(rows) == leadingRows {
			break
		}
	}
	return rows, nil
}

// chooseSeparator takes the first that cuts a fair part of the rows into cells with a number among
// them. Commas and spaces come last, because numbers and dates may hold them.
func (t text) chooseSeparator() rune {
	for _, separator := range "\t;|, " {
		rows, _ := t.leading(separator) // Whoever reads on meets the error again.
		cut := count(rows, func(r row) bool { return len(r.cells) > 1 && slices.ContainsFunc(r.cells, isMeasurement) })
		if 4*cut > len(rows) {
			return separator
		}
	}
	return ','
}

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}
