package recording

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// Lags that differ by less than seatSeconds are of one seat. No slip under twice that is looked for.
	seatSeconds = 0.0004

	// driftDoubt is how far the drift may be from its rough value, by error or by wandering.
	driftDoubt = 5e-6

	// A seat is forgotten once there have been so many sightings without it.
	seatMemory = 300

	// A head that sways by 2 cm moves the phase little below steadyHertz.
	steadyHertz = 1500

	// examples is how many sightings on each side of a suspected slip are compared.
	examples = 4

	// The same talker in the same seat is at least this alike, echoes and all, and this many dB alike in
	// balance. Two seats in a dry room come near that, but never near sureLikeness.
	minLikeness, sureLikeness, maxImbalance = 0.86, 0.96, 8
)

// A slip is a jump of the lag, where one of two recorders lost or gained time.
type slip struct {
	t, seconds float64
	measured   float64 // Seconds between the sightings that gave its size, which so rests on the drift.
}

// A seat is where a talker has been heard from, known by its lag.
type seat struct {
	latest      []int // Up to examples of its sightings, by their numbers.
	born, heard int   // Its first sighting and its last.
}

// A slipFinder tells slips from changes of talker. Both move the lag by some milliseconds, but after a
// slip it is the same signature that has moved, and so has every other talker's.
type slipFinder struct {
	*pair
	seen    []sighting
	drift   float64
	seats   []*seat
	settled []float64 // For each sighting so far, its lag less drift and slips.
	slipped float64   // In all, so far.
	slips   []slip
	profile *delayProfile
}

func (p *pair) findSlips(seen []sighting, drift float64) []slip {
	f := &slipFinder{pair: p, seen: seen, drift: drift, profile: newDelayProfile()}
	for i, s := range seen {
		f.seats = slices.DeleteFunc(f.seats, func(seat *seat) bool { return i-seat.heard > seatMemory })
		if i > 0 && (f.seatOf(s, 0) == nil || jumps(seen[i-1], s)) {
			f.examine(i)
		}
		f.sit(i)
	}
	return f.slips
}

// travel returns what is left of a sighting's lag without the drift and the slips so far.
func (f *slipFinder) travel(s sighting) float64 { return s.lag - f.slipped - f.drift*s.t }

// seatOf returns the seat of a sighting, if there had been one more slip of the given size, or else nil.
func (f *slipFinder) seatOf(s sighting, slip float64) (nearest *seat) {
	least := math.Inf(1)
	for _, seat := range f.seats {
		if miss := math.Abs(f.travel(s) - slip - f.settled[seat.heard]); miss < least && miss < seatSeconds+f.doubt(seat, s) {
			nearest, least = seat, miss
		}
	}
	return nearest
}

// doubt returns how far a seat's lag may have crept by the time of a sighting.
func (f *slipFinder) doubt(seat *seat, s sighting) float64 {
	return driftDoubt * (s.t - f.seen[seat.heard].t)
}

// sit gives a sighting its seat, which follows a talker who leans or walks.
func (f *slipFinder) sit(i int) {
	own := f.seatOf(f.seen[i], 0)
	if own == nil {
		own = &seat{born: i}
		f.seats = append(f.seats, own)
	}
	own.latest, own.heard = append(own.latest[max(0, len(own.latest)-examples+1):], i), i
	f.settled = append(f.settled, f.travel(f.seen[i]))
}

// examine records a slip just before a sighting from no known seat, if that is what happened.
func (f *slipFinder) examine(i int) {
	first, certain := f.seen[i], jumps(f.seen[i-1], f.seen[i])
	var after []int
	for j := i; j < min(len(f.seen), i+4*examples) && len(after) < examples; j++ {
		if math.Abs(f.travel(f.seen[j])-f.travel(first)) < seatSeconds {
			after = append(after, j)
		}
	}
	if len(after) < 2 && !certain {
		return
	}
	now := f.portrait(after)
	moved, size, likeness := f.likeliest(now)
	switch {
	case likeness >= minLikeness && certain:
	case likeness >= minLikeness && math.Abs(size) > 2*seatSeconds+f.doubt(moved, first) && (likeness >= sureLikeness || !f.refuted(i, moved, size)):
	case certain: // Nobody spoke on both sides, so the size is off by what their seats differ.
		moved, size = f.seatOf(f.seen[i-1], 0), f.travel(first)-f.settled[i-1]
	default:
		return
	}
	// A seat that was first heard since may be on either side of the slip, so it tells nothing.
	f.seats = slices.DeleteFunc(f.seats, func(s *seat) bool { return s.born > moved.heard })
	last := slices.MaxFunc(f.seats, func(a, b *seat) int { return a.heard - b.heard })
	measured := now.t - f.portrait(moved.latest).t
	f.slips = append(f.slips, slip{t: f.locate(f.portrait(last.latest), now, size), seconds: size, measured: measured})
	f.slipped += size
}

