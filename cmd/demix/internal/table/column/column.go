// Package column tells the columns of a table that hold measurements from those that only go along
// with them, by their names and their values.
package column

import (
	"math"
	"slices"
)

// A Role is what a column is for. Other than Channel, it completes the sentence "the column ...".
type Role string

// The roles.
const (
	Channel  Role = ""
	Clock    Role = "holds times"
	Counter  Role = "is a counter or a clock"
	Marker   Role = "holds markers"
	Label    Role = "holds text"
	Constant Role = "is constant"
	Missing  Role = "has no values, like a missing electrode"
)

const (
	// maxLevels is the most values that a column of codes is taken to have, and rowsPerLevel how many
	// rows it takes for so few to be no accident.
	maxLevels, rowsPerLevel = 16, 8

	// minRun is how many steps in one direction are no accident.
	minRun = 30

	// mostly is the share of steps that leaves room for a counter's wraps and a marker's events.
	mostly = 0.9

	// unixSeconds is a day in 2001.
	unixSeconds = 1e9
)

// A Profile sums up a column's numbers as they go by. The zero value has seen none.
type Profile struct {
	count        int
	first, last  float64
	levels       []float64 // The first maxLevels+1 distinct values.
	fractional   bool
	rises, falls int

	step, leastStep, greatestStep float64
	likeSteps                     int // Those within a factor of 2 of the step before.
}

// Add takes the next number, which must be finite.
func (p *Profile) Add(v float64) {
	if len(p.levels) <= maxLevels && !slices.Contains(p.levels, v) {
		p.levels = append(p.levels, v)
	}
	p.fractional = p.fractional || v != math.Trunc(v)
	p.count++
	if p.count == 1 {
		p.first, p.last, p.leastStep, p.greatestStep = v, v, math.Inf(1), math.Inf(-1)
		return
	}
	step := v - p.last
	p.rises += oneIf(step > 0)
	p.falls += oneIf(step < 0)
	p.likeSteps += oneIf(math.Abs(step-1.25*p.step) <= 0.75*math.Abs(p.step))
	if step < p.leastStep {
		p.leastStep = step
	}
	if step > p.greatestStep {
		p.greatestStep = step
	}
	p.last, p.step = v, step
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Count returns how many numbers there were.
func (p *Profile) Count() int { return p.count }

// Role says what a column with this name and these numbers is for, and whether that rests only on
// how the numbers look. Sensors can look the same, so such a guess should not leave a table without channels.
func (p *Profile) Role(name string, firstColumn bool) (role Role, byLook bool) {
	switch {
	case p.count == 0:
		return Missing, false
	case IsClockName(name):
		return Clock, false
	case markerName(name), markerWord(name) && (!p.fractional || p.held(0.5)):
		return Marker, false
	case p.even(1e-3), firstColumn && p.even(0.5), counterWord(name) && (name != "" || firstColumn) && p.oneWay(mostly, 2):
		return Counter, false
	case len(p.levels) == 1 && p.count > 1:
		return Constant, true
	case p.looksLikeCodes():
		return Marker, true
	case p.looksLikeCounter():
		return Counter, true
	}
	return Channel, false
}

// Rises reports whether the numbers never fall.
func (p *Profile) Rises() bool { return p.falls == 0 && p.rises > 0 }

// Rate returns the rows per second of a column of times, or 0 if its name and steps do not tell.
func (p *Profile) Rate(name string) float64 {
	unit := secondsPerUnit(name)
	if unit == 0 || p.last <= p.first || !p.oneWay(mostly, 2) {
		return 0
	}
	return float64(p.count-1) / ((p.last - p.first) * unit)
}

// even reports whether every step is within slack of the mean step, as a share of it.
func (p *Profile) even(slack float64) bool {
	step := (p.last - p.first) / float64(p.count-1)
	return p.count >= 3 && step != 0 && max(p.greatestStep-step, step-p.leastStep) <= slack*math.Abs(step)
}

// oneWay reports whether the value moves that often, and that share of the time in one direction.
func (p *Profile) oneWay(share float64, moves int) bool {
	return p.rises+p.falls >= moves && float64(max(p.rises, p.falls)) >= share*float64(p.rises+p.falls)
}

// held reports whether that share of the rows repeat the one before.
func (p *Profile) held(share float64) bool {
	return float64(p.rises+p.falls) <= (1-share)*float64(p.count-1)
}

func (p *Profile) looksLikeCodes() bool {
	few := len(p.levels) <= maxLevels && p.count >= rowsPerLevel*len(p.levels)
	if p.fractional {
		return few && len(p.levels) == 2 // A logic line, in volts.
	}
	return few || p.count >= minRun && p.held(mostly)
}

// looksLikeCounter passes over a price index or another series that only rises, by its uneven steps.
func (p *Profile) looksLikeCounter() bool {
	if !p.fractional || p.first >= unixSeconds {
		return p.oneWay((1+mostly)/2, minRun)
	}
	return p.oneWay(1, minRun) && float64(p.likeSteps) >= mostly*float64(p.count)
}
