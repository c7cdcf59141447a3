package recording

import (
	"cmp"
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// recentSeats is how many seats a sound is compared with.
const recentSeats = 6

// A seatModel is what sound from one seat looks like, wherever slips have moved it.
type seatModel struct {
	xcorr.Spectrum // The sum of its portraits.
	latest         portrait
	travel         float64 // Seconds by which its lag exceeds the clock's.
}

// A seatedSighting is one whose seat is known.
type seatedSighting struct {
	sighting
	seat *seatModel
}

// modelSeats returns those sightings that belong to a seat, in order. It assumes nothing about slips,
// except that most changes of talker have none.
func (p *pair) modelSeats(seen []sighting, drift float64) (seated []seatedSighting) {
	f := &slipFinder{pair: p, seen: seen, drift: drift}
	var seats []*seatModel // The last to be heard comes first.
	for _, group := range f.steadyGroups() {
		now := f.portrait(group)
		own, likeness := -1, minLikeness
		for i, seat := range seats[:min(len(seats), 2*recentSeats)] {
			if alike := f.likeness(seat.latest, now); alike > likeness {
				own, likeness = i, alike
			}
		}
		if own < 0 {
			own, seats = len(seats), append(seats, &seatModel{Spectrum: xcorr.NewSpectrum(p.bins)})
		}
		seat := seats[own]
		seats = slices.Insert(slices.Delete(seats, own, own+1), 0, seat)
		seat.latest = now
		vec.MulAdd(seat.Re, now.Re, float32(len(group)))
		vec.MulAdd(seat.Im, now.Im, float32(len(group)))
		for _, i := range group {
			seated = append(seated, seatedSighting{seen[i], seat})
		}
	}
	slices.SortFunc(seated, func(a, b seatedSighting) int { return cmp.Compare(a.t, b.t) })
	setTravels(seated, drift)
	return seated
}

// steadyGroups returns the numbers of sightings that are close in time and have one lag, two or more at a time.
func (f *slipFinder) steadyGroups() (groups [][]int) {
	taken := make([]bool, len(f.seen))
	for i, first := range f.seen {
		var group []int
		for j := i; !taken[i] && j < min(len(f.seen), i+2*examples) && len(group) < examples; j++ {
			if !taken[j] && math.Abs(f.travel(f.seen[j])-f.travel(first)) < seatSeconds/2 {
				group = append(group, j)
			}
		}
		for _, j := range group {
			taken[j] = true
		}
		if len(group) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

// likeness is as in likeliest, for portraits that are centred on the same peak.
func (f *slipFinder) likeness(a, b portrait) float64 {
	if a.common <= 0 || b.common <= 0 || math.Abs(a.balance-b.balance) > maxImbalance {
		return 0
	}
	x, y := f.steady(a.Spectrum), f.steady(b.Spectrum)
	return float64(vec.Dot(x.Re, y.Re)+vec.Dot(x.Im, y.Im)) / math.Sqrt(a.common*b.common)
}

// setTravels gives each seat the travel that its changes from and to earlier seats most agree on.
func setTravels(seated []seatedSighting, drift float64) {
	known := make(map[*seatModel]bool)
	for first, s := range seated {
		if known[s.seat] {
			continue
		}
		var travels []float64
		for i := max(1, first); i < min(len(seated), first+seatMemory); i++ {
			own, other := seated[i], seated[i-1]
			if other.seat == s.seat {
				own, other = other, own
			}
			if own.seat == s.seat && known[other.seat] {
				travels = append(travels, other.seat.travel+own.lag-other.lag-drift*(own.t-other.t))
			}
		}
		s.seat.travel, known[s.seat] = mode(travels, seatSeconds/2), true
	}
}

// mode returns the value that has most others within a distance, and of equals the nearest to the median.
func mode(values []float64, distance float64) (best float64) {
	middle, most := median(values), 0
	for _, v := range values {
		near := 0
		for _, other := range values {
			if math.Abs(other-v) < distance {
				near++
			}
		}
		if near > most || near == most && math.Abs(v-middle) < math.Abs(best-middle) {
			best, most = v, near
		}
	}
	return best
}
