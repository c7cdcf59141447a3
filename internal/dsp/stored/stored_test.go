package stored_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

func TestAMatrixComesBackToWithinItsRounding(t *testing.T) {
	const order, bins = 3, 16
	random, x, ones, trace := rand.New(rand.NewPCG(1, 1)), plane.NewSet(2*order, bins), plane.New(bins), plane.New(bins)
	for i := range x.Len() {
		for bin := range bins {
			x.At(i)[bin] = float32(random.NormFloat64() * math.Exp(float64(bin-8)))
		}
	}
	want, got := plane.NewHermitian(order, bins), plane.NewHermitian(order, bins)
	plane.Fill(ones, 1)
	want.Update(ones, x, ones)
	want.Trace(trace)

	var file bytes.Buffer
	w, r, entries := stored.Writer{To: &file}, stored.Reader{From: &file}, stored.NewEntries(order, bins)
	w.PutRounded(stored.Entries(want, bins), trace)
	r.GetRounded(entries, trace)
	stored.SetEntries(got, entries)
	for i := range entries.Len() {
		for bin, v := range stored.Entries(got, bins).At(i) {
			if miss := math.Abs(float64(v - stored.Entries(want, bins).At(i)[bin])); miss > float64(trace[bin])/60000 {
				t.Fatalf("plane %d, bin %d is off by %g of %g", i, bin, miss, trace[bin])
			}
		}
	}
	if w.Err != nil || r.Err != nil || file.Len() > 0 {
		t.Errorf("errors %v and %v, with %d bytes left", w.Err, r.Err, file.Len())
	}
}

func TestAReaderKeepsItsFirstError(t *testing.T) {
	for v, want := range map[float64]error{0.5: io.EOF, 2: stored.ErrImpossible, math.NaN(): stored.ErrImpossible} {
		var file bytes.Buffer
		(&stored.Writer{To: &file}).Put(float32(v))
		r, dst := stored.Reader{From: &file}, make([]float32, 1)
		r.GetWithin(dst, 0, 1)
		r.GetWithin(dst, 0, 0)
		if !errors.Is(r.Err, want) {
			t.Errorf("%v gave %v, want %v", v, r.Err, want)
		}
	}
}
