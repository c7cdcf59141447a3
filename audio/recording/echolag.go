package recording

import (
	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// measureEchoLag returns how many seconds after some played channels the microphones have their echo, from
// the first learningSeconds in which those have sound. It reports false if there is no clear echo.
func measureEchoLag(source audio.Source, played, mics []int) (seconds float64, found bool, err error) {
	const (
		lowRate   = 4000
		reach     = echoReach * lowRate // Frames.
		block     = 2 * reach
		emptyBand = 0.03 // Of the mean magnitude.

		// The echo's peak is this many times any that is not near it. Music that repeats fits at several lags.
		overRivals, near = 2, lowRate / 10
	)
	t := newTrack(newSummer(source, played, mics), steadyRoute(float64(source.Format().Rate)/lowRate), resample.NewShort)
	correlator, taper := xcorr.New(2*block), xcorr.NewTaper(block, window.Tukey{Alpha: 0.1}.Transform)
	both, votes := audio.NewBlock(2, 2*block), make(xcorr.Profile, correlator.Size())
	heard, fade := make([]float32, 2*block), xcorr.NewTaper(2*block, window.Tukey{Alpha: 0.05}.Transform)
	for blocks := 0; blocks*block < learningSeconds*lowRate && !t.ended; {
		copy(both[0], both[0][block:])
		copy(both[1], both[1][block:])
		if err := t.fill(both.Slice(nil, block, 2*block)); err != nil {
			return 0, false, err
		}
		if own := both[0][reach:][:block]; vec.Peak(own) > soundPeak {
			vec.Mul(heard, both[1], fade)
			profile := correlator.CorrelatePhases(own, taper, heard, emptyBand)
			vec.Mul(profile, profile, profile)
			vec.MulAdd(votes, profile, 1)
			blocks++
		}
	}
	best := votes.Highest(0, block)
	peak := votes[best]
	clear(votes[max(0, best-near) : best+near])
	return float64(best-reach) / lowRate, peak > overRivals*votes[votes.Highest(0, block)], nil
}
