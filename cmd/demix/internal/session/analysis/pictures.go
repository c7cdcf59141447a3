package analysis

import (
	"context"
	"io"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/mains"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icaplot"
	"github.com/demix-audio/demix/ica"
)

const (
	scatterName = "scatter.png"

	// A stretch that can be read has this many seconds, or this many samples if their rate is unknown or low.
	stretchSeconds, stretchRows = 10, 1000
)

// A clock is a column of times.
type clock struct {
	name   string
	values table.Samples
}

// A view is a part of the recording to be drawn, with the model that suits it.
type view struct {
	samples  table.Samples
	from     int // The first row in the recording.
	model    *ica.Model
	cleaning cleaning
}

// stretch returns a readable part, filtered as the fitted copy was. It is where the most blinks are,
// or else where the removed components, or the peakiest one, are most often far from zero.
func (a *analysis) stretch(ctx context.Context) (view, error) {
	rows, channels := a.in.samples.Dims()
	length := int(stretchSeconds * a.in.rate)
	if length < stretchRows/4 {
		length = stretchRows
	}
	length = min(length, rows, (1<<22)/channels)
	from := min(max(0, a.set.Source(a.busiest(length/a.set.Step))-length/2), rows-length)
	var margin int // The filter's start and end stay out of sight.
	if a.highPass > 0 {
		margin = int(min(3*a.in.rate/a.highPass, float64(length)))
	}
	first, last := max(0, from-margin), min(rows, from+length+margin)
	x := mat.NewDense(last-first, channels, nil)
	if err := a.in.samples.Read(x, first); err != nil {
		return view{}, err
	}
	if a.set.Hum.Reduced {
		if err := mains.Subtract(ctx, x, 1, a.set.Hum.Hertz, a.in.rate); err != nil {
			return view{}, err
		}
	}
	if a.highPass > 0 {
		training.HighPass(x, a.highPass/a.in.rate)
	}
	return view{table.InMemory{Dense: table.Rows(x, from-first, from-first+length)}, from, a.model, cleaning{remainder: a.remainder}}, nil
}

// busiest returns the middle row of such a stretch of the fitted copy.
func (a *analysis) busiest(length int) int {
	const ceiling = 25 // One huge peak counts for less than two of 5 deviations.
	shown := a.removed
	if len(a.blinks) > 0 && (a.Remove.Blinks || shown == nil) {
		shown = nil
	} else if shown == nil {
		shown = []int{floats.MaxIdx(a.model.Kurtosis)}
	}
	sums := make([]float64, a.set.X.RawMatrix().Rows)
	for _, k := range shown {
		for t, v := range a.trace(k) {
			sums[t] += min(v*v, ceiling)
		}
	}
	for _, t := range a.blinks {
		sums[t]++
	}
	floats.CumSum(sums, sums)
	inner := max(1, min(length*3/4, len(sums)-1)) // Peaks stay clear of the ends.
	return floats.MaxIdx(floats.SubTo(make([]float64, len(sums)-inner), sums[inner:], sums[:len(sums)-inner])) + inner/2
}

func (a *analysis) pictureNames() []string {
	if a.Remove.asked() {
		return []string{"channels.png", "components.png", "cleaned.png"}
	}
	return []string{"channels.png", "components.png"}
}

// savePictures draws a stretch of EEG, and the whole of other data.
func (a *analysis) savePictures(ctx context.Context, w *writers, times *clock) {
	v := a.whole()
	if a.in.eeg {
		var err error
		if v, err = a.stretch(ctx); err != nil {
			w.err = err
			return
		}
		times = nil
	}
	var once sync.Once
	var axis icaplot.Axis
	var channels [][]float64
	var failed error
	recorded := w.watch(v.samples, 1)
	picture := func(name, title string, s table.Samples, traces func(values [][]float64) []icaplot.Trace) {
		w.add(name, func(ctx context.Context, out io.Writer) (err error) {
			once.Do(func() {
				axis, failed = a.axis(ctx, v, times)
				if failed == nil {
					channels, failed = icaplot.Outline(ctx, recorded)
				}
			})
			values := channels
			err = failed
			if err == nil && s != nil {
				values, err = icaplot.Outline(ctx, s)
			}
			if err != nil {
				return err
			}
			return icaplot.Traces(out, title, axis, traces(values))
		})
	}
	picture("channels.png", "Channels", nil, func(values [][]float64) []icaplot.Trace { return named(a.in.names(), values) })
	picture("components.png", "Components", w.watch(componentsOf(v.samples, v.model), 1),
		func(values [][]float64) []icaplot.Trace { return named(a.componentNames(), values) })
	if a.Remove.asked() {
		picture("cleaned.png", "Cleaned channels, with the originals in grey", w.watch(a.without(v), 1),
			func(values [][]float64) (traces []icaplot.Trace) {
				for i, c := range a.in.cleanedColumns() {
					traces = append(traces, icaplot.Trace{Name: a.in.channels[c].name, Values: values[i], Behind: channels[c]})
				}
				return traces
			})
	}
	if len(a.in.channels) == 2 && len(a.model.Share) == 2 {
		clouds := a.clouds()
		w.add(scatterName, func(_ context.Context, out io.Writer) error { return icaplot.Scatter(out, clouds...) })
	}
}

func named(names []string, values [][]float64) (traces []icaplot.Trace) {
	for i, name := range names {
		traces = append(traces, icaplot.Trace{Name: name, Values: values[i]})
	}
	return traces
}

// axis follows a column of times, or counts seconds, or else samples.
func (a *analysis) axis(ctx context.Context, v view, times *clock) (icaplot.Axis, error) {
	if times != nil {
		outline, err := icaplot.Outline(ctx, times.values)
		if err != nil {
			return icaplot.Axis{}, err
		}
		// Labels cannot show a short span of a large timestamp.
		if at := outline[0]; at[len(at)-1]-at[0] > 1e-3*math.Abs(at[0]) {
			return icaplot.Axis{Name: times.name, At: at}, nil
		}
	}
	rows, _ := v.samples.Dims()
	if a.in.rate > 0 {
		return icaplot.EvenAxis("seconds", rows, float64(v.from)/a.in.rate, float64(v.from+rows-1)/a.in.rate), nil
	}
	return icaplot.EvenAxis("sample", rows, float64(v.from+1), float64(v.from+rows)), nil
}

// clouds shows two channels as they are, whitened and separated.
func (a *analysis) clouds() []icaplot.Cloud {
	const maxPoints = 3000 // More would only be slower to draw and harder to read.
	rows := a.set.X.RawMatrix().Rows
	step := (rows-1)/maxPoints + 1
	x := mat.NewDense((rows-1)/step+1, 2, nil)
	for r := range x.RawMatrix().Rows {
		x.SetRow(r, a.set.X.RawRowView(r*step))
	}
	cloud := func(title string, names []string, weights *mat.Dense) icaplot.Cloud {
		points := mat.DenseCopyOf(x)
		if weights != nil {
			(&ica.Model{Mean: a.model.Mean, Unmixing: weights}).TransformTo(points, x)
		}
		traces := named(names, [][]float64{mat.Col(nil, 0, points), mat.Col(nil, 1, points)})
		return icaplot.Cloud{Title: title, X: traces[0], Y: traces[1]}
	}
	return []icaplot.Cloud{
		cloud("Mixed", a.in.names(), nil),
		cloud("Whitened", []string{"principal axis 1", "principal axis 2"}, a.model.Whitening),
		cloud("Rotated", a.componentNames(), a.model.Unmixing),
	}
}
