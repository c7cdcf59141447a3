package edf

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// Copy writes the file as it is, but for the faults in its Notes.
func (f *File) Copy(w io.Writer) error {
	fields := io.NewSectionReader(f.file, blockBytes, int64(blockBytes*len(f.Signals)))
	_, err := io.Copy(w, io.MultiReader(bytes.NewReader(f.first), fields, f.after(f.start)))
	return err
}

func (f *File) after(offset int64) io.Reader {
	return io.NewSectionReader(f.file, offset, f.end-offset)
}

// Rewrite writes the file with new values, as Samples gives them, for the signals with the given indexes.
// Every other byte is as in Copy, except where values would clip: it widens those signals' physical ranges, and
// returns their labels. It reads the values twice.
func (f *File) Rewrite(ctx context.Context, w io.Writer, signals []int, values table.Samples) (widened []string, err error) {
	low, high, err := extremes(ctx, values)
	if err != nil {
		return nil, err
	}
	out := slices.Clone(f.Signals)
	for c, i := range signals {
		if out[i].cover(low[c], high[c]) {
			widened = append(widened, out[i].Label)
		}
	}
	if err := f.write(ctx, w, f.first, out, signals, values); err != nil {
		return nil, err
	}
	_, err = io.Copy(w, f.after(f.start+int64(f.Records)*int64(f.recordBytes))) // Part of a last record.
	return widened, err
}

// WriteOthers writes a file with the same start, length and annotations, whose signals have the given
// labels and values, and no unit. It reads the values twice.
func (f *File) WriteOthers(ctx context.Context, w io.Writer, labels []string, values table.Samples) error {
	low, high, err := extremes(ctx, values)
	if err != nil {
		return err
	}
	rows, _ := values.Dims()
	limit := 1<<(8*f.sampleBytes-1) - 1
	var out []Signal
	var computed []int
	for c, label := range labels {
		s := Signal{PerRecord: rows / f.Records, digital: [2]float64{-float64(limit), float64(limit)}}
		for field, text := range [signalFields]string{
			labelField: label, digitalMinField: strconv.Itoa(-limit), digitalMaxField: strconv.Itoa(limit), perRecordField: strconv.Itoa(s.PerRecord),
		} {
			s.set(field, text)
		}
		s.setPhysical(0, min(low[c], -1), math.Floor)
		s.setPhysical(1, max(high[c], 1), math.Ceil)
		out, computed = append(out, s), append(computed, c)
	}
	for _, s := range f.Signals {
		if s.IsAnnotations() {
			out = append(out, s)
		}
	}
	first := slices.Clone(f.first)
	for at, n := range map[field]int{headerBytesField: blockBytes * (1 + len(out)), recordsField: f.Records, signalsField: len(out)} {
		copy(first[at.from:], padded(strconv.Itoa(n), at.to-at.from))
	}
	return f.write(ctx, w, first, out, computed, values)
}

func extremes(ctx context.Context, values table.Samples) (low, high []float64, err error) {
	_, columns := values.Dims()
	low, high = slices.Repeat([]float64{math.Inf(1)}, columns), slices.Repeat([]float64{math.Inf(-1)}, columns)
	err = table.Each(ctx, values, func(block *mat.Dense, _ int) error {
		for r := range block.RawMatrix().Rows {
			for c, v := range block.RawRowView(r) {
				if v >= low[c] && v <= high[c] {
					continue
				}
				low[c], high[c] = min(low[c], v), max(high[c], v)
				if math.IsNaN(v - v) {
					return errors.New("a value to be written is not finite")
				}
			}
		}
		return nil
	})
	return low, high, err
}

// write takes the computed signals from values, and copies the others from the file's records.
func (f *File) write(ctx context.Context, w io.Writer, first []byte, signals []Signal, computed []int, values table.Samples) error {
	in, out := bufio.NewReaderSize(f.after(f.start), bufferBytes), bufio.NewWriterSize(w, bufferBytes)
	_, _ = out.Write(first) // Flush returns any error.
	for field := range signalFields {
		for _, s := range signals {
			_, _ = out.Write(s.fields[field])
		}
	}
	starts := make([]int, len(signals)+1)
	var copied []int
	for i, s := range signals {
		starts[i+1] = starts[i] + s.PerRecord*f.sampleBytes
		if !slices.Contains(computed, i) {
			copied = append(copied, i)
		}
	}
	codecs := make([]codec, len(computed))
	for c, i := range computed {
		codecs[c] = f.codec(signals[i], starts[i])
	}

	perRecord, record := signals[computed[0]].PerRecord, make([]byte, starts[len(signals)])
	finishRecord := func() error {
		passed := 0
		for _, i := range copied {
			_, _ = in.Discard(signals[i].offset - passed) // The read returns any error.
			if _, err := io.ReadFull(in, record[starts[i]:starts[i+1]]); err != nil {
				return err
			}
			passed = signals[i].offset + starts[i+1] - starts[i]
		}
		_, _ = in.Discard(f.recordBytes - passed)
		_, err := out.Write(record)
		return err
	}
	err := table.Each(ctx, values, func(block *mat.Dense, from int) error {
		src := block.RawMatrix()
		for row := 0; row < src.Rows; {
			at := (from + row) % perRecord
			n := min(src.Rows-row, perRecord-at)
			for c, codec := range codecs {
				codec.encode(record[codec.at+at*f.sampleBytes:][:n*f.sampleBytes], src.Data[row*src.Stride+c:], src.Stride)
			}
			row += n
			if at+n == perRecord {
				if err := finishRecord(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
