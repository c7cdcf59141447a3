package fca

import "testing"

func TestDoubtAboutAMicrophoneEndsOneWayOrTheOther(t *testing.T) {
	for name, c := range map[string]struct {
		margin float32 // Of the sightings after the first.
		want   polarity
	}{"reversed": {wrongWiring / 2, 0b10}, "sound": {-wrongWiring / 2, 0}, "dead": {0, 0}} {
		var w wiring
		w.hear(1, wrongWiring/2)
		if w.settle(3) {
			t.Errorf("%s: a trough was believed", name)
		}
		for range 100 {
			w.hear(1, w.inverted.sign(1)*c.margin)
			w.settle(3)
		}
		if !w.settle(3) || w.inverted != c.want {
			t.Errorf("%s: ended as %+v", name, w)
		}
	}
}
