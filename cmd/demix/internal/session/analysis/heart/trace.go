package heart

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/mains"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// A Trace is one signal of a whole recording, as it was recorded.
type Trace struct {
	Name    string
	Samples table.Samples // One column.
	Rate    float64
}

func (t Trace) stretches() int {
	rows, _ := t.Samples.Dims()
	return max(1, int(float64(rows)/(stretchSeconds*t.Rate)))
}

// A stretch is a part of a trace with its margins, without hum, and thinned.
type stretch struct {
	y        []float64
	rate     float64
	start    float64 // The time of y[0].
	from, to float64 // The times between the margins.
}

func (t Trace) stretch(ctx context.Context, i int, hum []float64) (s stretch, err error) {
	rows, _ := t.Samples.Dims()
	margin, count := int(marginSeconds*t.Rate), int64(t.stretches())
	from, to := int(int64(i)*int64(rows)/count), int(int64(i+1)*int64(rows)/count)
	first := max(0, from-margin)
	x := mat.NewDense(min(rows, to+margin)-first, 1, nil)
	if err = t.Samples.Read(x, first); err == nil && hum != nil {
		err = mains.Subtract(ctx, x, 1, hum, t.Rate)
	}
	s.y, s.rate = thin(x.RawMatrix().Data, t.Rate)
	s.start, s.from, s.to = (float64(first)+(t.Rate/s.rate-1)/2)/t.Rate, float64(from)/t.Rate, float64(to)/t.Rate
	return s, err
}

// thin averages y, in place, down to a rate that is enough for a spike.
func thin(y []float64, rate float64) ([]float64, float64) {
	const enough = 200 // Hz.
	step := max(1, min(int(rate/enough), len(y)))
	for i := 0; i < len(y)/step && step > 1; i++ {
		y[i] = floats.Sum(y[i*step:][:step]) / float64(step)
	}
	return y[:len(y)/step], rate / float64(step)
}

// beats returns the time of each beat, to a fraction of a sample. It finds none in a stretch that
// does not look like a pulse, as while a lead is off.
func (t Trace) beats(ctx context.Context, ecg bool) (times []float64, err error) {
	hum, err := mains.Search(ctx, []table.Samples{t.Samples}, t.Rate)
	if err != nil {
		return nil, err
	}
	const lessons = 8
	var best lead
	for i := 0; i < t.stretches(); i += 1 + t.stretches()/lessons {
		s, err := t.stretch(ctx, i, hum.Hertz)
		if err != nil {
			return nil, err
		}
		if l, ok := learn(s.y, s.rate, ecg); ok && l.regular*l.height > best.regular*best.height {
			best = l
		}
	}
	for i := 0; i < t.stretches() && best.spike != nil && ctx.Err() == nil; i++ {
		s, err := t.stretch(ctx, i, hum.Hertz)
		if err != nil {
			return nil, err
		}
		y := matched(spikesOf(s.y, s.rate), best.spike)
		found := trainOf(y, s.rate)
		for _, at := range found.at {
			vertex := (y[at+1] - y[at-1]) / (2 * (2*y[at] - y[at-1] - y[at+1])) // Of the parabola through the peak.
			if time := s.start + (float64(at)+vertex)/s.rate; found.isPulse(ecg) && time >= s.from && time < s.to {
				times = append(times, time)
			}
		}
	}
	return times, ctx.Err()
}
