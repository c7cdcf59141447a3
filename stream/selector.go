package stream

import (
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/framer"
	"github.com/demix-audio/demix/internal/vec"
)

// Loudest selects whichever track is speaking.
const Loudest = -1

// Loudest moves to a track whose level is takeOver times the present track's. A level rises with
// the sound and falls slowly, so a talker keeps the floor through the gaps between words, and
// loses it at once to someone who starts after a real pause.
const (
	takeOver   = 2
	levelRise  = 0.3   // Per tick.
	levelFall  = 0.975 // Per tick: 11 dB a second.
	dwellTicks = 50    // The least time between two moves.
	tooQuiet   = 0.003 // Against the loudest lately. Noise does not take over in a silence.
)

// A Selector mixes tracks down to one of them, and moves between them without clicks.
type Selector struct {
	choice atomic.Int64

	tick         *framer.Framer
	smooth, held []float64 // [track]: energy per tick.
	recent       float64
	loudest      int
	dwelt        int // Ticks.

	gains   []float32
	slope   float32 // Per frame.
	started bool
}

// NewSelector returns a Selector that follows the Loudest of the given number of tracks.
func NewSelector(rate, tracks int) *Selector {
	s := &Selector{
		tick:   framer.New(tracks, rate/ticksPerSecond),
		smooth: make([]float64, tracks),
		held:   make([]float64, tracks),
		dwelt:  dwellTicks,
		gains:  make([]float32, tracks),
		slope:  1 / float32(fadeTime.Seconds()*float64(rate)),
	}
	s.choice.Store(Loudest)
	return s
}

// Select chooses a track, counting from 0, or Loudest. It panics if there is no such track.
func (s *Selector) Select(track int) {
	if track < Loudest || track >= len(s.gains) {
		panic("stream: no such track")
	}
	s.choice.Store(int64(track))
}

// Process writes the selected track to dst, which has as many frames as tracks.
func (s *Selector) Process(dst []float32, tracks audio.Block) {
	clear(dst)
	for done := 0; done < len(dst); {
		n := min(len(dst)-done, s.tick.Room())
		chosen := int(s.choice.Load())
		if chosen == Loudest {
			chosen = s.loudest
		}
		if !s.started {
			s.gains[chosen], s.started = 1, true
		}
		for k, samples := range tracks {
			s.mix(dst[done:done+n], samples[done:done+n], k, k == chosen)
		}
		if s.tick.Add(tracks, done, n) {
			s.follow()
		}
		done += n
	}
}

func (s *Selector) mix(dst, samples []float32, track int, chosen bool) {
	gain, slope, target := s.gains[track], -s.slope, float32(0)
	if chosen {
		slope, target = s.slope, 1
	}
	i := 0
	for ; i < len(dst) && gain != target; i++ {
		gain = max(0, min(1, gain+slope))
		dst[i] += gain * samples[i]
	}
	if gain == 1 {
		vec.MulAdd(dst[i:], samples[i:], 1)
	}
	s.gains[track] = gain
}

func (s *Selector) follow() {
	s.recent *= loudestFall
	rival := 0
	for k, samples := range s.tick.Block {
		s.smooth[k] += levelRise * (float64(vec.Dot(samples, samples)) + noEnergy - s.smooth[k])
		s.held[k] = max(levelFall*s.held[k], s.smooth[k])
		s.recent = max(s.recent, s.smooth[k])
		if s.smooth[k] > s.smooth[rival] {
			rival = k
		}
	}
	s.dwelt = min(s.dwelt+1, dwellTicks)
	if s.dwelt == dwellTicks && s.smooth[rival] > max(takeOver*s.held[s.loudest], tooQuiet*s.recent) {
		s.loudest, s.dwelt = rival, 0
	}
}
