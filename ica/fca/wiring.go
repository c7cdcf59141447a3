package fca

// A polarity has a bit for each microphone that is wired in reverse.
type polarity uint16

func (p polarity) sign(mic int) float32 { return float32(1 - 2*int(p>>mic&1)) }

// A wiring finds the polarity. Between such a microphone and the others, the correlation of direct sound has
// a trough instead of its peak, and the peaks on either side give false delays.
type wiring struct {
	inverted polarity
	evidence [mostMics]float32 // That each is as inverted says, in the weights of sightings.
}

// hear takes how far a microphone's peak passes the depth of its trough.
func (w *wiring) hear(mic int, margin float32) {
	w.evidence[mic] = min(w.evidence[mic]+margin, mostWiring)
}

// settle follows each sighting, and reports whether that can be believed.
func (w *wiring) settle(mics int) (sure bool) {
	worst := 0
	for m := range mics {
		w.evidence[m] = max(w.evidence[m], doubtKept*w.evidence[m]) // Or one that dies in doubt would stop all sightings.
		if w.evidence[m] < w.evidence[worst] {
			worst = m
		}
	}
	least := w.evidence[worst]
	if least < wrongWiring {
		w.inverted ^= 1 << worst
		w.evidence = [mostMics]float32{}
	}
	return least >= doubtedWiring
}
