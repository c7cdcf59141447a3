package stream

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Stats describes a Separator at one moment.
type Stats struct {
	Frames    int64     // Processed so far.
	MicLevels []float64 // RMS over about the last 100 ms, with full scale at 1.
	Tracks    []TrackStats
	Learner   LearnerStats

	// Faults lists what is or has been wrong with the microphones.
	Faults []Fault

	// Alone lists the microphones that share no sound with any other, and so pass unchanged.
	Alone []int

	// Identical says that there has been sound, and that every channel has held the same samples
	// throughout, or the same inverted. Such audio is mono, and cannot be separated.
	Identical bool

	// GeometryContradicted says that the delays between the microphones fit no direction of Config.Geometry.
	// One that is only turned or mirrored cannot be told from the right one.
	GeometryContradicted bool
}

// TrackStats describes one track.
type TrackStats struct {
	Level    float64 // As in Stats.MicLevels.
	Speaking bool
	Active   time.Duration // How long it has been speaking in all.

	// OtherSound is how long it has had sound outside its turns, such as music or typing. Steady noise
	// and the leakage of another track do not count.
	OtherSound time.Duration

	Bearing Bearing
}

// LearnerStats describes the learner.
type LearnerStats struct {
	Settled bool // More of the same audio would change the filter little.
	Frozen  bool

	Step          time.Duration // The audio in one step, and so the time that there is to learn from it.
	Steps         int64         // Finished so far.
	Busy, Longest time.Duration // Spent on all of them, and on the slowest.

	Filters int64 // Learned and accepted.
	Refused int64 // Not finite, or of the wrong shape.
	Resets  int64 // Times that the engine put out samples that were not finite, and was started afresh.
	Late    int64 // Steps that ended before their filter was ready. Only with Config.Live.
	Dropped int64 // Steps that the learner was too far behind to hear. The tracks lose nothing.
}

// A Fault is one kind of trouble on one microphone. Mic counts from 0, Now is false once the fault
// is over, and Frames is how long it has lasted in all. Spells counts the times that it came, and Spans
// says when: if there are too many, the last runs to the end of the latest.
type Fault = health.Fault

// A Span is a stretch of the input, From one frame To another.
type Span = health.Span

// A FaultKind prints as words that follow "microphone 2", such as "is silent".
type FaultKind = health.Kind

// The kinds of fault.
const (
	FaultSilent    = health.Silent    // Left out.
	FaultCopy      = health.Copy      // The same samples as an earlier channel. Left out.
	FaultNoise     = health.Noise     // Loud noise that no other microphone hears. Left out.
	FaultBuzz      = health.Buzz      // Regular bursts that no other microphone has. Left out.
	FaultProcessed = health.Processed // A mix that the device made from the others. Left out.
	FaultWeak      = health.Weak      // Far below the others or full scale. Still used.
	FaultOffset    = health.Offset    // DC, which is removed.
	FaultClipping  = health.Clipping  // Played, but not learned from.
	FaultInvalid   = health.Invalid   // NaN, infinite or absurd. Silenced, and not learned from.
	FaultStray     = health.Stray     // Loud noise on a channel that has never shared sound. It has its own track.
)

// Stats returns a snapshot, which the caller may keep. It never holds up Process.
func (s *Separator) Stats() Stats {
	stats := Stats{Identical: s.meters.identical.Load()}
	for m := range s.meters.mics {
		stats.MicLevels = append(stats.MicLevels, s.meters.mics[m].rms())
		if micSet(s.meters.alone.Load()).has(m) {
			stats.Alone = append(stats.Alone, m)
		}
	}
	for k := range s.meters.tracks {
		stats.Tracks = append(stats.Tracks, TrackStats{
			Level:    s.meters.tracks[k].rms(),
			Speaking: s.voices.turns.tracks[k].speaking.Load(),
			Active:   s.config.duration(s.voices.turns.activeFrames(k)),

			OtherSound: s.config.duration(s.voices.otherSound.activeFrames(k)),
		})
	}
	s.compass.describe(&stats)
	stats.Learner, stats.Faults = s.handover.learner.tally.read()
	stats.Frames = s.meters.frames.Load() // After the faults, so that none has lasted longer than the stream.
	stats.Learner.Settled = stats.Learner.Settled || s.meters.settled.Load()
	stats.Learner.Frozen, stats.Learner.Resets = s.frozen.Load(), s.meters.failures.Load()
	stats.Learner.Late, stats.Learner.Dropped = s.handover.late.Load(), s.handover.dropped.Load()
	stats.Learner.Step = s.config.duration(int64(s.spec.Step))
	return stats
}

// meters holds what the audio path publishes for Stats.
type meters struct {
	span               int // Frames in a reading.
	mics, tracks       []meter
	frames, failures   atomic.Int64
	identical, settled atomic.Bool
	alone              atomic.Uint32 // A micSet.
}

func newMeters(rate, mics, tracks int) *meters {
	return &meters{span: rate / 10, mics: make([]meter, mics), tracks: make([]meter, tracks)}
}

func (ms *meters) measureMics(mics audio.Block, identical bool) {
	for m, samples := range mics {
		ms.mics[m].add(samples, ms.span)
	}
	ms.identical.Store(identical)
}

func (ms *meters) measureTracks(tracks audio.Block) {
	for k, samples := range tracks {
		ms.tracks[k].add(samples, ms.span)
	}
	ms.frames.Add(int64(tracks.Frames()))
}

type meter struct {
	energy float32
	frames int
	power  atomic.Uint32 // The bits of the last reading.
}

func (m *meter) add(samples []float32, span int) {
	m.energy += vec.Dot(samples, samples)
	m.frames += len(samples)
	if m.frames >= span {
		m.power.Store(math.Float32bits(m.energy / float32(m.frames)))
		m.energy, m.frames = 0, 0
	}
}

func (m *meter) rms() float64 { return math.Sqrt(float64(math.Float32frombits(m.power.Load()))) }
