package stream

import (
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Loudest selects whichever track is speaking.
const Loudest = -1

// A talker keeps the floor, even while others speak, until they have paused for yieldTicks. So
// Loudest stays put between words, and moves at once to someone who starts after a real pause.
const (
	yieldTicks = 50

	// Sound that is too steady to be speech takes the floor if it is within this ratio of the
	// loudest lately, and the present track is as far below it.
	steadyRatio = 0.1
)

// A Selector mixes tracks down to one of them, and moves between them without clicks.
type Selector struct {
	choice atomic.Int64

	activity *Activity
	loudest  int
	paused   int // Ticks since that track last spoke.

	gains   []float32
	slope   float32 // Per frame.
	started bool
}

// NewSelector returns a Selector that follows the Loudest of the given number of tracks.
func NewSelector(rate, tracks int) *Selector {
	s := &Selector{
		activity: NewActivity(rate, tracks),
		paused:   yieldTicks,
		gains:    make([]float32, tracks),
		slope:    1 / float32(fadeTime.Seconds()*float64(rate)),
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
		n := min(len(dst)-done, s.activity.tick.Room())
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
		if s.activity.tick.Add(tracks, done, n) {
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
	a := s.activity
	a.judge(nil)
	if s.paused = min(s.paused+1, yieldTicks); a.isSpeech(s.loudest) {
		s.paused = 0
	}
	rival := s.loudest
	for k := range a.tracks {
		if a.tracks[k].energy > a.tracks[rival].energy {
			rival = k
		}
	}
	loud := steadyRatio * a.loudest
	steady := a.tracks[rival].energy > loud && a.tracks[s.loudest].peak < steadyRatio*a.tracks[rival].energy
	if s.paused == yieldTicks && (a.isSpeech(rival) || steady) {
		s.loudest, s.paused = rival, 0
	}
}
