package recording

import (
	"math"
	"slices"
)

// follow returns a sighting for each window of the reference in which the files share sound.
func (p *pair) follow(anchors []sighting) (seen []sighting) {
	if len(anchors) == 0 {
		return nil
	}
	near := anchors[0].lag
	for t := windowSeconds / 2; t < max(windowSeconds, p.ref.seconds()) && p.err == nil; t += windowSeconds {
		lags := []float64{near}
		for len(anchors) > 1 && anchors[1].t <= t {
			anchors = anchors[1:]
		}
		for _, anchor := range anchors[:min(2, len(anchors))] { // The lag may have jumped to that of either neighbour.
			if math.Abs(anchor.lag-near) > roomSeconds {
				lags = append(lags, anchor.lag)
			}
		}
		for _, lag := range lags {
			if s, ok := p.sight(t, lag); ok && (math.Abs(s.lag-near) < seatSeconds || !p.isTonal(s)) {
				seen, near = append(seen, s), s.lag
				break
			}
		}
	}
	return plausible(seen)
}

// A run is sightings between which the lag does not jump.
type run []sighting

func (r run) last() sighting { return r[len(r)-1] }

// plausible keeps the sightings that one recorder with dropouts can have made.
func plausible(seen []sighting) []sighting {
	var runs []run
	for _, s := range seen {
		if len(runs) == 0 || jumps(runs[len(runs)-1].last(), s) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], s)
	}
	return slices.Concat(inOrder(withoutDetours(runs))...)
}

// withoutDetours drops the runs at any lag that is left for the one before it. A recorder never gets lost
// time back, so that is an echo, or sound that was played twice.
func withoutDetours(runs []run) (kept []run) {
	var detours []sighting
	for _, r := range runs {
		back := slices.IndexFunc(kept, func(k run) bool { return math.Abs(k.last().lag-r[0].lag) < roomSeconds })
		switch {
		case back >= 0:
			for _, detour := range kept[back+1:] {
				detours = append(detours, detour[0])
			}
			kept = append(kept[:back], slices.Concat(kept[back], r))
		case !slices.ContainsFunc(detours, func(d sighting) bool { return math.Abs(d.lag-r[0].lag) < roomSeconds }):
			kept = append(kept, r)
		}
	}
	return kept
}

// inOrder returns the runs, with the most sightings in all, in which the other file never goes back.
func inOrder(runs []run) (chain []run) {
	const price = 2 // Of a jump, in sightings: so few may be chance.
	scores, previous, best := make([]int, len(runs)), make([]int, len(runs)), -1
	for i, r := range runs {
		scores[i], previous[i] = len(r), -1
		for j, before := range runs[:i] {
			end := before.last()
			if score := scores[j] + len(r) - price; score > scores[i] && end.t+end.lag < r[0].t+r[0].lag+windowSeconds {
				scores[i], previous[i] = score, j
			}
		}
		if best < 0 || scores[i] > scores[best] {
			best = i
		}
	}
	for ; best >= 0; best = previous[best] {
		chain = append(chain, runs[best])
	}
	slices.Reverse(chain)
	return chain
}

// roughDrift returns the median slope between sightings of one talker. Those that are close in time give a
// first value, and that tells which are of one talker over a longer time.
func roughDrift(seen []sighting) (drift float64) {
	for _, round := range []struct{ nearest, farthest, doubt float64 }{{1.5, 6, maxDrift}, {6, 30, 2 * driftDoubt}} {
		var slopes []float64
		for i, a := range seen {
			for _, b := range seen[i+1:] {
				if b.t-a.t > round.farthest {
					break
				}
				if slope := (b.lag-a.lag)/(b.t-a.t) - drift; b.t-a.t > round.nearest && math.Abs(slope) <= round.doubt {
					slopes = append(slopes, slope)
				}
			}
		}
		drift += median(slopes)
	}
	return drift
}

// median sorts values. It returns 0 if there are none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
