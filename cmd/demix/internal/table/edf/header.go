// Package edf reads and writes the European Data Format: EDF and EDF+ with 16-bit samples, and
// BioSemi's BDF and BDF+ with 24.
//
// A file is a header of text, then records of equal length. Each record holds a fixed number of
// samples of each signal in turn. Annotations are one more signal, which this package only copies.
package edf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

const (
	edfSignature, bdfSignature = "0       ", "\xffBIOSEMI"

	// blockBytes is the size of the header's first part, and what each signal adds to it.
	blockBytes = 256

	// maxRecordBytes bounds the memory that writing takes. The standard asks for at most 61,440.
	maxRecordBytes = 1 << 29
)

// A field is a place in the header's first part.
type field struct{ from, to int }

var (
	versionField     = field{0, 8}
	startDateField   = field{168, 176}
	headerBytesField = field{184, 192}
	variantField     = field{192, 236}
	recordsField     = field{236, 244}
	secondsField     = field{244, 252}
	signalsField     = field{252, 256}
)

// The fields of a signal, in the header's order.
const (
	labelField = iota
	transducerField
	unitField
	physicalMinField
	physicalMaxField
	digitalMinField
	digitalMaxField
	filtersField
	perRecordField
	reservedField
	signalFields
)

var fieldBytes = [signalFields]int{16, 80, 8, 8, 8, 8, 8, 80, 8, 32}

// A File is an open recording.
type File struct {
	Signals []Signal
	Records int
	Notes   []string // What was wrong with the file, and how it is read.

	file        *io.SectionReader
	first       []byte  // The header's first part, with what was wrong in it put right.
	start, end  int64   // Of the bytes after the header that are carried to a copy.
	seconds     float64 // The length of a record.
	sampleBytes int
	recordBytes int
}

// Detect reports whether a file that starts with these bytes is EDF or BDF. It needs 256 of them.
func Detect(start []byte) bool {
	// A table with padded columns can start like EDF, but has a line break by then.
	return bytes.HasPrefix(start, []byte(bdfSignature)) || len(start) >= startDateField.to &&
		strings.TrimRight(string(start[:len(edfSignature)]), " \x00") == "0" && !bytes.ContainsAny(start[:startDateField.to], "\r\n") &&
		!bytes.ContainsAny(start[startDateField.from:startDateField.to], ",;\t")
}

// Open reads the header, and checks it against the file's size before it trusts any count. It passes
// over a wrong field if the others settle what the samples mean.
func Open(file *io.SectionReader) (*File, error) {
	f := &File{file: file, first: make([]byte, blockBytes), end: file.Size()}
	if _, err := file.ReadAt(f.first, 0); errors.Is(err, io.EOF) {
		return nil, errors.New("ends inside its header")
	} else if err != nil {
		return nil, err
	}
	if err := f.readSignals(); err != nil && !Detect(f.first) {
		return nil, errors.New("does not start as EDF and BDF files do")
	} else if err != nil {
		return nil, err
	}
	var ok bool
	f.seconds, ok = number(f.field(secondsField))
	if !ok || f.seconds < 0 {
		return nil, damaged("the length of a record", f.field(secondsField))
	}
	if f.seconds == 0 {
		return nil, errors.New("has records of no length, so it holds only annotations: give the file that has the signals")
	}
	if err := f.placeSignals(); err != nil {
		return nil, err
	}
	f.findStart()
	return f, f.countRecords()
}

func (f *File) field(at field) []byte { return f.first[at.from:at.to] }

func (f *File) set(at field, text string) { copy(f.field(at), padded(text, at.to-at.from)) }

func damaged(what string, text []byte) error {
	return fmt.Errorf("has a damaged header: %s is %q", what, plain(text))
}

func (f *File) readSignals() error {
	count, ok := whole(f.field(signalsField))
	if !ok || count < 1 || count > 9999 {
		return damaged("the number of signals", f.field(signalsField))
	}
	text := make([]byte, blockBytes*count)
	if _, err := f.file.ReadAt(text, blockBytes); errors.Is(err, io.EOF) {
		return fmt.Errorf("ends inside its header, which claims %d signals", count)
	} else if err != nil {
		return err
	}
	f.Signals, f.start = make([]Signal, count), int64(blockBytes*(1+count))
	for field, size := range fieldBytes {
		for i := range f.Signals {
			f.Signals[i].fields[field], text = text[:size], text[size:]
		}
	}
	for i := range f.Signals {
		s := &f.Signals[i]
		if err := s.parse(); err != nil {
			return fmt.Errorf("%w for signal %d (%q)", err, i+1, s.Label)
		}
	}
	return nil
}

// Extension returns ".edf" or ".bdf".
func (f *File) Extension() string {
	if f.sampleBytes == 3 {
		return ".bdf"
	}
	return ".edf"
}

// Rate returns a signal's samples per second.
func (f *File) Rate(s Signal) float64 { return float64(s.PerRecord) / f.seconds }

// plain decodes a field. The standard asks for ASCII, but recorders write µ and names in Latin-1.
func plain(field []byte) string {
	text, _ := charmap.Windows1252.NewDecoder().Bytes(field) // Every byte has a meaning.
	return strings.Trim(string(text), " \x00")
}

// number stops at a NUL, after which a recorder leaves whatever its buffer held.
func number(field []byte) (float64, bool) {
	field, _, _ = bytes.Cut(bytes.TrimLeft(field, " \x00"), []byte{0})
	v, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(string(field)), ",", ".", 1), 64)
	return v, err == nil && !math.IsNaN(v-v)
}

func whole(field []byte) (int, bool) {
	v, ok := number(field)
	return int(v), ok && v == math.Trunc(v) && math.Abs(v) <= math.MaxInt32
}
