// Package training makes the copy of a recording that a model is fitted on: no longer than the fit
// needs, without pops and strong hum, and high-passed.
package training

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/ica"
)

const (
	// maxRows and maxValues bound the copy, and so the fit's time and memory (192 MB, and half as much again).
	maxRows, maxValues = 1 << 20, 24 << 20

	// Excerpts of excerptRows stand for a recording that is longer. They last about 10 s of EEG.
	excerptRows = 3000

	// leastEEGRate, in Hz, keeps the bands of EEG and of the mains.
	leastEEGRate = 200
)

// Options say how to prepare the copy.
type Options struct {
	Rate     float64 // Rows per second, or 0 if unknown. HighPass and EEG need it.
	HighPass float64 // In Hz, or 0 for none.

	// EEG leaves out pops and saturated stretches, and lets a long recording be thinned to 200 Hz.
	// Other data loses no more than a few wild samples.
	EEG bool
}

// A Set is the copy.
type Set struct {
	X    *mat.Dense
	Step int     // Rows of the recording that are averaged into one of X.
	Rate float64 // Of X.

	Mean       []float64 // Of each channel before the filter. Nil if there was none.
	Resolution []float64 // As for ica.Config.
	LeftOut    []Fault
	Hum        Hum
	Seen       int // How many rows of the recording were looked at.

	spans []span // They fill X in order.
	slow  []slowWaves
}

// A span is rows of X that follow one another in the recording.
type span struct {
	start int // In the recording.
	rows  int // Of X.
}

// A Fault is a stretch that was left out.
type Fault struct {
	From, To int // Rows of the recording.
	Channel  int // One that shows it.
	Kind     FaultKind
}

// New reads the copy from a recording. It calls progress with the share that it has read.
func New(ctx context.Context, recording table.Samples, o Options, progress func(float64)) (*Set, error) {
	rows, channels := recording.Dims()
	capacity := min(maxRows, maxValues/channels)
	s := &Set{Step: 1}
	if o.EEG && o.HighPass < leastEEGRate/10 {
		s.Step = max(1, min(int(o.Rate/leastEEGRate), (rows+capacity-1)/capacity))
	}
	s.Rate, s.spans = o.Rate/float64(s.Step), []span{{0, rows / s.Step}}
	if rows/s.Step > capacity {
		s.spans = nil
		excerpts := int64(capacity / excerptRows)
		for i := range excerpts {
			s.spans = append(s.spans, span{int(int64(rows-excerptRows*s.Step) * i / (excerpts - 1)), excerptRows})
		}
	}
	if err := s.read(ctx, recording, progress); err != nil {
		return nil, err
	}

	// Pops go before the filter, which would spread them. Clipped peaks go after it, so that it sees whole waves.
	var clipped []mark
	if o.EEG {
		s.leaveOut(s.findFaults(eegFaults(s.Rate)))
		clipped = s.findClipping()
	} else {
		s.leaveOut(s.findFaults(wildSamples(s.X.RawMatrix().Rows)))
	}
	if o.EEG && o.HighPass > 0 {
		if err := s.subtractHum(ctx); err != nil {
			return nil, err
		}
	}
	if s.Hum.Reduced { // It may have hidden faults.
		clipped = s.leaveOutAmong(s.findFaults(eegFaults(s.Rate)), clipped)
	}
	if o.HighPass > 0 {
		s.Mean = make([]float64, channels)
		for r := range s.X.RawMatrix().Rows {
			floats.AddScaled(s.Mean, 1/float64(s.X.RawMatrix().Rows), s.X.RawRowView(r))
		}
		s.highPass(o.HighPass / s.Rate)
	}
	s.leaveOut(clipped)
	slices.SortFunc(s.LeftOut, func(a, b Fault) int { return a.From - b.From })
	return s, ctx.Err()
}

