package recording

import (
	"math"
	"slices"
)

// The recording of a call holds each side with a lag and a gain of its own, and through a codec, so it is no
// plain sum of them. It is known by this: it hears two or more calls, and has no sound that they lack.

// mixesAmong returns the files that are only the recording of a call between others.
func mixesAmong(placements []placement) (mixes []int) {
	for i, mix := range placements {
		files := []placement{mix}
		if mix.call == refIsCall {
			files = append(files, placements[mix.via])
		}
		for _, p := range placements {
			if p.via == i && p.call == otherIsCall {
				files = append(files, p)
			}
		}
		if heard := commonLevels(files); isCallMix(heard[0], heard[1:]) {
			mixes = append(mixes, i)
		}
	}
	return mixes
}

// commonLevels returns those of files with one reference, over the time in which all were recorded.
func commonLevels(files []placement) []levels {
	heard, cells := make([]levels, len(files)), make([]int, len(files))
	for cell := range files[0].levels {
		t, present := float64(cell)/cellsPerSecond-files[0].offset, true
		for i, p := range files {
			cells[i] = int((t+p.lag(t))*cellsPerSecond + 0.5)
			present = present && cells[i] >= 0 && cells[i] < len(p.levels)
		}
		for i := 0; present && i < len(files); i++ {
			heard[i] = append(heard[i], files[i].levels[cells[i]])
		}
	}
	return heard
}

// mixesWithin returns the channels of one file that are only the recording of a call between others.
func mixesWithin(heard []levels, calls []Call) (mixes []int) {
	for channel, own := range heard {
		var sides []levels
		for _, call := range calls {
			if slices.Contains(call.Heard, channel) {
				sides = append(sides, heard[call.Channel])
			}
		}
		if isCallMix(own, sides) {
			mixes = append(mixes, channel)
		}
	}
	return mixes
}

// isCallMix reports whether the levels of two or more sides explain those of a signal of the same length.
func isCallMix(mix levels, sides []levels) bool {
	const (
		// A call's own gain control may lift a share of its loud cells by some dB. It never lifts a second of them far.
		lifted, mostLiftedShare = 8, 0.025
		liftedFar               = 25
	)
	if len(sides) < 2 {
		return false
	}
	explained := make([]int, len(mix))
	for _, side := range sides {
		raiseToLevelsOf(explained, side, mix)
	}
	var all, some, far int
	loud := mix.loud()
	for i, level := range mix {
		if int(level) <= loud {
			continue
		}
		all++
		if int(level) > explained[i]+lifted {
			some++
		}
		if int(level) > explained[i]+liftedFar {
			far++
		}
	}
	return far < cellsPerSecond && float64(some) < mostLiftedShare*float64(all)
}

// loud returns the level over which a signal is loud.
func (l levels) loud() int { return l.quantile(0.99) - 20 }

// raiseToLevelsOf raises each of dst to the level that a side accounts for in that cell of a mix.
func raiseToLevelsOf(dst []int, side, mix levels) {
	const slack = 2 // Cells.
	seconds, _ := echoLag(side, mix)
	lag, loud := int(math.Round(seconds*cellsPerSecond)), side.loud()
	var gains []float64
	for i := max(0, -lag); i < min(len(side), len(mix)-lag); i++ {
		if int(side[i]) > loud {
			gains = append(gains, float64(mix[i+lag])-float64(side[i]))
		}
	}
	gain := int(median(gains))
	for i := max(0, lag-slack); i < min(len(mix), len(side)+lag+slack); i++ {
		near := side[max(0, i-lag-slack):min(len(side), i-lag+slack+1)]
		dst[i] = max(dst[i], int(slices.Max(near))+gain)
	}
}
