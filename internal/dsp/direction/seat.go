package direction

import "math"

// seatDegrees is how far to either side a talker is still in one seat.
const seatDegrees = 12

// A seat finds the azimuth from which a talker has spoken most. A mean would put one who changed seats between them.
type seat struct {
	votes [360]float64 // Each is a parabola, so the peak of their sum is the mean of those near it.
	best  int
}

// add counts an azimuth, and returns the seat's.
func (s *seat) add(degrees float64) float64 {
	for d := math.Ceil(degrees - seatDegrees); d < degrees+seatDegrees; d++ {
		at := (int(d) + 360) % 360
		s.votes[at] += seatDegrees*seatDegrees - (d-degrees)*(d-degrees)
		if s.votes[at] > s.votes[s.best] {
			s.best = at
		}
	}
	before, peak, after := s.votes[(s.best+359)%360], s.votes[s.best], s.votes[(s.best+1)%360]
	return wrap(float64(s.best) + (after-before)/(2*(2*peak-before-after)+1e-9))
}
