package echo

import (
	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// searchHop is the length of a hop in the search, which so runs at 4 to 8 kHz.
	searchHop = 256

	// A hop votes for each delay with its squared correlation, against the mean, and with at most
	// mostVotes. So a click on both sides, which two hops see, stays under leastVotes.
	mostVotes, leastVotes = 30, 80

	// voteFade is the share of votes that a hop of the usual level takes away. Pauses take none.
	voteFade = 0.03

	// levelFade is the same for the usual level.
	levelFade = 0.02

	// A new delay must have this many times the votes of the old.
	challenge = 2

	// emptyBand is the share of the mean below which a frequency has no say.
	emptyBand = 0.03

	// Sound that fills less than this share of the band has that much less of a vote. A held chord
	// fits many delays, and the same ones hop after hop.
	leastBreadth = 0.25
)

// A delayFinder finds how long after the reference its strongest echo comes.
type delayFinder struct {
	*grid
	decimation              int
	correlator              *xcorr.Correlator
	heard, played           []float32
	heardTaper, playedTaper []float32

	level  float32
	votes  xcorr.Profile // From the longest delay to none, then padding.
	lags   int
	chosen int // In votes, or -1.
}

func newDelayFinder(g *grid) *delayFinder {
	d := g.hop / searchHop
	f := &delayFinder{grid: g, decimation: d, heard: make([]float32, g.partition/d), lags: g.maxDelay/d + 1, chosen: -1}
	f.played = make([]float32, len(f.heard)+f.lags-1)
	f.correlator = xcorr.New(len(f.played))
	f.heardTaper, f.playedTaper = xcorr.NewTaper(len(f.heard), window.Hann), xcorr.NewTaper(len(f.played), window.Tukey{Alpha: 0.05}.Transform)
	f.votes = make(xcorr.Profile, f.correlator.Size())
	return f
}

// decimate also takes differences, or the bass would leak over every other frequency.
func (f *delayFinder) decimate(dst, x []float32) {
	var before float32
	for i := range dst {
		var sum float32
		for _, v := range x[i*f.decimation:][:f.decimation] {
			sum += v
		}
		dst[i], before = sum-before, sum
	}
}

// hear compares two hops of a microphone with a reference, of which the line has had ago frames since.
func (f *delayFinder) hear(heard []float32, line *delayLine, r, ago int) {
	f.decimate(f.heard, heard)
	f.decimate(f.played, line.recent(r, ago, len(f.played)*f.decimation))
	vec.Mul(f.played, f.played, f.playedTaper)
	profile := f.correlator.CorrelatePhases(f.heard, f.heardTaper, f.played, emptyBand)[:f.lags]
	mean, level := vec.Dot(profile, profile)/float32(f.lags), vec.Dot(f.played, f.played)
	if mean < tiny || level < tiny {
		return
	}
	f.level += levelFade * (level - f.level)
	say, scale := min(1, level/f.level), 1/max(mean, leastBreadth/float32(f.correlator.Size()))
	for i, v := range profile {
		v *= v * scale
		if v > mostVotes {
			v = mostVotes
		}
		f.votes[i] += say * (v - 1 - voteFade*f.votes[i])
	}

	best, near := f.votes.Highest(0, f.lags-1), f.lead/2/f.decimation
	if f.votes[best] < leastVotes {
		return
	}
	if f.chosen >= 0 { // It follows its own peak as that drifts.
		own := f.votes.Highest(max(0, f.chosen-near), min(f.lags-1, f.chosen+near))
		if f.votes[best] < challenge*f.votes[own] {
			best = own
		}
	}
	f.chosen = best
}

// delay returns the frames, if they are known.
func (f *delayFinder) delay() (frames int, known bool) {
	return (f.lags - 1 - f.chosen) * f.decimation, f.chosen >= 0 && f.votes[f.chosen] >= leastVotes
}

// late reports whether the delay is known, and is longer than sound takes to reach a device from a talker at it.
func (f *delayFinder) late() bool {
	frames, known := f.delay()
	return known && frames > f.lead/2
}
