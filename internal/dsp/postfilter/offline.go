package postfilter

import (
	"math/bits"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	offlineFrame = 0.064 // Seconds, rounded up to a power of two frames.
	hopsPerFrame = 4
)

// What long filters leave of another talker is mostly echo, so it follows the slow power alone.
var offlineTuning = tuning{fastTime: 0.001, slowTime: 1, leakTime: 4, echoShare: 1, riseWeight: 0.1, caution: 100}

// Offline is the postfilter for finished recordings. It scales the bins of overlapping frames that
// are long enough to tell one voice's harmonics from another's. It serves one stream, on one goroutine.
type Offline struct {
	hop, phase int // Frames in a hop, and of this one so far.
	history    *stft.History
	sums       audio.Block // [track][frame]: the output that is under way.
	re, im     audio.Block // [track][frame/2]
	gains      []float32
	suppressor *suppressor

	transform           *stft.Transform
	analysis, synthesis []float32 // Windows.
}

// NewOffline returns a postfilter that delays the tracks by Latency.
func NewOffline(rate, tracks int) *Offline {
	const overlap = 3.0 / 8 * hopsPerFrame // The sum of the squared windows.
	frame := 1 << bits.Len(uint(offlineFrame*float64(rate))-1)
	return &Offline{
		hop:        frame / hopsPerFrame,
		history:    stft.NewHistory(tracks, frame),
		sums:       audio.NewBlock(tracks, frame),
		re:         audio.NewBlock(tracks, frame/2),
		im:         audio.NewBlock(tracks, frame/2),
		gains:      make([]float32, frame/2),
		suppressor: newSuppressor(tracks, frame/2, float64(frame/hopsPerFrame)/float64(rate), offlineTuning),
		transform:  stft.New(frame),
		analysis:   stft.Hann(frame, 1),
		synthesis:  stft.Hann(frame, 1/overlap/float64(frame)), // The inverse is unscaled.
	}
}

// Latency returns the delay in frames.
func (p *Offline) Latency() int { return p.transform.Size() }

// Process filters tracks in place.
func (p *Offline) Process(tracks audio.Block) {
	for done := 0; done < tracks.Frames(); {
		n := min(tracks.Frames()-done, p.hop-p.phase)
		p.history.Add(tracks, done, n)
		for k, samples := range tracks {
			copy(samples[done:done+n], p.sums[k][p.phase:])
		}
		p.phase += n
		if p.phase == p.hop {
			p.phase = 0
			p.addFrame()
		}
		done += n
	}
}

func (p *Offline) addFrame() {
	for k := range p.sums {
		p.transform.Analyse(p.re[k], p.im[k], p.history.Last(k, p.transform.Size()), p.analysis)
		p.suppressor.hear(k, p.re[k], p.im[k])
	}
	for k, sums := range p.sums {
		p.suppressor.gains(p.gains, k)
		vec.Mul(p.re[k], p.re[k], p.gains)
		vec.Mul(p.im[k], p.im[k], p.gains)
		stft.Shift(sums, p.hop)
		p.transform.Synthesise(sums, p.re[k], p.im[k], p.synthesis)
	}
}
