package health

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// A sample is suspect if it is over full scale, and this many times the channel's peak so far.
	suspectJump = 8

	// calmSamples in a row end a doubt. Random bytes pass for a sample one time in four.
	calmSamples = 16

	// A channel that has had sound under full scale for this many offsetPeriods is not scaled like
	// integers, so nothing over loudest is sound.
	ordinaryPeriods, loudest = 125, 16
)

// A garbageFilter finds what is not sound in floating-point audio. Damaged bytes give numbers of every
// size, so one suspect sample casts doubt on those that follow, and a second silences them.
type garbageFilter struct {
	limit, ceiling float32 // Above the first a sample is suspect, and above the second it is garbage.
	ordinary       int     // Periods.

	peak, calmPeak float32 // Of the channel, and of the samples that may yet end the doubt.
	doubt          int     // Samples until it ends.
	silencing      bool
}

func newGarbageFilter() garbageFilter { return garbageFilter{limit: 1, ceiling: absurd} }

// followScale takes in the channel's peak, once a period.
func (g *garbageFilter) followScale(peak float32) {
	if faintPeak < peak && peak <= 1 {
		g.ordinary++
		if g.ordinary >= ordinaryPeriods {
			g.ceiling = loudest
		}
	}
	g.peak, g.limit = peak, min(max(g.limit, suspectJump*peak), g.ceiling)
}

// filter copies src to dst with zero for what is tiny and NaN for garbage, and returns how many samples
// were garbage.
func (g *garbageFilter) filter(dst, src []float32) (garbage int) {
	vec.Flush(dst, src, tiny)
	if g.doubt == 0 && vec.Peak(src) <= g.limit {
		return 0
	}
	for i, x := range src {
		if !g.passes(max(x, -x)) {
			dst[i] = float32(math.NaN())
			garbage++
		}
	}
	return garbage
}

func (g *garbageFilter) passes(magnitude float32) bool {
	if g.doubt == 0 && magnitude <= g.limit {
		return true
	}
	if plausible := magnitude == 0 || tiny <= magnitude && magnitude <= g.ceiling; !plausible || g.doubt == 0 {
		g.silencing, g.doubt, g.calmPeak = g.doubt > 0, calmSamples, 0
		return false
	}
	g.calmPeak = max(g.calmPeak, magnitude)
	g.doubt--
	if g.doubt == 0 { // It is sound after all, however loud.
		g.limit = min(max(g.limit, suspectJump*g.calmPeak), g.ceiling)
	}
	return !g.silencing && magnitude <= g.peak
}
