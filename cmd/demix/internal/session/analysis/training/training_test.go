package training

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

func prepare(t *testing.T, s table.Samples, o Options) *Set {
	t.Helper()
	set, err := New(t.Context(), s, o, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestHighPassHasItsGainsAndNoDelay(t *testing.T) {
	const rate, rows = 200, 20_000
	for hertz, gain := range map[float64]float64{0.1: 0.0016, 0.5: 0.5, 1: 0.941, 10: 1} {
		wave := func(r int) float64 { return math.Sin(2 * math.Pi * hertz * float64(r) / rate) }
		x := mat.NewDense(rows, 2, nil)
		x.Apply(func(r, c int, _ float64) float64 { return 12345.678 + float64(1-c)*wave(r) }, x)
		HighPass(x, 1.0/rate)
		for r := 2000; r < rows-2000; r++ {
			if math.Abs(x.At(r, 0)-gain*wave(r)) > 0.001 || x.At(r, 1) != 0 {
				t.Fatalf("%v Hz: row %d is %v, want %v and 0", hertz, r, x.RawRowView(r), gain*wave(r))
			}
		}
	}
}

func TestFaultsAreLeftOutAndBlinksAreNot(t *testing.T) {
	const rate, at = 250, 5000
	for name, c := range map[string]struct {
		change func(i int, v float64) float64 // From the row at on.
		kind   FaultKind
	}{
		"nothing":       {func(_ int, v float64) float64 { return v }, sound},
		"three samples": {func(i int, v float64) float64 { return v + 3000*float64(1-min(1, i/3)) }, Pop},
		"a step":        {func(_ int, v float64) float64 { return v + 2000 }, Pop},
		"a decay":       {func(i int, v float64) float64 { return v + 2000*math.Exp(-float64(i)/50) }, Pop},
		"a slow pop":    {func(i int, v float64) float64 { return v + 2000*math.Pow(math.Sin(float64(min(i, 63))/20), 2) }, Pop},
		"the rail":      {func(i int, v float64) float64 { return []float64{3200, v}[min(1, i/1000)] }, Saturated},
	} {
		h := icadata.NewHead(40, rate, 1)
		h.Blink(0.25, 4)
		for r := at; r < h.X.RawMatrix().Rows; r++ {
			h.X.Set(r, 9, c.change(r-at, h.X.At(r, 9)))
		}
		set := prepare(t, table.InMemory{Dense: h.X}, Options{Rate: rate, HighPass: 1, EEG: true})
		if peak := floats.Norm(mat.Col(nil, 9, set.X), math.Inf(1)); peak > 100 {
			t.Errorf("%s: the copy still reaches %.0f", name, peak)
		}
		if c.kind == sound && set.LeftOut != nil {
			t.Errorf("%s: left out %v", name, set.LeftOut)
		} else if f := set.LeftOut; c.kind != sound && (len(f) != 1 || f[0].Channel != 9 || f[0].From > at || f[0].From < at-rate || set.Source(f[0].From) != f[0].To) {
			t.Errorf("%s: left out %v", name, f)
		}
	}
}

func TestALooseCapIsLeftOutAndBurstsOfBlinksAreNot(t *testing.T) {
	const rate = 128
	for name, loosen := range map[string]func(h *icadata.Head){
		"all electrodes": func(h *icadata.Head) { h.Loosen(12, 20, 5, 900, false) },
		"two, mildly":    func(h *icadata.Head) { h.Loosen(2, 20, 5, 200, false) },
		"one":            func(h *icadata.Head) { h.Loosen(1, 20, 5, 300, false) },
		"the reference":  func(h *icadata.Head) { h.Loosen(12, 20, 5, 300, true) },
		"under hum":      func(h *icadata.Head) { h.Loosen(12, 20, 5, 300, false); h.Hum(50, 2000) },
	} {
		h := icadata.NewHead(60, rate, 1)
		h.Bursts(12, 0.3, 5, 35, 50)
		loosen(h)
		f := prepare(t, table.InMemory{Dense: h.X}, Options{Rate: rate, HighPass: 1, EEG: true}).LeftOut
		if len(f) != 1 || f[0].Kind != Upheaval || f[0].From > 20*rate || f[0].From < 18*rate || f[0].To < 25*rate || f[0].To > 28*rate {
			t.Errorf("%s: left out %v", name, f)
		}
	}
}

func TestSlowIsWhatTheFilterTook(t *testing.T) {
	h := icadata.NewHead(40, 128, 1)
	h.Blink(0.3, 4)
	h.Loosen(12, 20, 3, 900, false)
	h.X.Apply(func(r, _ int, v float64) float64 { return min(v+100*math.Sin(float64(r)/200), 250) }, h.X)
	set, first := prepare(t, table.InMemory{Dense: h.X}, Options{Rate: 128, HighPass: 1, EEG: true}), append([]float64{1}, make([]float64, 11)...)
	slow := make([]float64, set.X.RawMatrix().Rows)
	set.Slow(slow, first)
	var signal, miss float64
	for r, v := range slow {
		want := h.X.At(set.Source(r), 0) - set.X.At(r, 0)
		signal, miss = signal+want*want, miss+(v-want)*(v-want)
	}
	if gain := 10 * math.Log10(signal/miss); len(set.Parts()) < 3 || gain < 35 {
		t.Errorf("it is right to %.1f dB, over %d parts", gain, len(set.Parts()))
	}
}

func TestClippedBlinksLoseOnlyTheirTops(t *testing.T) {
	h := icadata.NewHead(40, 250, 1)
	h.Blink(0.3, 4)
	h.X.Apply(func(_, _ int, v float64) float64 { return min(v, 150) }, h.X)
	clipped := floats.Count(func(v float64) bool { return v == 150 }, mat.Col(nil, 0, h.X))
	set := prepare(t, table.InMemory{Dense: h.X}, Options{Rate: 250, EEG: true})
	left := floats.Count(func(v float64) bool { return v == 150 }, mat.Col(nil, 0, set.X))
	if lost := 10_000 - set.X.RawMatrix().Rows; 10*left > clipped || lost > 2*clipped {
		t.Errorf("of %d clipped rows, %d are left, and %d rows went", clipped, left, lost)
	}
}

func TestOtherDataLosesAFewWildSamplesButNoSourceOfSpikesOrEdges(t *testing.T) {
	if got := prepare(t, table.InMemory{Dense: icadata.Waves().Channels}, Options{}).LeftOut; got != nil {
		t.Errorf("left out %v of clean waves", got)
	}
	for spikes, want := range map[int]int{3: 3, 6: 0} {
		x := icadata.Uniform().Channels
		for i := range spikes {
			x.Set(250+450*i, 0, 1000)
		}
		if got := prepare(t, table.InMemory{Dense: x}, Options{}).LeftOut; len(got) != want {
			t.Errorf("%d spikes: left out %v", spikes, got)
		}
	}
}

// ramp is a recording of any length, whose channels hold the row's index.
type ramp int

func (r ramp) Dims() (rows, columns int) { return int(r), 2 }

func (ramp) Read(dst *mat.Dense, from int) error {
	for i := range dst.RawMatrix().Data[:2*dst.RawMatrix().Rows] {
		dst.RawMatrix().Data[i] = float64(from + i/2)
	}
	return nil
}

func TestALongRecordingGivesACopyOfBoundedSizeFromAllThroughIt(t *testing.T) {
	const rows = 8 * 3600 * 512
	set := prepare(t, ramp(rows), Options{Rate: 512, EEG: true})
	last := set.X.RawMatrix().Rows - 1
	if last >= maxRows || set.Rate != 256 || set.Source(last) != rows-2 || set.X.At(last/3, 0) != float64(set.Source(last/3))+0.5 {
		t.Errorf("%d rows at %v Hz, the last from %d", last+1, set.Rate, set.Source(last))
	}
}
