package recording

import (
	"math"
	"math/bits"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	suppressHopSeconds = 0.016 // To the nearest power of two frames.
	noiseSeconds       = 20

	// What a canceller misses rings on for longer than the echo that it takes away. This is the RT60, in seconds.
	residueRing = 2.5

	// Bands are bandOctaves wide, from lowestBandHertz up to highestBandHertz.
	bandOctaves, lowestBandHertz, highestBandHertz = 1, 250, 8000

	// The leak is the share of the echo's power that is left. It is taken as this quantile of the ratio, since
	// talk in the room only adds to that, and moves by up to leakStep dB in a hop.
	leakQuantile, leakStep = 0.05, 0.5

	// Sound that has this share of the recent echo is never taken for a talker. That fades by 60 dB in loudestRing seconds.
	leastLeak, loudestRing = 3e-4, 15

	// Someone in the room speaks when the bands pass overLeak times the residue that is expected and overNoise
	// times the noise, by leastExcess dB between them, and for holdPerHop times as long after that, up to holdSeconds.
	overLeak, overNoise, leastExcess, holdPerHop, holdSeconds = 8, 3, 6, 5, 0.4
)

// A suppressor takes what a canceller leaves of an echo down to the room's noise, while nobody in the room
// speaks. That is faint, but it is still speech, and would pass for a turn. At other times it changes nothing.
type suppressor struct {
	hop, holdHops       int
	transform           *stft.Transform
	analysis, synthesis []float32
	noise               *floor.Floor
	bands               []residueBand
	fall, slowFall      float32 // Of the echo's power in a band and in all, in a hop.
	loudest             float32 // The power that was taken away in all bands, with its ring.
	held                int     // Hops for which someone is still taken to speak.

	left, taken, removed []float32 // Two hops of each.
	re, im, power, echo  []float32
}

type residueBand struct {
	from, to int     // Bins.
	echo     float32 // The power that was taken away, with its ring.
	leak     float32
}

func newSuppressor(rate int) *suppressor {
	hop := 1 << (bits.Len(uint(math.Sqrt2*suppressHopSeconds*float64(rate))) - 1)
	seconds := float64(hop) / float64(rate)
	s := &suppressor{
		hop: hop, holdHops: int(holdSeconds / seconds), transform: stft.New(2 * hop), fall: float32(math.Pow(1e-6, seconds/residueRing)),
		slowFall: float32(math.Pow(1e-6, seconds/loudestRing)),
		noise:    floor.New(floor.Config{Bins: hop, Hop: seconds, Window: noiseSeconds, Patient: true}),
		left:     make([]float32, 2*hop), taken: make([]float32, 2*hop), removed: make([]float32, 2*hop),
		re: plane.New(hop), im: plane.New(hop), power: plane.New(hop), echo: plane.New(hop),
	}
	s.analysis, s.synthesis = stft.Even(2*hop, hop)
	for hertz, from := lowestBandHertz, 1; hertz <= highestBandHertz && from < hop; hertz <<= bandOctaves {
		to := min(hop, hertz*2*hop/rate)
		s.bands, from = append(s.bands, residueBand{from: from, to: to, leak: leastLeak}), to
	}
	return s
}

// process takes a hop of a microphone before and after the canceller, and writes the hop before it to dst.
func (s *suppressor) process(dst, heard, left []float32) {
	copy(s.left, s.left[s.hop:])
	copy(s.left[s.hop:], left)
	copy(s.taken, s.taken[s.hop:])
	copy(s.taken[s.hop:], heard)
	vec.MulAdd(s.taken[s.hop:], left, -1)
	s.transform.Power(s.echo, s.im, s.taken, s.analysis)
	s.transform.Power(s.power, s.im, s.left, s.analysis)
	if plane.Sum(s.power) > floor.Silence {
		s.noise.Hear(s.power)
	}

	stft.Shift(s.removed, s.hop)
	if s.onlyResidue() {
		s.transform.Analyse(s.re, s.im, s.left, s.analysis)
		for k, power := range s.power {
			share := 1 - float32(math.Sqrt(float64(min(1, s.noise.Power[k]/(power+floor.Silence)))))
			s.re[k], s.im[k] = share*s.re[k], share*s.im[k]
		}
		s.transform.Synthesise(s.removed, s.re, s.im, s.synthesis)
	}
	copy(dst, s.left)
	vec.MulAdd(dst, s.removed, -1)
}

// onlyResidue reports whether the residue may be audible in this frame, and there is nothing more but noise.
func (s *suppressor) onlyResidue() bool {
	var excess float64
	audible := false
	s.loudest = max(plane.Sum(s.echo), s.slowFall*s.loudest)
	for i := range s.bands {
		b := &s.bands[i]
		left, echo, noise := sumOf(s.power[b.from:b.to]), sumOf(s.echo[b.from:b.to]), sumOf(s.noise.Power[b.from:b.to])
		b.echo = max(echo, s.fall*b.echo)
		if echo > b.echo/2 && echo > overNoise*noise {
			step := leakQuantile * leakStep
			if left < b.leak*b.echo {
				step -= leakStep
			}
			b.leak = min(1, b.leak*float32(math.Pow(10, step/10)))
		}
		residue := max(leastLeak*s.loudest, overLeak*b.leak*b.echo)
		excess += max(0, 10*math.Log10(float64(left/(residue+overNoise*noise))))
		audible = audible || residue > noise
	}
	s.held = max(0, s.held-1)
	if excess > leastExcess {
		s.held = min(s.holdHops, s.held+holdPerHop)
	}
	return audible && s.held == 0
}

func sumOf(x []float32) (sum float32) {
	for _, v := range x {
		sum += v
	}
	return sum
}

// forgetSound keeps only the leaks and the noise.
func (s *suppressor) forgetSound() {
	clear(s.left)
	clear(s.taken)
	clear(s.removed)
	s.held = 0
}
