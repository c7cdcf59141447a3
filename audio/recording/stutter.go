package recording

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
)

// A browser or a busy machine loses a few milliseconds every few seconds. A slipFinder, which needs seconds
// of steady lag, sees only some of that. The lag is then traced frame by frame, by Viterbi's algorithm.

const (
	traceHop   = float64(frameSize) / 2 / analysisRate // Seconds.
	traceReach = int(roomSeconds * analysisRate)       // Frames on each side of the lag that was last sighted.
	traceHertz = 4000                                  // Above this, whole frames are too coarse a grid.

	// What a path pays, in standard deviations of one frame's correlation. Creep by a frame is a head that
	// moves, or a drift. A recorder that loses time seldom gains any, and the other way round.
	creepCost, slipCost, reverseCost = 2, 12, 60

	// levelFrames is how many frames on each side of a slip give its size.
	levelFrames = 64
)

// traceStutter replaces the clock's drift and small slips, if it has any: where there is one, there may be many.
func (p *pair) traceStutter(seen []sighting, c clock) clock {
	large := clock{slips: slices.DeleteFunc(slices.Clone(c.slips), func(s slip) bool { return math.Abs(s.seconds) < roomSeconds })}
	if len(c.slips) == len(large.slips) {
		return c
	}
	t := tracer{pair: p, known: c, frame: xcorr.NewSpectrum(min(p.bins, traceHertz*frameSize/analysisRate))}
	t.known.slips = large.slips
	t.known.setDrift(neighbourDrift(seen))
	t.seated = p.modelSeats(seen, t.known.drift)
	if t.seated == nil {
		return c
	}
	end := seen[len(seen)-1].t
	stretches := t.measure(t.bestPath(c.lag(end)-c.drift*end < large.lag(end)))
	slope := commonSlope(stretches)
	c = t.known
	c.setDrift(c.drift + slope)
	for i := 1; i < len(stretches); i++ {
		before, after := stretches[i-1], stretches[i]
		from, to := meanOf(before[max(0, len(before)-levelFrames):]), meanOf(after[:min(len(after), levelFrames)])
		s := slip{t: (before[len(before)-1].t + after[0].t) / 2, seconds: to.lag - from.lag - slope*(to.t-from.t), measured: to.t - from.t}
		if math.Abs(s.seconds) > seatSeconds {
			c.slips = append(c.slips, s)
		}
	}
	slices.SortFunc(c.slips, byTime)
	return c
}

// neighbourDrift returns the median slope from one sighting to the next, where that is no slip.
func neighbourDrift(seen []sighting) float64 {
	var slopes []float64
	for i := 1; i < len(seen); i++ {
		if step, gap := seen[i].lag-seen[i-1].lag, seen[i].t-seen[i-1].t; math.Abs(step) < seatSeconds && gap < 1.5*windowSeconds {
			slopes = append(slopes, step/gap)
		}
	}
	return median(slopes)
}

// A tracer follows what a known clock leaves of the lag. Its lags are in frames at analysisRate.
type tracer struct {
	*pair
	known  clock
	seated []seatedSighting
	frame  xcorr.Spectrum
}

// A traceStep is a place where a path changes its lag.
type traceStep struct {
	before   *traceStep
	hop, lag int
	slipped  bool
}

// A tracePath is the best that ends at some lag.
type tracePath struct {
	score float64
	last  *traceStep
}

func (t *tracer) hops() int { return int(t.ref.seconds() / traceHop) }

// around returns the lag that was sighted nearest to a time, and the seats that were heard about then.
func (t *tracer) around(at float64) (lag int, seats []*seatModel) {
	next, _ := slices.BinarySearchFunc(t.seated, at, func(s seatedSighting, at float64) int { return int(math.Copysign(1, s.t-at)) })
	for n := 0; n < seatMemory && len(seats) < recentSeats; n++ {
		i := next + (n+1)/2*(1-n%2*2) // 0, -1, 1, -2 and so on.
		if i < 0 || i >= len(t.seated) || slices.Contains(seats, t.seated[i].seat) {
			continue
		}
		s := t.seated[i]
		if seats == nil {
			lag = int(math.Round((s.lag - s.seat.travel - t.known.lag(s.t)) * analysisRate))
		}
		seats = append(seats, s.seat)
	}
	return lag, seats
}

