package recording

import "slices"

// findStereoFeeds returns the neighbouring channels that hold music or jingles which came down a wire:
// they rise and fall together, fall far below any room's noise, and no other channel follows them.
func findStereoFeeds(heard []levels) (sides []int) {
	const (
		together, unrelated = 0.5, 0.1 // Correlations.
		wireDecibels        = 65
		balanceDecibels     = 6
	)
	wired := func(l levels) bool { return l.quantile(1)-l.quantile(0.1) > wireDecibels }
	for left := 0; left+1 < len(heard); left++ {
		a, b := heard[left], heard[left+1]
		if !wired(a) || !wired(b) || a.follows(b, 1)[0] < together || a.imbalance(b) > balanceDecibels {
			continue
		}
		others := slices.Concat(heard[:left], heard[left+2:])
		if !slices.ContainsFunc(others, func(other levels) bool { return a.follows(other, 1)[0] > unrelated }) {
			sides = append(sides, left, left+1)
			left++
		}
	}
	return sides
}

// imbalance returns the dB that two signals of one length mostly stay within, while either is loud.
func (l levels) imbalance(other levels) int {
	var differences levels
	loud := max(l.quantile(1), other.quantile(1)) - 20
	for i := range l {
		if louder := max(l[i], other[i]); int(louder) > loud {
			differences = append(differences, louder-min(l[i], other[i]))
		}
	}
	return differences.quantile(0.8)
}
