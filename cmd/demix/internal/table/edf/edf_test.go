package edf

import (
	"bytes"
	"context"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

func open(file []byte) (*File, error) {
	return Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func all(s table.Samples) *mat.Dense {
	rows, columns := s.Dims()
	x := mat.NewDense(rows, columns, nil)
	return must(x, s.Read(x, 0))
}

// recording has two channels, of which one is upside down and in mV, around a slower one. It returns them in µV.
func recording(sampleBytes, records, perRecord int) ([]byte, *mat.Dense) {
	random := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(records*perRecord, 2, nil)
	x.Apply(func(int, int, float64) float64 { return 190*random.Float64() - 95 }, x)
	millivolts := mat.Col(nil, 1, x)
	for i := range millivolts {
		millivolts[i] /= 1000
	}
	return icadata.EDF(sampleBytes, records, 0.25,
		icadata.EDFSignal{Label: "Fp1", Unit: "\xb5V", Range: [2]float64{-100, 100}, Values: mat.Col(nil, 0, x)},
		icadata.EDFSignal{Label: "Status", Range: [2]float64{-100, 100}, Values: mat.Col(nil, 0, x)[:records]},
		icadata.EDFSignal{Label: "O2", Unit: "mV", Range: [2]float64{0.1, -0.1}, Values: millivolts}), x
}

func edited(file []byte, at int, text string) []byte {
	file = slices.Clone(file)
	copy(file[at:], text)
	return file
}

// perRecordAt is where that field of the first of a recording's four signals lies.
const perRecordAt = 256 + 4*216

func TestAnyRowsReadAsTheyWereWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, size := range [][3]int{{2, 9, 50}, {3, 9, 50}, {2, 9000, 1}, {3, 2, 100_000}} {
		file, want := recording(size[0], size[1], size[2])
		f := must(open(file))
		if rate := f.Rate(f.Signals[0]); rate != 4*float64(size[2]) || !f.Signals[0].IsVoltage() || !f.Signals[3].IsAnnotations() {
			t.Errorf("%v: rate %v, signals %q and %q", size, rate, f.Signals[0].Unit, f.Signals[3].Label)
		}
		for range 10 {
			from := random.IntN(size[1] * size[2])
			part := table.Rows(want, from, from+1+random.IntN(size[1]*size[2]-from))
			got := mat.NewDense(part.RawMatrix().Rows, 2, nil)
			if err := f.Samples([]int{0, 2}).Read(got, from); err != nil || !mat.EqualApprox(got, part, 101/math.Exp2(8*float64(size[0]))) {
				t.Fatalf("%v: the rows from %d differ, %v", size, from, err)
			}
		}
	}
}

func TestRewritingTheSameValuesChangesNoByte(t *testing.T) {
	for _, sampleBytes := range []int{2, 3} {
		whole, _ := recording(sampleBytes, 700, 50)
		for name, file := range map[string][]byte{
			"whole": whole, "of unknown length": edited(whole, 236, "-1      "), "stopped within a record": edited(whole, 236, "-1      ")[:len(whole)-9],
			"with a decimal comma": edited(whole, 244, "0,25"),
		} {
			f := must(open(file))
			var out bytes.Buffer
			if widened, err := f.Rewrite(t.Context(), &out, []int{0, 2}, f.Samples([]int{0, 2})); err != nil || widened != nil || !bytes.Equal(out.Bytes(), file) {
				t.Errorf("%d bytes, %s: the file changed; widened %q, %v", sampleBytes, name, widened, err)
			}
		}
	}
}

func TestValuesBeyondTheRangeNeitherWrapNorClip(t *testing.T) {
	for _, gain := range []float64{1.06, -3, 1234.567, 1e9} {
		file, x := recording(2, 9, 50)
		x.Scale(gain, x)
		f := must(open(file))
		var out bytes.Buffer
		widened := must(f.Rewrite(t.Context(), &out, []int{0, 2}, table.InMemory{Dense: x}))
		back := must(open(out.Bytes()))
		x.Sub(x, all(back.Samples([]int{0, 2})))
		if worst := max(mat.Max(x), -mat.Min(x)); len(widened) != 2 || worst > 0.002*math.Abs(gain) || out.Len() != len(file) {
			t.Errorf("gain %v: off by %v, widened %q", gain, worst, widened)
		}
		if !mat.Equal(all(back.Samples([]int{1})), all(f.Samples([]int{1}))) {
			t.Errorf("gain %v: the status changed", gain)
		}
	}
}

func TestOtherSignalsKeepTheAnnotations(t *testing.T) {
	file, x := recording(3, 9, 50)
	var out bytes.Buffer
	if err := must(open(file)).WriteOthers(t.Context(), &out, []string{"one", "two"}, table.InMemory{Dense: x}); err != nil {
		t.Fatal(err)
	}
	back := must(open(out.Bytes()))
	if len(back.Signals) != 3 || back.Signals[1].Label != "two" || !mat.EqualApprox(all(back.Samples([]int{0, 1})), x, 1e-4) {
		t.Error("the signals differ")
	}
	if n := bytes.Count(out.Bytes(), []byte("Augen zu, 闭眼")); n != 9 {
		t.Errorf("%d annotations are left of 9", n)
	}
}

func TestAHeaderThatLiesIsRefusedCheaply(t *testing.T) {
	file, _ := recording(2, 9, 50)
	for words, bad := range map[string][]byte{
		"which claims 9999 signals":    edited(file, 252, "9999"),
		"number of signals is \"0\"":   edited(file, 252, "0"),
		"length of a record is":        edited(file, 244, "NaN "),
		"only annotations":             edited(file, 244, "0   "),
		"record is \"-50\" for signal": edited(file, perRecordAt, "-50"),
		"before its first record":      edited(edited(file, perRecordAt, "99999999"), 236, "-1"),
		"which is the limit":           edited(file, perRecordAt, strings.Repeat("99999999", 4)),
		"ends inside its header":       file[:100],
		"does not start as":            bytes.Repeat([]byte("RIFF"), 999),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := open(bad)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), words) || used > 10<<20 {
			t.Errorf("got %v with %d bytes, want %q", err, used, words)
		}
	}
}

