package roomtest

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Above returns the dB by which one sound's energy exceeds another's.
func Above(a, b []float32) float64 {
	return 10 * math.Log10(float64(vec.Dot(a, a))/float64(vec.Dot(b, b)))
}

// Fidelity returns the dB by which a sound exceeds the error in a copy of it, whose level counts too.
func Fidelity(got, want []float32) float64 {
	miss := slices.Clone(got)
	vec.MulAdd(miss, want, -1)
	return Above(want, miss)
}

// AtLeast fails the test if a figure is under its floor, or is no number. With -v it prints the figure.
func AtLeast(tb testing.TB, what string, got, floor float64) {
	tb.Helper()
	report := tb.Logf
	if enough := got >= floor; !enough {
		report = tb.Errorf
	}
	report("%s: %.1f, want at least %g", what, got, floor)
}

// AtMost is AtLeast for a ceiling.
func AtMost(tb testing.TB, what string, got, ceiling float64) {
	tb.Helper()
	report := tb.Logf
	if within := got <= ceiling; !within {
		report = tb.Errorf
	}
	report("%s: %.1f, want at most %g", what, got, ceiling)
}
