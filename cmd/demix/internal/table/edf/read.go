package edf

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// bufferBytes is how much of the file is read at once.
const bufferBytes = 1 << 18

var buffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// Samples returns the values of the signals with the given indexes, which must be scaled and have one
// rate. Voltages are in µV.
func (f *File) Samples(signals []int) table.Samples {
	s := &samples{File: f, perRecord: f.Signals[signals[0]].PerRecord}
	for _, i := range signals {
		s.codecs = append(s.codecs, f.codec(f.Signals[i], f.Signals[i].offset))
	}
	return s
}

type samples struct {
	*File
	perRecord int
	codecs    []codec
}

func (s *samples) Dims() (rows, columns int) { return s.Records * s.perRecord, len(s.codecs) }

func (s *samples) Read(dst *mat.Dense, from int) error {
	buffer := buffers.Get().(*[bufferBytes]byte)
	defer buffers.Put(buffer)
	out := dst.RawMatrix()
	var held []byte // Whole records, from the one that is needed next.
	for row := 0; row < out.Rows; {
		record, at := (from+row)/s.perRecord, (from+row)%s.perRecord
		start := s.start + int64(record)*int64(s.recordBytes)
		n := min(out.Rows-row, s.perRecord-at, bufferBytes/s.sampleBytes)
		if len(held) == 0 && s.recordBytes <= bufferBytes {
			needed := (from+out.Rows-1)/s.perRecord + 1 - record
			held = buffer[:min(needed, bufferBytes/s.recordBytes)*s.recordBytes]
			if _, err := s.file.ReadAt(held, start); err != nil {
				return err
			}
		}
		for c, codec := range s.codecs {
			offset, part := codec.at+at*s.sampleBytes, buffer[:n*s.sampleBytes]
			if len(held) > 0 {
				part = held[offset:][:len(part)]
			} else if _, err := s.file.ReadAt(part, start+int64(offset)); err != nil { // A long record is read in parts.
				return err
			}
			codec.decode(out.Data[row*out.Stride+c:], out.Stride, part)
		}
		row, held = row+n, held[min(len(held), s.recordBytes):]
	}
	return nil
}

// A codec converts one signal's samples, which are little-endian.
type codec struct {
	at           int // Bytes from the start of a record.
	sampleBytes  int
	flip         byte // It takes the top byte of an unsigned sample to that of a signed one, and back.
	gain, offset float64
}

func (f *File) codec(s Signal, at int) codec {
	c := codec{at: at, sampleBytes: f.sampleBytes}
	c.gain, c.offset = s.scale()
	if s.unsigned {
		c.flip, c.offset = 0x80, c.offset+c.gain*float64(int(1)<<(8*f.sampleBytes-1))
	}
	return c
}

func (c codec) decode(dst []float64, stride int, src []byte) {
	if c.sampleBytes == 2 {
		for i := 0; len(src) >= 2; i, src = i+stride, src[2:] {
			dst[i] = c.gain*float64(int16(src[0])|int16(src[1]^c.flip)<<8) + c.offset
		}
		return
	}
	for i := 0; len(src) >= 3; i, src = i+stride, src[3:] {
		dst[i] = c.gain*float64(int32(src[0])|int32(src[1])<<8|int32(int8(src[2]^c.flip))<<16) + c.offset
	}
}

// encode takes values that are within the signal's range.
func (c codec) encode(dst []byte, src []float64, stride int) {
	// The bias makes every sample positive, so that truncation rounds. The bytes written do not hold it.
	gain, bias := 1/c.gain, 1<<24+0.5
	top := int32(1<<24 + 1<<(8*c.sampleBytes-1) - 1) // Some headers put the maximum one above it.
	flip := int32(c.flip) << (8 * (c.sampleBytes - 1))
	for i := 0; len(dst) >= c.sampleBytes; i, dst = i+stride, dst[c.sampleBytes:] {
		sample := min(top, int32((src[i]-c.offset)*gain+bias))
		sample ^= flip
		dst[0], dst[1] = byte(sample), byte(sample>>8)
		if c.sampleBytes == 3 {
			dst[2] = byte(sample >> 16)
		}
	}
}