func (s *Set) read(ctx context.Context, recording table.Samples, progress func(float64)) error {
	_, channels := recording.Dims()
	total := len(s.spans) * s.spans[0].rows
	s.X, s.Seen = mat.NewDense(total, channels, nil), total*s.Step
	size := table.BlockRows(channels)
	var unthinned *mat.Dense
	if s.Step > 1 {
		size = max(1, size/s.Step)
		unthinned = mat.NewDense(size*s.Step, channels, nil)
	}
	for i, part := range s.parts() {
		rows := s.spans[i].rows
		for at := 0; at < rows && ctx.Err() == nil; at += size {
			dst := table.Rows(part, at, min(at+size, rows))
			src := dst
			if s.Step > 1 {
				src = table.Top(unthinned, dst.RawMatrix().Rows*s.Step)
			}
			if err := recording.Read(src, s.spans[i].start+at*s.Step); err != nil {
				return err
			}
			if s.Step > 1 {
				s.thin(dst, src)
			}
			progress(float64(i*rows+at) / float64(total))
		}
	}
	// A mean of several samples lies on a grid that many times finer, but its error falls only by the root.
	s.Resolution = ica.Resolution(s.X)
	floats.Scale(math.Sqrt(float64(s.Step)), s.Resolution)
	return ctx.Err()
}

// thin sets each row of dst, which is zero, to the mean of step rows of src.
func (s *Set) thin(dst, src *mat.Dense) {
	for r := range src.RawMatrix().Rows {
		floats.AddScaled(dst.RawRowView(r/s.Step), 1/float64(s.Step), src.RawRowView(r))
	}
}

// parts returns the rows of each span.
func (s *Set) parts() (parts []*mat.Dense) {
	from := 0
	for _, span := range s.spans {
		parts, from = append(parts, table.Rows(s.X, from, from+span.rows)), from+span.rows
	}
	return parts
}

// Parts returns the runs of rows of X that follow one another in the recording.
func (s *Set) Parts() (parts []table.Samples) {
	for _, part := range s.parts() {
		parts = append(parts, table.InMemory{Dense: part})
	}
	return parts
}

// Start returns the time in the recording of the first row of one of the Parts, in seconds.
func (s *Set) Start(part int) float64 {
	return (float64(s.spans[part].start) + float64(s.Step-1)/2) / (s.Rate * float64(s.Step))
}

// Trace sets dst to a weighted sum of the channels, for as many rows of X from the given one on, and returns it.
func (s *Set) Trace(dst, weights []float64, from int) []float64 {
	for t := range dst {
		dst[t] = floats.Dot(weights, s.X.RawRowView(from+t))
	}
	return dst
}

// Release frees the copy.
func (s *Set) Release() { s.X, s.slow = nil, nil }

// Source returns the row of the recording that a row of X came from.
func (s *Set) Source(row int) int {
	for _, span := range s.spans {
		if row < span.rows {
			return span.start + row*s.Step
		}
		row -= span.rows
	}
	panic("training: no such row")
}

// leaveOutAmong is leaveOut, and returns the other marks of the rows that stay. Either may be nil.
func (s *Set) leaveOutAmong(marks, others []mark) (rest []mark) {
	for r, m := range others {
		if marks == nil || marks[r].kind == sound {
			rest = append(rest, m)
		}
	}
	s.leaveOut(marks)
	return rest
}

// leaveOut removes the rows that are marked, and records why. marks may be nil.
func (s *Set) leaveOut(marks []mark) {
	if marks == nil {
		return
	}
	var spans []span
	from, kept := 0, 0
	for _, old := range s.spans {
		for r := range old.rows {
			m, source := marks[from+r], old.start+r*s.Step
			starts := r == 0 || (m.kind == sound) != (marks[from+r-1].kind == sound)
			switch {
			case m.kind != sound && starts:
				s.LeftOut = append(s.LeftOut, Fault{source, source + s.Step, int(m.channel), m.kind})
			case m.kind != sound:
				last := &s.LeftOut[len(s.LeftOut)-1]
				last.To += s.Step
				if m.kind == Upheaval {
					last.Kind = Upheaval
				}
			case starts:
				spans = append(spans, span{start: source})
				fallthrough
			default:
				copy(s.X.RawRowView(kept), s.X.RawRowView(from+r))
				spans[len(spans)-1].rows++
				kept++
			}
		}
		from += old.rows
	}
	s.X, s.spans = table.Top(s.X, kept), spans
}
