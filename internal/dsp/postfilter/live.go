package postfilter

import (
	"math/bits"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Times, in seconds.
const (
	hopTime          = 0.002
	longestLookAhead = 0.008
	shortestFrame    = 0.008
	frameFallTime    = 0.001 // The window peaks this near its end, so that gains follow the newest audio.
)

// Live is the postfilter for short delays. It serves one stream, on one goroutine.
//
// Every 2 ms it turns the gains into a short linear-phase filter. Minimum-phase filters would need
// no look-ahead, but their moving phase distorts the wanted voice by more than they remove.
type Live struct {
	hop, phase int // Frames in a hop, and of this one so far.
	lookAhead  int
	history    *stft.History
	suppressor *suppressor

	taps, previous audio.Block // [track][2*lookAhead+1]
	fadeIn         []float32   // [hop]

	transform      *stft.Transform
	window, taper  []float32
	change, re, im []float32
}

// LookAhead returns how many frames of delay a Live postfilter should take, out of those there are.
// More gives narrower bands, and so less damage to the wanted voice.
func LookAhead(rate, delay int) int { return min(int(longestLookAhead*float64(rate)), delay/5) }

// NewLive returns a Live postfilter that delays the tracks by lookAhead frames, as given by LookAhead.
func NewLive(rate, tracks, lookAhead int) *Live {
	frame := 1 << bits.Len(uint(max(int(shortestFrame*float64(rate)), 4*lookAhead))-1)
	hop, length := int(hopTime*float64(rate)), 2*lookAhead+1
	p := &Live{
		hop:        hop,
		lookAhead:  lookAhead,
		history:    stft.NewHistory(tracks, frame),
		suppressor: newSuppressor(tracks, frame/2, float64(hop)/float64(rate), liveTuning(float32(lookAhead)/float32(rate))),
		taps:       audio.NewBlock(tracks, length),
		previous:   audio.NewBlock(tracks, length),
		transform:  stft.New(frame),
		change:     make([]float32, hop),
		re:         make([]float32, frame/2),
		im:         make([]float32, frame/2),
	}
	for k := range tracks {
		p.taps[k][lookAhead], p.previous[k][lookAhead] = 1, 1
	}
	fall := int(frameFallTime * float64(rate))
	for i := range frame {
		p.window = append(p.window, float32(stft.Rise(i+1, frame-fall)*stft.Rise(frame-i, fall)))
	}
	for lag := range lookAhead + 1 {
		p.taper = append(p.taper, float32(1-stft.Rise(lag, lookAhead+1))/float32(frame)) // The inverse is unscaled.
	}
	for i := range hop {
		p.fadeIn = append(p.fadeIn, float32(i+1)/float32(hop))
	}
	return p
}

// liveTuning takes the look-ahead in seconds. Narrower bands can afford more caution.
func liveTuning(lookAhead float32) tuning {
	return tuning{fastTime: 0.015, slowTime: 0.25, leakTime: 3, echoShare: 0.6, riseWeight: 0.2, caution: 12.5 + 1250*lookAhead}
}

// Process filters tracks in place.
func (p *Live) Process(tracks audio.Block) {
	for done := 0; done < tracks.Frames(); {
		n := min(tracks.Frames()-done, p.hop-p.phase)
		p.history.Add(tracks, done, n)
		for k, samples := range tracks {
			p.filter(samples[done:done+n], k)
		}
		p.phase += n
		if p.phase == p.hop {
			p.phase = 0
			p.design()
		}
		done += n
	}
}

// filter fades from the last hop's filter to this one's.
func (p *Live) filter(samples []float32, track int) {
	x, change := p.history.Last(track, len(samples)+2*p.lookAhead), p.change[:len(samples)]
	clear(samples)
	clear(change)
	vec.FIR(samples, x, p.previous[track])
	vec.FIR(change, x, p.taps[track])
	vec.MulAdd(change, samples, -1)
	vec.Mul(change, change, p.fadeIn[p.phase:])
	vec.MulAdd(samples, change, 1)
}

func (p *Live) design() {
	for k := range p.taps {
		p.transform.Analyse(p.re, p.im, p.history.Last(k, len(p.window)), p.window)
		p.suppressor.hear(k, p.re, p.im)
	}
	p.taps, p.previous = p.previous, p.taps
	clear(p.im)
	for k, taps := range p.taps {
		p.suppressor.gains(p.re, k)
		p.im[0] = p.re[len(p.re)-1] // The Nyquist term.
		wave := p.transform.Inverse(p.re, p.im)
		for lag, taper := range p.taper {
			taps[p.lookAhead+lag] = taper * wave[lag]
			taps[p.lookAhead-lag] = taper * wave[lag]
		}
	}
}
