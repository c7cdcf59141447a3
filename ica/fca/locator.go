package fca

import (
	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// lagsPerSample is how finely delays are searched, before interpolation.
const lagsPerSample = 2

// A sighting is where some onsets came from.
type sighting struct {
	position
	weight float32 // The share of cells that were onsets, times how well the position explains them.
}

// A locator finds the position that best explains a sum of onsets. It adds one microphone at a time to a
// beam of those before, at the delay where the two correlate most.
type locator struct {
	binHz      float64
	correlator *xcorr.Correlator
	steering   plane.Set // A complex number for each microphone in the beam, and zero for the others.
	cross      plane.Set
	wiring     wiring
}

func newLocator(mics, bins int, rate float64) *locator {
	return &locator{
		binHz: rate / float64(2*bins), correlator: xcorr.New(2 * bins * lagsPerSample),
		steering: plane.NewSet(2*mics, bins), cross: plane.NewSet(2, bins),
	}
}

// locate returns a sighting with weight if the onsets are many enough, and come from one position.
func (l *locator) locate(onsets plane.Hermitian) (dst sighting) {
	var total float32
	heard := 0
	for m := range onsets.Order {
		onsets.Diagonal(l.cross.At(0), m)
		dst.Gains[m] = plane.Sum(l.cross.At(0))
		total += dst.Gains[m]
		if dst.Gains[m] > 0 {
			heard++
		}
	}
	if total < leastOnsets || heard < 2 {
		return dst
	}
	var unevenness, explained float32
	for m := range onsets.Order {
		unevenness += square(dst.Gains[m] / total)
		dst.Gains[m] = sqrt(dst.Gains[m] / total)
	}
	first := dst.loudest(onsets.Order)
	l.steering.Clear()
	dst.inverted = l.wiring.inverted
	plane.Fill(l.steering.At(2*first), dst.inverted.sign(first)*dst.Gains[first])
	for i := 1; i < onsets.Order; i++ {
		explained += l.join(&dst, onsets, (first+i)%onsets.Order)
	}
	if heard > 2 { // The first had no others to go by, so it leaves and joins again.
		own := l.steering.Numbers(first, first+1)
		own.Clear()
		onsets.RowTimes(l.cross, first, l.steering)
		explained -= 2 * dst.inverted.sign(first) * dst.Gains[first] * plane.Sum(l.cross.At(0))
		explained += l.join(&dst, onsets, first)
	}
	chance := 1 / float32(heard)
	focus := (explained/total + gainFocus*(unevenness-chance)) / (1 - chance)
	dst.weight = total * (focus - leastFocus) / (1 - leastFocus)
	if !l.wiring.settle(onsets.Order) {
		dst.weight = 0
	}
	return dst
}

// join adds a microphone to the beam, and returns how much more of the onsets that explains.
func (l *locator) join(dst *sighting, onsets plane.Hermitian, m int) float32 {
	if dst.Gains[m] == 0 {
		return 0
	}
	onsets.RowTimes(l.cross, m, l.steering)
	profile := l.correlate(dst.inverted.sign(m))
	lag, trough := l.summit(profile)
	peak, depth := float32(profile.Between(lag)), -float32(profile.At(trough))
	if trough == 0 && depth > peak { // In a mix, each source has a sign of its own.
		lag, peak, dst.inverted = 0, depth, dst.inverted^1<<m
	} else {
		l.wiring.hear(m, 2*dst.Gains[m]*(peak-depth))
	}
	dst.Delays[m] = float32(lag / (l.binHz * float64(len(profile))))
	steer(l.steering.Numbers(m, m+1), dst.Delays[m], dst.inverted.sign(m)*dst.Gains[m], l.binHz)
	return 2 * dst.Gains[m] * peak
}

// correlate returns the correlation whose spectrum is cross, times a sign.
func (l *locator) correlate(sign float32) xcorr.Profile {
	re, im := l.cross.Complex(0)
	gain := sign * float32(l.correlator.Size()) / 2
	vec.Scale(l.correlator.Cross.Re[:len(re)], re, gain)
	vec.Scale(l.correlator.Cross.Im[:len(im)], im, gain)
	return l.correlator.Profile()
}

// summit returns the lag at which a correlation peaks, and that of the lowest point nearby.
func (l *locator) summit(profile xcorr.Profile) (lag float64, trough int) {
	most := len(profile) / 3
	at := profile.Highest(-most, most)
	// Most arrays are small, so a long delay must be clearly better.
	short := min(most, int(shortDelay*l.binHz*float64(len(profile))))
	if near := profile.Highest(-short, short); profile.At(near) > longDoubt*profile.At(at) && max(near, -near) < short {
		at = near
	}
	around := [3]float64{profile.At(at - 1), profile.At(at), profile.At(at + 1)}
	return float64(at-1) + xcorr.Summit(around[:], 1), profile.Lowest(at-short, at+short)
}
