package recording

import (
	"math"
	"slices"
)

// A card that runs at one of these rates is now and then taken to run at the other.
var rateMixUps = []float64{44100.0 / 48000, 48000.0 / 44100}

var usualRates = []float64{8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000, 176400, 192000}

func isUsualRate(rate float64) bool {
	return slices.ContainsFunc(usualRates, func(usual float64) bool { return math.Abs(rate/usual-1) < 1e-4 })
}

// likelyMixUp returns the other file's true rate as a share of its header's, if its syllables follow the
// reference's at such a speed, or else 1. That is cheap, and worth a closer look.
func likelyMixUp(ref, other levels) float64 {
	const excerpts, excerptCells, slack = 12, excerptWindows * windowFrames / cellFrames, 4 // Cells.
	changes := make([]float32, excerptCells)
	count := min(excerpts, len(ref)/excerptCells)
	for _, ratio := range rateMixUps {
		stretched := make(levels, int(float64(len(other)-1)/ratio))
		for i := range stretched {
			stretched[i] = other[int(float64(i)*ratio+0.5)]
		}
		before := math.MinInt32
		for n := range count {
			from := n * len(ref) / count
			ref.changes(changes, from)
			lag := stretched.find(changes) - from
			if math.Abs(float64(lag-before)) <= slack+maxDrift*float64(len(ref)/count) {
				return ratio
			}
			before = lag
		}
	}
	return 1
}
