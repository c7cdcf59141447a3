package bench

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// lagWindowSeconds is the length of the audio behind each estimate of a lag.
	lagWindowSeconds = 0.5

	// minClarity is how far a correlation's peak must stand above its RMS. Unrelated speech
	// seldom reaches it.
	minClarity = 12

	// emptyBand is the share of the mean below which a frequency has no say.
	emptyBand = 1e-3

	// lagSpreadSeconds is how far a window's lag may lie from the median and still agree with it.
	lagSpreadSeconds = 0.025
)

// findLag returns how many frames heard runs behind mics, as the median over windows. heard may be
// like any one of the microphones. It fails unless most windows show much the same lag clearly.
func findLag(heard []float32, mics audio.Block, rate, maxLag int) (lag int, found bool) {
	length := min(int(lagWindowSeconds*float64(rate)), xcorr.MaxSize/2)
	correlator, taper := xcorr.New(min(length+maxLag, xcorr.MaxSize)), xcorr.NewTaper(length, window.Hann)
	reach := correlator.Size() - length // At high rates, the lags take several transforms.

	var lags []int
	windows := 0
	for from := 0; from+length <= min(len(heard), mics.Frames()); from += length {
		windows++
		bestLag, bestClarity := 0, 0.0
		for first := 0; first <= maxLag && from+first+length <= len(heard); first += reach + 1 {
			last := min(reach, maxLag-first)
			echo := heard[from+first : min(from+first+last+length, len(heard))]
			for _, mic := range mics {
				profile := correlator.CorrelatePhases(mic[from:from+length], taper, echo, emptyBand)
				lag := profile.Strongest(0, last)
				rms := math.Sqrt(float64(vec.Dot(profile[:last+1], profile)) / float64(last+1))
				if clarity := math.Abs(profile.At(lag)) / rms; clarity > bestClarity {
					bestLag, bestClarity = first+lag, clarity
				}
			}
		}
		if bestClarity >= minClarity {
			lags = append(lags, bestLag)
		}
	}
	if lags == nil {
		return 0, false
	}
	slices.Sort(lags)
	median := lags[len(lags)/2]
	lags = slices.DeleteFunc(lags, func(lag int) bool { return math.Abs(float64(lag-median)) > lagSpreadSeconds*float64(rate) })
	return median, 2*len(lags) > windows
}
