package fca

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// mostMics is stream.MaxMics.
const mostMics = 16

// A position says where a sound comes from without any geometry: by when, and how strongly, its direct
// path reaches each microphone.
type position struct {
	Delays [mostMics]float32 // Seconds. Only their differences matter.
	Gains  [mostMics]float32 // Their squares add up to 1.

	inverted polarity // It has no bearing on distances.
}

// A ruler is what distances depend on.
type ruler struct {
	mics       int
	gainWeight float32 // How much gains count.
	finest     float32 // Seconds. Positions whose delays differ by less are alike.
	angle      float32 // As strictness.finestAngle.
	faulty     uint16  // A bit for each microphone that is not usable.
}

// distance is 0 between equal positions, and about 1 between those that the microphones tell apart well.
// It is a smooth model of how little of one's sound a beam at the other picks up.
func (p *position) distance(q *position, r ruler) float32 {
	mics := r.mics
	own, other, _ := p.apertures(q, mics)
	scale := max(r.finest*r.finest, r.angle*r.angle*min(own, other)) // The other may have an echo's delay.
	apart, pairs := float32(0), float32(1e-9)
	for i := range mics {
		for j := range i {
			miss := square(p.Delays[i]-p.Delays[j]-q.Delays[i]+q.Delays[j]) / scale
			w := 2 * p.Gains[i] * p.Gains[j] * q.Gains[i] * q.Gains[j]
			apart, pairs = apart+w*(1-1/(1+miss/2+miss*miss/8)), pairs+w
		}
	}
	even, alike := 1-1/float32(mics), square(p.gainLikeness(q, r))
	if max(p.spread(mics), q.spread(mics)) < shortDelay { // On so small an array, uneven gains are the microphones' own.
		apart *= alike * min(even/pairs, mostUnevenness)
	}
	return (r.gainWeight*(1-alike) + apart) / even
}

// shift returns the root mean square of the seconds by which the delays of two positions differ. Unlike
// distance, it has no bound.
func (p *position) shift(q *position, mics int) float32 {
	_, _, between := p.apertures(q, mics)
	return sqrt(between)
}

// apertures returns the mean square, over the pairs of microphones that hear both positions, of the delay that
// each position makes and of the difference between those.
func (p *position) apertures(q *position, mics int) (own, other, between float32) {
	pairs := float32(1e-9)
	for i := range mics {
		for j := range i {
			w, a, b := p.Gains[i]*p.Gains[j]*q.Gains[i]*q.Gains[j], p.Delays[i]-p.Delays[j], q.Delays[i]-q.Delays[j]
			pairs, own, other, between = pairs+w, own+w*a*a, other+w*b*b, between+w*square(a-b)
		}
	}
	return own / pairs, other / pairs, between / pairs
}

// gainLikeness is 1 for positions that each usable microphone hears equally well.
func (p *position) gainLikeness(q *position, r ruler) float32 {
	var both, own, other float32
	for m := range r.mics {
		if r.faulty>>m&1 == 0 {
			both, own, other = both+p.Gains[m]*q.Gains[m], own+square(p.Gains[m]), other+square(q.Gains[m])
		}
	}
	return both / sqrt(own*other+1e-12)
}

// offset returns what must be added to q's delays to bring most of them to p's.
func (p *position) offset(q *position, mics int) float32 {
	var room [mostMics]float32
	offsets := room[:mics]
	for m := range offsets {
		offsets[m] = p.Delays[m] - q.Delays[m]
	}
	slices.Sort(offsets)
	return offsets[mics/2]
}

// rebase counts the delays from the first microphone. What they have in common would otherwise drift without bound.
func (p *position) rebase(mics int) {
	for m := mics - 1; m >= 0; m-- {
		p.Delays[m] -= p.Delays[0]
	}
}

// loudest returns the microphone that hears p best.
func (p *position) loudest(mics int) (mic int) {
	for m := range mics {
		if p.Gains[m] > p.Gains[mic] {
			mic = m
		}
	}
	return mic
}

// own returns the microphone that p is close to, or people.NoMic. The others hear it much fainter, but for one
// that may hear it well after.
func (p *position) own(mics int) int {
	mic := p.loudest(mics)
	least := square(p.Gains[mic]) / closeLead
	for m := range mics {
		if square(p.Gains[m]) > least && p.Delays[m] < p.Delays[mic] {
			mic = m
		}
	}
	rivals := 0
	for m := range mics {
		if m == mic || square(p.Gains[m]) <= least {
			continue
		}
		rivals++
		if rivals > 1 || p.Delays[m] < p.Delays[mic]+shortDelay {
			return people.NoMic
		}
	}
	return mic
}

// spread returns the seconds between the first microphone to hear p and the last.
func (p *position) spread(mics int) float32 {
	return slices.Max(p.Delays[:mics]) - slices.Min(p.Delays[:mics])
}

// spaced reports whether p is heard by microphones that lie further apart than those of any tabletop array.
func (p *position) spaced(mics int) bool { return p.spread(mics) > shortDelay }

// steer sets a complex number to the spectrum of a delay, in seconds, times a gain.
func steer(dst plane.Set, delay, gain float32, binHz float64) {
	sin, cos := math.Sincos(-2 * math.Pi * binHz * float64(delay))
	dst.SetSpiral(complex(float64(gain), 0), complex(cos, sin))
}

func square(x float32) float32 { return x * x }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