// score sets dst to how well the frame at a time fits the best of some seats, for each lag around a middle one.
func (t *tracer) score(dst []float64, at float64, middle int, seats []*seatModel) {
	t.frame.Clear()
	t.addFrame(t.frame, at, t.known.lag(at)+float64(middle)/analysisRate)
	clear(dst)
	bins := len(t.frame.Re)
	for _, seat := range seats {
		model := xcorr.Spectrum{Re: seat.Re[:bins], Im: seat.Im[:bins]}
		t.frames.Cross.Clear()
		t.frames.Cross.SetCross(model, t.frame)
		t.frames.Cross.Delay(-seat.travel*analysisRate, frameSize, bins)
		profile, scale := t.frames.Profile(), frameSize/math.Sqrt(2*energyOf(model))
		for i := range dst {
			dst[i] = max(dst[i], scale*profile.At(i-len(dst)/2))
		}
	}
}

// bestPath returns the steps, in order, of the path that fits best for what it pays. losing says that slips
// mostly lower the lag.
func (t *tracer) bestPath(losing bool) (steps []*traceStep) {
	const width = 2*traceReach + 1
	paths, next, scores := make([]tracePath, width), make([]tracePath, width), make([]float64, width)
	middle, _ := t.around(0)
	for i := range paths {
		paths[i].last = &traceStep{lag: middle + i - traceReach}
	}
	for hop := 0; hop < t.hops() && t.err == nil; hop++ {
		now, seats := t.around(float64(hop) * traceHop)
		t.score(scores, float64(hop)*traceHop, now, seats)
		best := highestPath(paths)
		for i := range next {
			from, cost, same := best, float64(reverseCost), i+now-middle
			if same < best == losing {
				cost = slipCost
			}
			slipped := true
			for j := max(0, same-1); j <= min(width-1, same+1); j++ {
				if creep := float64(creepCost * (j - same) * (j - same)); paths[j].score-creep > paths[from].score-cost {
					from, cost, slipped = j, creep, false
				}
			}
			next[i] = tracePath{paths[from].score - cost + scores[i], paths[from].last}
			if from != same {
				next[i].last = &traceStep{before: paths[from].last, hop: hop, lag: now + i - traceReach, slipped: slipped}
			}
		}
		paths, next, middle = next, paths, now
	}
	for step := paths[highestPath(paths)].last; step != nil; step = step.before {
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps
}

func highestPath(paths []tracePath) (best int) {
	for i, p := range paths {
		if p.score > paths[best].score {
			best = i
		}
	}
	return best
}

// measure returns the lag of each frame along a path, in seconds and between frames, for each stretch between slips.
func (t *tracer) measure(steps []*traceStep) (stretches [][]sighting) {
	var stretch []sighting
	scores := make([]float64, 5)
	for i, step := range steps {
		if step.slipped && stretch != nil {
			stretches, stretch = append(stretches, stretch), nil
		}
		end := t.hops()
		if i+1 < len(steps) {
			end = steps[i+1].hop
		}
		for hop := step.hop; hop < end; hop++ {
			at := float64(hop) * traceHop
			_, seats := t.around(at)
			t.score(scores, at, step.lag, seats)
			clarity := slices.Max(scores)
			lag := float64(step.lag-len(scores)/2) + xcorr.Summit(scores, slices.Index(scores, clarity))
			stretch = append(stretch, sighting{t: at, lag: lag / analysisRate, clarity: clarity})
		}
	}
	if stretch != nil {
		stretches = append(stretches, stretch)
	}
	return stretches
}

// weight makes frames of mere noise count for next to nothing.
func (s sighting) weight() float64 { return s.clarity*s.clarity*s.clarity*s.clarity + 1e-9 }

func meanOf(frames []sighting) (mean sighting) {
	var total float64
	for _, s := range frames {
		mean.t, mean.lag, total = mean.t+s.weight()*s.t, mean.lag+s.weight()*s.lag, total+s.weight()
	}
	return sighting{t: mean.t / total, lag: mean.lag / total}
}

// commonSlope returns the drift that fits best within all stretches.
func commonSlope(stretches [][]sighting) float64 {
	var covariance, variance float64
	for _, stretch := range stretches {
		mean := meanOf(stretch)
		for _, s := range stretch {
			covariance += s.weight() * (s.t - mean.t) * (s.lag - mean.lag)
			variance += s.weight() * (s.t - mean.t) * (s.t - mean.t)
		}
	}
	return covariance / (variance + 1e-12)
}
