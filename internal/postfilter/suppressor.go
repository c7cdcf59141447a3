package postfilter

import "math"

// Memories, in seconds.
const (
	fastTime = 0.015 // A track's own power rises at once and falls this slowly, which spares word ends.
	slowTime = 0.12
	leakTime = 4
)

const (
	// echoShare is the part of leakage that trails its source, and so follows the slow power.
	echoShare = 0.5

	// A bin must hold caution times its leakage to keep half its amplitude. Narrower bands can
	// afford more, so it grows with each second of look-ahead.
	leastCaution, cautionPerSecond = 4.8, 500

	// mostLeak bounds caution times the leak, so that tracks which are not yet separated do not
	// silence each other.
	mostLeak = 1

	// quiet is a power that keeps digital silence clear of denormals and division by zero.
	quiet = 1e-18
)

// A suppressor finds Wiener-like gains. It takes a track's leakage in each bin to be a fixed share
// of the other tracks' power, and measures that share whenever they are the louder.
type suppressor struct {
	bins                         [][]bin // [track][bin]
	fastRate, slowRate, leakRate float32 // Per hop.
	caution                      float32
}

type bin struct {
	now, fast, slow float32 // Power.

	// The leak is a geometric mean, which the wanted voice sways little: 2^(logLeak/weight).
	logLeak, weight float32
}

// newSuppressor takes its times in seconds.
func newSuppressor(tracks, bins int, hop, lookAhead float64) *suppressor {
	rate := func(memory float64) float32 { return float32(1 - math.Exp(-hop/memory)) }
	s := &suppressor{fastRate: rate(fastTime), slowRate: rate(slowTime), leakRate: rate(leakTime)}
	s.caution = float32(leastCaution + cautionPerSecond*lookAhead)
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
			weight := float32(math.Sqrt(float64(fast)))
			b.logLeak += s.leakRate * (weight*(log2(b.fast)-log2(fast)) - b.logLeak)
			b.weight += s.leakRate * (weight - b.weight)
		}
		leak := min(s.caution*exp2(b.logLeak/(b.weight+quiet)), mostLeak)
		excess := float64(leak*(echoShare*slow+(1-echoShare)*fast)) / float64(max(b.now, b.fast))
		const deepest = 1e-4 // Deeper gains would only make denormal taps.
		dst[f] = float32(max(deepest, 1/(1+excess*excess)))
	}
}

// log2 and exp2 read a float's bits as its logarithm, which is right to 0.3 dB and far quicker.
func log2(x float32) float32 { return float32(math.Float32bits(x))/(1<<23) - 127 }
func exp2(x float32) float32 { return math.Float32frombits(uint32(max(0, x+127) * (1 << 23))) }
