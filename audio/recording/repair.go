package recording

import (
	"cmp"
	"math"
	"slices"
)

const (
	// mostCut is the most sound, in seconds, that is dropped to keep a file in step with its reference.
	// It is less than a syllable. If a file has more to spare, it is the reference that lost some.
	mostCut = 0.05

	// Slips of two files that lie within sameMoment seconds, and differ by less than sameSize, are one event.
	sameMoment, sameSize = 3, 0.005
)

// findGaps returns, for each reference, the times at which it lost audio that another file has, with
// lengths in whole frames of the output. It moves slips that drop only silence onto that silence.
func findGaps(placements []placement, rate float64) map[int][]slip {
	gaps := make(map[int][]slip)
	for _, p := range placements {
		for i := range p.slips {
			s := &p.slips[i]
			if s.seconds <= mostCut || p.findSilence(s) || slices.ContainsFunc(gaps[p.ref], s.coincides) {
				continue
			}
			gaps[p.ref] = append(gaps[p.ref], slip{t: s.t, seconds: math.Round(s.seconds/(1+p.drift)*rate) / rate})
		}
	}
	for _, own := range gaps {
		slices.SortFunc(own, byTime)
	}
	return gaps
}

func byTime(a, b slip) int { return cmp.Compare(a.t, b.t) }

func (s slip) coincides(gap slip) bool {
	return math.Abs(s.t-gap.t) < sameMoment && math.Abs(s.seconds-gap.seconds) < sameSize+maxDrift*gap.seconds
}

// findSilence looks near a slip for as much silence as it would drop.
func (p placement) findSilence(s *slip) bool {
	const cell, reach = 1.0 / cellsPerSecond, 15 // Cells.
	own := s.t + p.lag(s.t) - s.seconds
	for i := range 2 * reach {
		shift := float64((i+1)/2*(1-i%2*2)) * cell // 0, -1, 1, -2 and so on.
		if p.silent(own+shift+cell, own+shift+s.seconds) {
			s.t = max(0, s.t+shift)
			return true
		}
	}
	return false
}

// A mendedClock is a file's clock against a reference whose gaps have been filled with silence. Its slips
// are in the time of that.
type mendedClock struct {
	clock
	gaps []slip // In the same time.
}

// around returns the clock that a file has once its reference's gaps are filled.
func (c clock) around(gaps []slip) mendedClock {
	m, own := mendedClock{clock: c}, slices.Clone(c.slips)
	m.slips = nil
	mended := func(t float64) float64 {
		filled := 0.0
		for _, gap := range gaps {
			if gap.t < t {
				filled += gap.seconds
			}
		}
		return t + filled
	}
	for _, gap := range gaps {
		m.gaps = append(m.gaps, slip{t: mended(gap.t), seconds: gap.seconds})
		if i := slices.IndexFunc(own, func(s slip) bool { return s.coincides(gap) }); i >= 0 {
			own = slices.Delete(own, i, i+1) // This file has what the reference lacks.
		} else {
			m.slips = append(m.slips, slip{t: mended(gap.t), seconds: -gap.seconds * (1 + c.drift)})
		}
	}
	for _, s := range own {
		m.slips = append(m.slips, slip{t: mended(s.t), seconds: s.seconds})
	}
	slices.SortFunc(m.slips, byTime)
	return m
}

// wanderAt returns the wander at a time of the mended reference.
func (m mendedClock) wanderAt(t float64) float64 {
	recorded := t
	for _, gap := range m.gaps {
		recorded -= max(0, min(gap.seconds, t-gap.t))
	}
	return m.wander.at(recorded)
}

// route returns the file's route through an output that starts lead seconds before the reference.
func (m mendedClock) route(lead, rate, fileRate float64, frames int64) route {
	step := (1 + m.drift) * fileRate / rate
	whole := func(frames float64) float64 { return frames }
	if step == 1 && m.wander == nil {
		whole = math.Round // Part of a frame is not worth resampling for.
	}
	frameAt := func(t float64) int64 { return int64(math.Round((t + lead) * rate)) }
	wanderAt := func(frame int64) float64 { return m.wanderAt(float64(frame)/rate-lead) * fileRate }

	starts := []int64{0}
	for _, s := range m.slips {
		starts = append(starts, frameAt(s.t))
	}
	for i := range m.wander {
		starts = append(starts, frameAt((float64(i)+0.5)*knotSeconds), frameAt((float64(i)+1.5)*knotSeconds))
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)

	r := route{frames: frames}
	for i, at := range starts {
		l := leg{at: at, start: whole(m.offset*fileRate) + float64(at-frameAt(0))*step + wanderAt(at), step: step}
		for _, s := range m.slips {
			if frameAt(s.t) <= at {
				l.start += whole(s.seconds * fileRate)
			}
		}
		if i+1 < len(starts) {
			l.step += (wanderAt(starts[i+1]) - wanderAt(at)) / float64(starts[i+1]-at)
		}
		r.legs = append(r.legs, l)
	}
	return r
}
