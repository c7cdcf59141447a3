package iva

import "testing"

func TestAnExpectedSourceGetsATrackHoweverDoubtful(t *testing.T) {
	for least, want := range []set{0b001, 0b001, 0b101, 0b111, 0b111} {
		a, c := assignment{tracks: 3, least: least}, envelopeCorrelation{}
		a.fill(3)
		for k, doubt := range []float64{0, 0.99, 0.9} {
			c.rows[k] = rowStats{level: 1 - doubt, modulation: 0.5, doubt: doubt}
		}
		for range 3 {
			if a.judge(&c, 10, 10, 1); a.talkers() != want {
				t.Errorf("with %d expected, the talkers are %03b, want %03b", least, a.talkers(), want)
			}
		}
	}
}
