package echo

import "math"

const (
	// leakMemory is the share of each power that is kept for the next hop.
	leakMemory = 0.7

	// leakRiseDB is how fast the least ratio is forgotten, in a second.
	leakRiseDB = 2

	// leakBias is how far the mean ratio lies above the least.
	leakBias = 4

	leastLeak = 1e-6
)

// A leakMeter measures how much echo is left, in each band. Talkers and noise only add to the error,
// so its least recent ratio to the estimate is the echo's.
type leakMeter struct {
	*grid
	each []bandLeak
}

type bandLeak struct{ echo, err, least, adopted float64 }

func newLeakMeter(g *grid) leakMeter {
	l := leakMeter{g, make([]bandLeak, len(g.bands)-1)}
	for b := range l.each {
		l.each[b].least, l.each[b].adopted = 1, 1
	}
	return l
}

// measure takes one hop. While the filter is known to be wrong, all of the error counts.
func (l *leakMeter) measure(echo, err spectrum, wrong bool) {
	rise := math.Pow(10, leakRiseDB*l.hopSeconds()/10)
	for b := range l.each {
		band, from, to := &l.each[b], l.bands[b], l.bands[b+1]
		band.echo = leakMemory*band.echo + echo.energy(from, to)
		band.err = leakMemory*band.err + err.energy(from, to)
		ratio := min(max(band.err/(band.echo+tiny), leastLeak), 1)
		band.least = min(ratio, rise*band.least)
		if wrong {
			band.least = max(band.least, ratio/leakBias)
		}
	}
}

// adopt lets read give what has been measured.
func (l *leakMeter) adopt() {
	for b := range l.each {
		l.each[b].adopted = l.each[b].least
	}
}

func (l *leakMeter) read(dst []float32) {
	b := 0
	for k := range dst {
		for k*l.bins >= l.bands[b+1]*len(dst) {
			b++
		}
		dst[k] = float32(min(1, leakBias*l.each[b].adopted))
	}
}