func TestWrongFieldsThatLeaveTheSamplesClearAreNotedAndPutRight(t *testing.T) {
	for _, sampleBytes := range []int{2, 3} {
		file, _ := recording(sampleBytes, 9, 50)
		record := (len(file) - 5*256) / 9
		shorter := edited(file, 236, "8")[:len(file)-record]
		for _, c := range []struct {
			note      string
			bad, want []byte
		}{
			{"the 2.000 s that remain of 2.250 s", file[:len(file)-1], shorter},
			{"the 2.000 s that remain of 2.250 s", file[:len(file)-record], shorter},
			{"that remain of", edited(file, 236, "99999999"), file},
			{`counts "3" records, but all 9`, edited(file, 236, "3"), file},
			{`counts "0" records`, edited(file, 236, "0"), file},
			{`counts "" records`, edited(file, 236, " "), file},
			{`version is "20160817"`, edited(file, 0, "20160817"), file},
			{`version is ""`, edited(file, 0, "        "), file},
			{`size as "256"`, edited(file, 184, "256 "), file},
			{`size as "1536"`, edited(file, 184, "1536"), file},
			{"from byte 1283", slices.Insert(edited(file, 184, "1283"), 1280, 0, 0, 0), file},
		} {
			f, err := open(c.bad)
			if err != nil {
				t.Fatalf("%d bytes, %s: %v", sampleBytes, c.note, err)
			}
			var copied, rewritten bytes.Buffer
			must(0, f.Copy(&copied))
			must(f.Rewrite(t.Context(), &rewritten, []int{0, 2}, f.Samples([]int{0, 2})))
			if len(f.Notes) != 1 || !strings.Contains(f.Notes[0], c.note) || !bytes.Equal(copied.Bytes(), c.want) || !bytes.Equal(rewritten.Bytes(), c.want) {
				t.Errorf("%d bytes, %s: a copy is wrong, or the notes are %q", sampleBytes, c.note, f.Notes)
			}
		}
	}
}

func TestRangesThatASampleCannotHoldStillGiveItsScale(t *testing.T) {
	const physicalMinAt, fieldStep = 256 + 4*104, 4 * 8
	file, _ := recording(2, 1, 50)
	want := all(must(open(file)).Samples([]int{0}))
	withRanges := func(ends ...string) []byte {
		out := file
		for i, text := range ends {
			out = edited(out, physicalMinAt+i*fieldStep, string(padded(text, 8)))
		}
		return out
	}
	unsigned := withRanges("-100", "100", "0", "65535")
	for i := range 50 {
		unsigned[5*256+2*i+1] ^= 0x80
	}
	for name, odd := range map[string][]byte{
		"too wide": withRanges("-300", "300", "-98303", "98302"), "unsigned": unsigned, "junk after NUL": withRanges("-100\x00ab", "100\x007"),
	} {
		f := must(open(odd))
		if !f.Signals[0].IsScaled() || !mat.EqualApprox(all(f.Samples([]int{0})), want, 1e-9) {
			t.Fatalf("%s: the values differ", name)
		}
		for _, gain := range []float64{-1, 2} {
			var scaled mat.Dense
			var out bytes.Buffer
			scaled.Scale(gain, want)
			must(f.Rewrite(t.Context(), &out, []int{0}, table.InMemory{Dense: &scaled}))
			if !mat.EqualApprox(all(must(open(out.Bytes())).Samples([]int{0})), &scaled, 0.004) {
				t.Errorf("%s: %v times the values do not come back", name, gain)
			}
		}
	}
}

func FuzzWhatOpensCanBeRewritten(f *testing.F) {
	for _, sampleBytes := range []int{2, 3} {
		file, _ := recording(sampleBytes, 2, 3)
		f.Add(file)
		f.Add(edited(file, 236, "-1"))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		f, err := open(file)
		if err != nil {
			return
		}
		for i, s := range f.Signals {
			if !s.IsScaled() {
				continue
			}
			var out bytes.Buffer
			if _, err := f.Rewrite(context.Background(), &out, []int{i}, f.Samples([]int{i})); err != nil {
				continue // A range near the limits of float64 overflows.
			}
			if _, err := open(out.Bytes()); err != nil || f.Notes == nil && out.Len() != len(file) {
				t.Fatalf("%d bytes became %d, %v", len(file), out.Len(), err)
			}
		}
	})
}
