package recording

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
)

// The proof of a call is a voice that the microphone has and the call's track lacks. Hiss, a loose contact
// or a hand on the microphone is also missing from every other track, and proves nothing.

const (
	voiceFrameSize = 1024 // 64 ms at analysisRate, in which a pitch hardly moves.
	voiceStep      = 2    // Cells from one frame to the next.

	lowestPitch, highestPitch = 70, 400 // Hz.

	// Harmonics are clear up to voiceHertz. They are weighted as pink noise falls, from flatHertz on.
	flatHertz, voiceHertz = 300, 2000

	// A frame has a pitch if this share of its autocorrelation's peak recurs after one period.
	leastVoicing = 0.2

	// A voice's pitch moves by such a share in a step. That of a buzz or a note stays, and that of noise leaps.
	leastGlide, mostGlide = 0.01, 0.12

	// A voice has frames that grow louder, which the ring of a room does not. Chance gives up to so many, and
	// such a share of all that are looked at.
	chanceRises, chanceShare = 3, 0.01

	// Bleed of the voice is more coherent with it than this.
	mostVoiceCoherence = 0.08

	// The clocks are taken to stay in phase for so many seconds.
	coherentSeconds = 3
)

// nearEndCells returns cells in which a call is silent, and the microphone has more than its echo.
// Of a long recording it returns runs from all over.
func nearEndCells(call, mic levels) (cells []int) {
	const (
		overEcho, faintest = 10, 25 // dB, the latter under the microphone's loud cells.
		runs, runCells     = 100, 50
	)
	var gains []float64
	speech := call.quantile(0.95)
	for i, level := range call {
		if int(level) > speech-callDepth/2 {
			gains = append(gains, float64(mic[i])-float64(level))
		}
	}
	gain, least := int(median(gains)), mic.quantile(0.9)-faintest
	var all []int
	for i := voiceStep; i+1 < len(mic); i += voiceStep {
		own := int(slices.Max(call[i-voiceStep : i+2]))
		if own <= speech-callDepth && int(mic[i]) >= max(least, own+gain+overEcho) {
			all = append(all, i)
		}
	}
	for part := range slices.Chunk(all, max(runCells, len(all)/runs)) {
		cells = append(cells, part[:min(runCells, len(part))]...)
	}
	return cells
}

// hasNearEndTalk reports whether, at some times, the microphone has a voice of which the supposed call has no bleed.
func (p *pair) hasNearEndTalk(side callSide, times []float64, c clock) bool {
	meter, call, mic := newPitchMeter(), xcorr.NewSpectrum(voiceFrameSize/2), xcorr.NewSpectrum(voiceFrameSize/2)
	analyse := func(dst xcorr.Spectrum, ofRef bool, t float64) {
		from, samples := p.ref, p.samples[:voiceFrameSize]
		if !ofRef {
			from, t = p.other, t+c.lag(t)
		}
		p.read(samples, from, int64(math.Round(t*analysisRate))-voiceFrameSize/2)
		meter.frames.Transform(dst, samples, meter.taper)
	}
	bleed, rises, stretch := newPhaseCoherence(len(meter.magnitudes)), 0.0, 0.0
	for _, t := range times {
		analyse(mic, side != refIsCall, t-float64(voiceStep)/cellsPerSecond)
		before := meter.measure(mic)
		analyse(mic, side != refIsCall, t)
		now := meter.measure(mic)
		if !now.movesFrom(before) {
			continue
		}
		if now.glidesFrom(before) && now.magnitude > before.magnitude {
			rises++
		}
		if t > stretch+coherentSeconds {
			bleed.endStretch()
			stretch = t
		}
		analyse(call, side == refIsCall, t)
		for k, magnitude := range meter.magnitudes {
			if magnitude > now.magnitude { // A harmonic.
				bleed.add(k, call, mic)
			}
		}
	}
	bleed.endStretch()
	return rises > chanceRises+chanceShare*float64(len(times)) && max(0, bleed.squared())+bleed.doubt() < mostVoiceCoherence
}

// A pitchMeter finds a pitch in the transform of a frame's magnitudes, which formants sway less than that of its powers.
type pitchMeter struct {
	frames     *xcorr.Correlator
	taper      []float32
	magnitudes []float32 // Of the last frame.
}

type pitch struct {
	period    float64 // In frames, or 0 if there is none.
	magnitude float32 // The mean.
}

func newPitchMeter() pitchMeter {
	frames := xcorr.New(voiceFrameSize)
	return pitchMeter{frames, xcorr.NewTaper(voiceFrameSize, window.Hann), frames.Cross.Re[:voiceHertz*voiceFrameSize/analysisRate]}
}

func (m pitchMeter) measure(x xcorr.Spectrum) pitch {
	const flatBins = flatHertz * voiceFrameSize / analysisRate
	for k := 1; k < len(m.magnitudes); k++ {
		m.magnitudes[k] = float32(math.Sqrt(float64(x.Re[k]*x.Re[k]+x.Im[k]*x.Im[k]) / float64(max(k, flatBins))))
	}
	found, profile := pitch{magnitude: sumOf(m.magnitudes) / float32(len(m.magnitudes))}, m.frames.Profile()
	if at := profile.Highest(analysisRate/highestPitch, analysisRate/lowestPitch); profile.At(at) > leastVoicing*profile.At(0) {
		found.period = summit(profile, at)
	}
	return found
}

func (p pitch) movesFrom(before pitch) bool {
	return p.period > 0 && math.Abs(p.period-before.period) >= leastGlide*p.period
}

func (p pitch) glidesFrom(before pitch) bool {
	return p.movesFrom(before) && math.Abs(p.period-before.period) < mostGlide*p.period
}
