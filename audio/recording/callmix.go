package recording

import (
	"context"
	"math"
	"slices"
)

// The recording of a call holds each side with a lag and a gain of its own, and through a codec, so it is no
// plain sum of them. It is known by this: it hears two or more calls, and has no sound that they lack.

// A party is the recording of a call, or one of its sides, over the time in which all of them were recorded.
type party struct {
	file     *file
	rate     float64
	channels []int // Nil for all.
	levels   levels
	cells    []int // In its file, for each of the levels. Nil if they start together.
}

// mixesAmong returns the files that are only the recording of a call between others.
func mixesAmong(ctx context.Context, files []*file, placements []placement) (mixes []int, err error) {
	for i, mix := range placements {
		members := []int{i}
		if mix.call == refIsCall {
			members = append(members, mix.via)
		}
		for k, p := range placements {
			if p.via == i && p.call == otherIsCall {
				members = append(members, k)
			}
		}
		parties := partiesOf(files, placements, members)
		isMix, err := isCallMix(ctx, parties[0], parties[1:])
		if err != nil {
			return nil, err
		}
		if isMix {
			mixes = append(mixes, i)
		}
	}
	return mixes, nil
}

// partiesOf takes the numbers of some files with one reference.
func partiesOf(files []*file, placements []placement, members []int) (parties []party) {
	for _, k := range members {
		parties = append(parties, party{file: files[k], rate: placements[k].rate})
	}
	first, cells := placements[members[0]], make([]int, len(members))
	for cell := range first.levels {
		t, present := float64(cell)/cellsPerSecond-first.offset, true
		for i, k := range members {
			cells[i] = int((t+placements[k].lag(t))*cellsPerSecond + 0.5)
			present = present && cells[i] >= 0 && cells[i] < len(placements[k].levels)
		}
		for i := 0; present && i < len(members); i++ {
			p := &parties[i]
			p.levels, p.cells = append(p.levels, placements[members[i]].levels[cells[i]]), append(p.cells, cells[i])
		}
	}
	return parties
}

// mixesWithin returns the channels of one file that are only the recording of a call between others.
func mixesWithin(ctx context.Context, f *file, heard []levels, calls []Call) (mixes []int, err error) {
	partyOf := func(channel int) party {
		return party{file: f, rate: f.rate(), channels: []int{channel}, levels: heard[channel]}
	}
	for channel := range heard {
		var sides []party
		for _, call := range calls {
			if slices.Contains(call.Heard, channel) {
				sides = append(sides, partyOf(call.Channel))
			}
		}
		isMix, err := isCallMix(ctx, partyOf(channel), sides)
		if err != nil {
			return nil, err
		}
		if isMix {
			mixes = append(mixes, channel)
		}
	}
	return mixes, nil
}

// isCallMix reports whether two or more sides explain a signal. Only if their levels do is it read again.
func isCallMix(ctx context.Context, mix party, sides []party) (bool, error) {
	if len(sides) < 2 || !levelsExplain(mix.levels, sides) {
		return false, nil
	}
	further, err := hasFurtherVoice(ctx, mix, sides)
	return !further, err
}

func levelsExplain(mix levels, sides []party) bool {
	const (
		// A call's own gain control may lift a share of its loud cells by some dB. It never lifts a second of them far.
		lifted, mostLiftedShare = 8, 0.025
		liftedFar               = 25
	)
	explained := make([]int, len(mix))
	for _, side := range sides {
		raiseToLevelsOf(explained, side.levels, mix)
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
	lag, gain := side.placeIn(mix)
	for i := max(0, lag-slack); i < min(len(mix), len(side)+lag+slack); i++ {
		near := side[max(0, i-lag-slack):min(len(side), i-lag+slack+1)]
		dst[i] = max(dst[i], int(slices.Max(near))+gain)
	}
}

// placeIn returns by how many cells a mix has this side of it later, and by how many dB louder.
func (l levels) placeIn(mix levels) (lag, gain int) {
	seconds, _ := echoLag(l, mix)
	lag, loud := int(math.Round(seconds*cellsPerSecond)), l.loud()
	var gains []float64
	for i := max(0, -lag); i < min(len(l), len(mix)-lag); i++ {
		if int(l[i]) > loud {
			gains = append(gains, float64(mix[i+lag])-float64(l[i]))
		}
	}
	return lag, int(median(gains))
}
