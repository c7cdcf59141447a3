package fca

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The Wiener filter's error is taken to be as the chooser expects, and the linear filter's is anything.
func TestTheBlendErrsLessThanEitherFilter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		energies := []float64{random.Float64(), random.Float64(), random.Float64()}
		wiener, linear := wienerError*contested(energies), math.Pow(10, -3*random.Float64())
		share := need(contested(energies), wiener+linear, 0)
		if blend := (1-share)*(1-share)*wiener + share*share*linear; blend >= min(wiener, linear) {
			t.Errorf("errors of %.3g and %.3g gave %.3g at a share of %.2f", wiener, linear, blend, share)
		}
	}
}

func TestALoneVoiceKeepsTheWienerFilter(t *testing.T) {
	if share := need(contested([]float64{1, 0, 0}), 0.01, 0.2); share > 0.01 {
		t.Errorf("the linear filter has a share of %g", share)
	}
}
