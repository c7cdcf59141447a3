package level

import (
	"math"
	"testing"
)

func TestAPeakRisesAtOnceAndFadesToZero(t *testing.T) {
	var p Peak
	decay := Decay(0.01, 0.1)
	p.Follow(2, decay)
	for range 10 {
		p.Follow(0.1, decay)
	}
	if math.Abs(float64(p)-2/math.E) > 1e-9 {
		t.Errorf("after one memory the peak is %v", p)
	}
	for range 1000 {
		p.Follow(0, decay)
	}
	if p != 0 {
		t.Errorf("in silence the peak stays at %v", p)
	}
}

func TestTheUsualLevelIgnoresPausesAndForgets(t *testing.T) {
	var u Usual
	for _, power := range []float64{1, 0.01, 3, 0} {
		u.Hear(power, 1, 10)
	}
	if u.Value != 2 {
		t.Errorf("the usual level is %v, want 2", u.Value)
	}
	for range 200 {
		u.Hear(8, 1, 10)
	}
	if math.Abs(u.Value-8) > 1e-6 {
		t.Errorf("the usual level is %v, want 8", u.Value)
	}
}
