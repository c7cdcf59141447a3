package postfilter

import (
	"math"
	"math/bits"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/fft"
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
	hop, phase    int         // Frames in a hop, and of this one so far.
	history, sums audio.Block // [track][frame]: the newest input, and the output that is under way.
	re, im        audio.Block // [track][frame/2]
	suppressor    *suppressor

	fft                 *fft.Real
	analysis, synthesis []float32 // Windows.
	wave                []float32
}

// NewOffline returns a postfilter that delays the tracks by Latency.
func NewOffline(rate, tracks int) *Offline {
	frame := 1 << bits.Len(uint(offlineFrame*float64(rate))-1)
	p := &Offline{
		hop:        frame / hopsPerFrame,
		history:    audio.NewBlock(tracks, frame),
		sums:       audio.NewBlock(tracks, frame),
		re:         audio.NewBlock(tracks, frame/2),
		im:         audio.NewBlock(tracks, frame/2),
		suppressor: newSuppressor(tracks, frame/2, float64(frame/hopsPerFrame)/float64(rate), offlineTuning),
		fft:        fft.New(frame),
		wave:       make([]float32, frame),
	}
	const overlap = 3.0 / 8 * hopsPerFrame // The sum of the squared windows.
	for i := range frame {
		hann := (1 - math.Cos(2*math.Pi*float64(i)/float64(frame))) / 2
		p.analysis = append(p.analysis, float32(hann))
		p.synthesis = append(p.synthesis, float32(hann/overlap/float64(frame))) // The inverse is unscaled.
	}
	return p
}

// Latency returns the delay in frames.
func (p *Offline) Latency() int { return len(p.wave) }

// Process filters tracks in place.
func (p *Offline) Process(tracks audio.Block) {
	for done := 0; done < tracks.Frames(); {
		n := min(tracks.Frames()-done, p.hop-p.phase)
		for k, samples := range tracks {
			copy(p.history[k][len(p.wave)-p.hop+p.phase:], samples[done:done+n])
			copy(samples[done:done+n], p.sums[k][p.phase:])
		}
		if p.phase += n; p.phase == p.hop {
			p.phase = 0
			p.addFrame()
		}
		done += n
	}
}

func (p *Offline) addFrame() {
	for k, history := range p.history {
		vec.Mul(p.wave, history, p.analysis)
		p.fft.Forward(p.re[k], p.im[k], p.wave)
		p.suppressor.hear(k, p.re[k], p.im[k])
		copy(history, history[p.hop:])
	}
	for k, sums := range p.sums {
		gains := p.wave[:len(p.re[k])]
		p.suppressor.gains(gains, k)
		vec.Mul(p.re[k], p.re[k], gains)
		vec.Mul(p.im[k], p.im[k], gains)
		p.fft.Inverse(p.wave, p.re[k], p.im[k])
		vec.Mul(p.wave, p.wave, p.synthesis)
		clear(sums[copy(sums, sums[p.hop:]):])
		vec.MulAdd(sums, p.wave, 1)
	}
}
