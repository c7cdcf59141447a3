package postfilter

import "math"

// A tuning suits the suppressor to one length of frame.
type tuning struct {
	// Memories, in seconds. A track's own power rises at once and falls over fastTime, which
	// spares word ends.
	fastTime, slowTime, leakTime float64

	// echoShare is the part of leakage that trails its source, and so follows the slow power.
	echoShare float32

	// The wanted voice makes the leak look larger than it is. So a reading above the mean counts only
	// riseWeight as much as one below.
	riseWeight float32

	// A bin must hold caution times its leakage to keep half its amplitude.
	caution float32
}

const (
	// mostLeak bounds caution times the leak, so that tracks which are not yet separated do not
	// silence each other.
	mostLeak = 1.25

	// quiet is a power that keeps digital silence clear of denormals and division by zero.
	quiet = 1e-18
)

// A suppressor finds Wiener-like gains. It takes a track's leakage in each bin to be a fixed share
// of the other tracks' power, and measures that share whenever they are the louder.
type suppressor struct {
	tuning
	bins                         [][]bin // [track][bin]
	fastRate, slowRate, leakRate float32 // Per hop.
}

type bin struct {
	now, fast, slow float32 // Power.

	// The leak is a geometric mean, which the wanted voice sways little: 2^(logLeak/weight).
	logLeak, weight float32
}

// newSuppressor takes the hop in seconds.
func newSuppressor(tracks, bins int, hop float64, t tuning) *suppressor {
	rate := func(memory float64) float32 { return float32(1 - math.Exp(-hop/memory)) }
	s := &suppressor{tuning: t, fastRate: rate(t.fastTime), slowRate: rate(t.slowTime), leakRate: rate(t.leakTime)}
	for range tracks {
		s.bins = append(s.bins, make([]bin, bins))
	}
	return s
}

// hear takes in a track's newest spectrum.
func (s *suppressor) hear(track int, re, im []float32) {
	for f := range s.bins[track] {
		b := &s.bins[track][f]
		b.now = re[f]*re[f] + im[f]*im[f] + quiet
		b.fast += s.fastRate * (b.now - b.fast)
		b.slow += s.slowRate * (b.now - b.slow)
	}
}

// gains writes a track's gain in each bin, once all tracks have been heard.
func (s *suppressor) gains(dst []float32, track int) {
	for f := range dst {
		var fast, slow float32 // The other tracks'.
		for k, bins := range s.bins {
			if k != track {
				fast += bins[f].fast
				slow += bins[f].slow
			}
		}
		b := &s.bins[track][f]
		if fast > b.fast {
			reading, weight := log2(b.fast)-log2(fast), float32(math.Sqrt(float64(fast)))
			if reading*b.weight > b.logLeak {
				weight *= s.riseWeight
			}
			b.logLeak += s.leakRate * (weight*reading - b.logLeak)
			b.weight += s.leakRate * (weight - b.weight)
		}
		leak := min(s.caution*exp2(b.logLeak/(b.weight+quiet)), mostLeak)
		excess := float64(leak*(s.echoShare*slow+(1-s.echoShare)*fast)) / float64(max(b.now, b.fast))
		const deepest = 1e-4 // Deeper gains would only make denormal taps.
		dst[f] = float32(max(deepest, 1/(1+excess*excess)))
	}
}

// log2 and exp2 read a float's bits as its logarithm, which is right to 0.3 dB and far quicker.
func log2(x float32) float32 { return float32(math.Float32bits(x))/(1<<23) - 127 }
func exp2(x float32) float32 { return math.Float32frombits(uint32(max(0, x+127) * (1 << 23))) }
