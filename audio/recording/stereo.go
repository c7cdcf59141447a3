package recording

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// How far the changes of two levels correlate if they are of one sound, and if they are not.
const together, unrelated = 0.5, 0.1

// findStereoFeeds returns the left ones of neighbouring channels whose sound came down a wire: they rise and
// fall together, and no other channel follows them. They fall far below any room's noise, or, on a line that
// hisses, they are one voice twice.
func findStereoFeeds(ctx context.Context, f *file, heard []levels) (lefts []int, err error) {
	const wireDecibels, balanceDecibels = 65, 6
	wired := func(l levels) bool { return l.quantile(1)-l.quantile(0.1) > wireDecibels }
	for left := 0; left+1 < len(heard); left++ {
		a, b := heard[left], heard[left+1]
		if a.follows(b, 1)[0] < together || a.imbalance(b) > balanceDecibels {
			continue
		}
		others := slices.DeleteFunc(slices.Concat(heard[:left], heard[left+2:]), func(l levels) bool { return l == nil })
		if slices.ContainsFunc(others, func(other levels) bool { return a.follows(other, 1)[0] > unrelated }) {
			continue
		}
		isFeed := wired(a) && wired(b)
		if !isFeed && len(others) > 0 && a.hasSpeech() {
			if isFeed, err = isDelayedCopy(ctx, f, left, left+1); err != nil {
				return nil, err
			}
		}
		if isFeed {
			lefts = append(lefts, left)
			left++
		}
	}
	return lefts, nil
}

// isDelayedCopy reports whether two channels differ by little but one delay, throughout. Two microphones
// differ by a room's echoes too, and by another delay for each talker.
func isDelayedCopy(ctx context.Context, f *file, left, right int) (bool, error) {
	const leastShare = 0.85 // Of the clarity of an exact copy.
	a, errA := newProxy(ctx, f, f.rate(), []int{left}, func(float64) {})
	defer a.close()
	b, errB := newProxy(ctx, f, f.rate(), []int{right}, func(float64) {})
	defer b.close()
	if err := cmp.Or(errA, errB); err != nil {
		return false, err
	}
	p := newPair(ctx, a, b)
	seen := p.follow([]sighting{{}})
	lag := usualLag(seen)
	var clarities []float64
	for _, s := range seen {
		if math.Abs(s.lag-lag) > 0.5/analysisRate {
			return false, p.err
		}
		clarities = append(clarities, s.clarity)
	}
	return median(clarities) > leastShare*math.Sqrt(float64(2*p.bins)), p.err
}

// hasSpeech tells a guest from music, by how often and how far the level falls between syllables.
func (l levels) hasSpeech() bool {
	const (
		span          = 2 * cellsPerSecond
		fall, depth   = 6, 12 // dB: within two cells, and from the loud cells of a span to the soft ones.
		fallsPerSpan  = span / 10
		soundDecibels = 25 // Under the loudest.
		fewest, share = 2, 0.1
	)
	sounding, spoken, loud := 0, 0, l.quantile(1)-soundDecibels
	for from := 0; from+span <= len(l); from += span / 2 {
		own, falls := l[from:from+span], 0
		if own.quantile(0.8) < loud {
			continue
		}
		for i, level := range own[2:] {
			if int(own[i])-int(level) >= fall {
				falls++
			}
		}
		sounding++
		if falls >= fallsPerSpan && own.quantile(0.8)-own.quantile(0.2) >= depth {
			spoken++
		}
	}
	return spoken >= fewest && float64(spoken) >= share*float64(sounding)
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
