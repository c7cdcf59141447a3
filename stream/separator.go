// Package stream separates a stream of microphone audio into one track per talker.
//
// A Separator runs one half of an engine on the audio as it arrives, and the other on a goroutine of its
// own. What that learns takes over at a fixed frame, so the tracks do not depend on block lengths, the
// number of cores or the speed of the machine.
//
// # Goroutines
//
// One goroutine at a time may call the Process method of a Separator, Selector or Activity. The audio path
// within those never allocates. Without Config.Live, Separator.Process may also run the learner, which does.
// [Run], [Separator.Survey] and [Activity.Finish] count as calls to Process. All other methods may be called
// from any goroutine at any time.
package stream

import (
	"fmt"
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/internal/dsp/limiter"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// A Separator turns microphones into tracks.
//
// Whatever sounds on a healthy microphone is in some track: only steady noise may be dropped. A channel
// that shares no sound with the others passes unchanged to the track of its number. The tracks are always
// finite, and in no 100 ms is one more than 6 dB above the loudest microphone. Faulty microphones are
// left out, and named in Stats.
type Separator struct {
	config          Config
	spec            engine.Spec
	tracks, latency int
	tick, step      clock

	// The audio path, in order.
	intake   *intake
	ownVoice *ownVoice
	handover *handover
	gate     *health.Gate
	ahead    *delayLine // The engine's foresight.
	stage    *stage
	voices   *voices
	compass  *compass
	limiter  *limiter.Limiter
	meters   *meters

	verdicts        *verdictDelay
	changes         queue[Change]
	merges          queue[Merge]
	report          func(Change) // changes.push, which would be allocated at each use.
	frozen, relearn atomic.Bool
	forget          bool // The learner is yet to be told.

	input           audio.Block // [mic][tick]: the engine's.
	unowned         []float32
	inView, outView audio.Block
	inputView       audio.Block
}

// New checks the configuration and starts the learner's goroutine, which Close stops.
func New(config Config) (*Separator, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	if config.Mics == 1 {
		config.Engine, config.Postfilter = soleMicrophone, false
	}
	spec := config.spec()
	halves, err := config.Engine(spec)
	if err != nil {
		return nil, err
	}
	if !fits(halves, spec) {
		return nil, fmt.Errorf("the engine's %d tracks, latency of %d and foresight of %d do not fit the job, %+v",
			halves.Tracks, halves.Latency, halves.Foresight, spec)
	}
	tick, tracks := spec.Rate/ticksPerSecond, halves.Tracks
	latency := max(halves.Latency+halves.Foresight, min(spec.Delay, limiter.AmpleLead(spec.Rate)))
	s := &Separator{
		config: config, spec: spec, tracks: tracks, latency: latency, tick: clock{tick: tick}, step: clock{tick: spec.Step},
		intake:   newIntake(config, tick),
		gate:     health.NewGate(spec.Rate, spec.Mics, 3*spec.Step+spec.Rate),
		ahead:    newDelayLine(spec.Mics, latency-halves.Latency, tick),
		stage:    newStage(halves, spec, tick),
		voices:   newVoices(spec, tracks, latency),
		limiter:  limiter.New(spec.Rate, spec.Mics, tracks+Selections, latency),
		meters:   newMeters(spec.Rate, spec.Mics, tracks),
		verdicts: newVerdictDelay(spec.Rate, halves.Foresight, spec.Step),

		input: audio.NewBlock(spec.Mics, tick), unowned: make([]float32, tick),
		inView: make(audio.Block, config.channels()), outView: make(audio.Block, tracks+Selections), inputView: make(audio.Block, spec.Mics),
	}
	s.ownVoice, s.report = newOwnVoice(config, s.intake, tracks, latency/tick), s.changes.push
	s.compass = newCompass(config, tracks, halves.Latency)
	s.handover = startHandover(&learner{checker: newChecker(config), trainer: halves.Trainer}, spec, config.Live)
	return s, nil
}

// fits holds an engine to its contract.
func fits(h engine.Halves, spec engine.Spec) bool {
	tracks := h.Tracks == spec.MostTracks || spec.CountTalkers && spec.Tracks <= h.Tracks && h.Tracks < spec.MostTracks
	return tracks && h.Latency >= 0 && h.Foresight >= 0 && (spec.Offline || h.Latency <= spec.Delay && h.Foresight == 0)
}

// Tracks returns the number of tracks.
func (s *Separator) Tracks() int { return s.tracks }

// Latency returns how many frames the tracks run behind the microphones. To align them with a
// recording, drop that many frames from their start, and follow the recording with as many zeros.
//
// It is the engine's look-ahead, but if Config.Delay allows, at least the 5 ms that it takes to see
// a silence coming and keep the tracks from ringing on into it.
func (s *Separator) Latency() int { return s.latency }

// Process separates mics, in which any references follow the microphones, into tracks. It leaves mics
// unchanged. The blocks may have any length, but it panics unless they have the same length and the right
// numbers of channels. If every call has [Selections] more channels than there are tracks, it fills those too.
//
// Once per step it waits for the learner or runs it, unless Config.Live is set: then it never waits or locks.
func (s *Separator) Process(tracks, mics audio.Block) {
	if len(mics) != s.config.channels() || len(tracks) != s.tracks && len(tracks) != s.tracks+Selections || tracks.Frames() != mics.Frames() {
		panic("stream: Process needs a channel for each microphone, reference and track, all of one length")
	}
	for done := 0; done < mics.Frames(); {
		end := min(mics.Frames(), done+s.step.room())
		s.processWithinStep(tracks, mics, done, end)
		if s.step.advance(end - done) {
			s.endStep()
		}
		done = end
	}
}

// processWithinStep is all of Process but its wait, which would be slow with denormals flushed.
func (s *Separator) processWithinStep(tracks, mics audio.Block, from, to int) {
	defer vec.FlushDenormals().Restore()
	for from < to {
		if s.tick.phase == 0 {
			s.stage.conditions.Played = s.config.References > 0 && s.intake.canceller.Played()
			s.stage.conditions.Selecting = len(tracks) > s.tracks
			s.stage.prepare(s.gate, s.frozen.Load() || s.intake.damaged())
		}
		n := min(to-from, s.tick.room())
		s.processWithinTick(tracks.Slice(s.outView, from, from+n), mics.Slice(s.inView, from, from+n))
		if s.tick.advance(n) {
			s.endTick()
		}
		from += n
	}
}

func (s *Separator) processWithinTick(out, mics audio.Block) {
	clean := s.intake.process(mics)
	s.ownVoice.hear(clean)
	s.handover.hear(clean)
	s.meters.measureMics(clean, s.intake.cleaner.Identical())
	s.gate.Process(clean, s.intake.marks)

	input, tracks, unowned := s.input.Slice(s.inputView, 0, mics.Frames()), out[:s.tracks], s.unowned[:mics.Frames()]
	for m, samples := range input {
		copy(samples, clean[m])
	}
	s.ahead.process(input)
	s.compass.hearMics(input)
	s.stage.process(tracks, unowned, input)
	s.ownVoice.hush(&s.stage.made)
	s.voices.finish(s.stage, tracks, out[s.tracks:], unowned)
	s.compass.hearTracks(tracks)
	s.limiter.Process(out, clean, mics[:len(clean)])
	s.meters.measureTracks(tracks)
}

func (s *Separator) endTick() {
	home := s.stage.endTick(&s.voices.Voices)
	s.voices.endTick(s.stage, home, s.ownVoice.endTick(), s.report)
	s.compass.endTick(s.voices, s.stage.conditions.Usable)
	if s.voices.Merge != (Merge{}) {
		s.merges.push(s.voices.Merge)
		s.voices.Merge = Merge{}
	}
	s.meters.settled.Store(s.voices.Known && s.voices.Settled)
	if failed := s.stage.failed; failed || s.relearn.Load() {
		s.relearn.Store(false)
		s.stage.reset()
		s.forget = true
		if failed {
			s.meters.failures.Add(1)
		}
	}
}

func (s *Separator) endStep() {
	verdict := s.handover.collect(s.stage.processor)
	s.stage.verdict = s.verdicts.next(verdict)
	s.meters.alone.Store(uint32(s.stage.verdict.sounded))
	if s.handover.send(order{marks: s.intake.marks, frozen: s.frozen.Load(), forget: s.forget}) {
		s.forget = false
	}
	clear(s.intake.marks)
}

// Freeze stops or resumes learning. Meanwhile the engine goes on with what it knows.
// It does nothing when Config.Offline is set.
func (s *Separator) Freeze(frozen bool) { s.frozen.Store(frozen && !s.config.Offline) }

// Relearn makes the engine forget what it has learned, by the end of this step. A linear filter stays
// until there is a new one. It too does nothing when Config.Offline is set.
func (s *Separator) Relearn() { s.relearn.Store(!s.config.Offline) }

// Close stops the learner, without waiting for it. Process then goes on with the last that it learned.
func (s *Separator) Close() { s.handover.stop() }