// A portrait sums up some sightings of one seat.
type portrait struct {
	xcorr.Spectrum         // The mean of their signatures, each with its own lag undone.
	common         float64 // The energy of the steady band that they have in common, or 0 for only one.
	t, travel      float64 // The means.
	balance        float64 // The median.
	first, last    sighting
}

func (f *slipFinder) portrait(numbers []int) portrait {
	n := float64(len(numbers))
	p := portrait{Spectrum: xcorr.NewSpectrum(f.bins), first: f.seen[numbers[0]], last: f.seen[numbers[len(numbers)-1]]}
	var balances []float64
	var alone float64 // The energy of each signature by itself, on average.
	for _, i := range numbers {
		s, travel := f.seen[i], f.travel(f.seen[i])
		if i < len(f.settled) {
			travel = f.settled[i]
		}
		own := f.signature(s.t, s.lag, f.drift)
		vec.MulAdd(p.Re, own.Re, float32(1/n))
		vec.MulAdd(p.Im, own.Im, float32(1/n))
		alone += energyOf(f.steady(own.Spectrum)) / n
		p.t, p.travel, balances = p.t+s.t/n, p.travel+travel/n, append(balances, f.balance(s))
	}
	p.balance = median(balances)
	if n > 1 {
		p.common = (n*energyOf(f.steady(p.Spectrum)) - alone) / (n - 1)
	}
	return p
}

// steady returns the band in which a seat's echoes outlast a nod.
func (f *slipFinder) steady(s xcorr.Spectrum) xcorr.Spectrum {
	bins := min(f.bins, steadyHertz*frameSize/analysisRate)
	return xcorr.Spectrum{Re: s.Re[:bins], Im: s.Im[:bins]}
}

// likeliest returns the seat that is most like a portrait, the slip that would have moved it there, and
// the likeness. That is 1 if they differ no more than each one's sightings do among themselves.
func (f *slipFinder) likeliest(now portrait) (best *seat, size, likeness float64) {
	for _, seat := range f.seats {
		if len(seat.latest) < 2 {
			continue
		}
		then := f.portrait(seat.latest)
		if then.common <= 0 || now.common <= 0 || math.Abs(then.balance-now.balance) > maxImbalance {
			continue
		}
		const reach = int(roomSeconds * fineRate)
		f.profile.cross(f.steady(then.Spectrum), f.steady(now.Spectrum))
		at := f.profile.values.Highest(-reach, reach)
		if alike := f.profile.sample(at) / math.Sqrt(then.common*now.common); alike > likeness {
			f.profile.cross(then.Spectrum, now.Spectrum) // The whole band times it better.
			at = f.profile.values.Highest(at-oversampling, at+oversampling)
			best, size, likeness = seat, now.travel-then.travel+summit(f.profile.values, at)/fineRate, alike
		}
	}
	return best, size, likeness
}

// refuted reports whether the next talkers to tell are heard where they were, so that only one has moved.
func (f *slipFinder) refuted(i int, moved *seat, size float64) bool {
	const votes, patience = 3, 60 // Sightings.
	var stayed, slipped int
	for _, s := range f.seen[i:min(len(f.seen), i+patience)] {
		switch without, with := f.seatOf(s, 0), f.seatOf(s, size); {
		case stayed+slipped == votes:
		case with == nil && without != nil && len(without.latest) > 1:
			stayed++
		case without == nil && with != nil && with != moved:
			slipped++
		}
	}
	return stayed > max(1, slipped)
}

// locate returns the time up to which the sound is best explained as before a slip, and from which as after it.
func (f *slipFinder) locate(before, after portrait, size float64) float64 {
	const finestStep, mostSteps = 0.02, 500
	lost := max(0, -size) // The reference has this much that the other file lacks.
	from, to := before.last.t-windowSeconds/2, after.first.t+windowSeconds/2-lost
	frame := xcorr.NewSpectrum(f.bins)
	fit := func(p portrait, t float64, near sighting) float64 {
		frame.Clear()
		f.addFrame(frame, t, near.lag+f.drift*(t-near.t))
		return float64(vec.Dot(frame.Re, p.Re)+vec.Dot(frame.Im, p.Im)) / math.Sqrt(energyOf(p.Spectrum))
	}
	best, step := from, max(finestStep, (to-from)/mostSteps)
	for t, score, highest := from, 0.0, 0.0; t < to; t += step {
		score += fit(before, t, before.last) - fit(after, t+lost, after.first)
		if score > highest {
			best, highest = t+step/2, score
		}
	}
	return max(0, best)
}
