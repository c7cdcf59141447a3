// Package stream separates a stream of microphone audio into one track per talker.
//
// A Separator applies a filter to the audio as it arrives. On a goroutine of its own, an engine
// learns the next filter from the same audio. Each filter takes over at a fixed frame, so the
// tracks do not depend on block lengths, the number of cores or the speed of the machine.
//
// # Goroutines
//
// One goroutine at a time may call the Process method of a Separator, Selector or Activity. Those
// methods never allocate. [Run] and [Activity.Finish] count as calls to Process. All other methods
// may be called from any goroutine at any time.
package stream

import (
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/internal/dsp/limiter"
	"github.com/demix-audio/demix/internal/dsp/postfilter"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// fadeTime is the length of the crossfade between filters.
	fadeTime = 20 * time.Millisecond

	// chunkFrames bounds the audio that goes through all stages at once, to keep it in cache.
	chunkFrames = 1024
)

// A Separator turns microphones into tracks.
//
// The tracks are always finite, and in no 100 ms is one more than 6 dB above the loudest
// microphone. Faulty microphones are left out, and named in Stats.
type Separator struct {
	config  Config
	spec    engine.Spec
	latency int
	frames  int64

	// The audio path, in order.
	cleaner    *health.Cleaner
	trainer    *trainer
	gate       *health.Gate
	delay      *delayLine
	convolver  *convolve.Convolver
	postfilter stage // May be nil.
	limiter    *limiter.Limiter
	meters     *meters

	marks                  []health.Marks // For this step.
	clean, delayed         audio.Block    // [mic][chunkFrames]
	inView, outView        audio.Block
	cleanView, delayedView audio.Block
}

// A stage changes the tracks in place.
type stage interface{ Process(tracks audio.Block) }

// New checks the configuration and starts the learner's goroutine, which Close stops.
func New(config Config) (*Separator, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	spec, postDelay := config.spec(), 0
	shortest := min(spec.Delay, limiter.AmpleLead(spec.Rate))
	var post stage
	switch {
	case config.Postfilter && config.Offline:
		offline := postfilter.NewOffline(spec.Rate, spec.Tracks)
		post, postDelay = offline, offline.Latency()
	case config.Postfilter:
		postDelay = postfilter.LookAhead(spec.Rate, spec.Delay)
		post = postfilter.NewLive(spec.Rate, spec.Tracks, postDelay)
		spec.Delay -= postDelay
	}
	learner, err := config.Engine(spec)
	if err != nil {
		return nil, err
	}
	shape := learner.Shape()
	if err := checkShape(shape, spec); err != nil {
		return nil, err
	}
	s := &Separator{
		config:      config,
		spec:        spec,
		latency:     max(shape.LookAhead+shape.Foresight+postDelay, shortest),
		cleaner:     health.NewCleaner(spec.Rate, spec.Mics),
		gate:        health.NewGate(spec.Rate, spec.Mics, 3*spec.Step+spec.Rate/2),
		postfilter:  post,
		marks:       make([]health.Marks, spec.Mics),
		clean:       audio.NewBlock(spec.Mics, chunkFrames),
		delayed:     audio.NewBlock(spec.Mics, chunkFrames),
		inView:      make(audio.Block, spec.Mics),
		outView:     make(audio.Block, spec.Tracks),
		cleanView:   make(audio.Block, spec.Mics),
		delayedView: make(audio.Block, spec.Mics),
	}
	s.convolver = convolve.New(convolve.Config{
		Inputs:     spec.Mics,
		Outputs:    spec.Tracks,
		Taps:       shape.Taps,
		Period:     spec.Step,
		Fade:       min(spec.Step, config.frames(fadeTime)),
		MaxLatency: shape.Foresight,
	}, firstFilter(spec, shape))
	s.delay = newDelayLine(spec.Mics, s.latency-shape.LookAhead-s.convolver.Latency()-postDelay)
	s.limiter = limiter.New(spec.Rate, spec.Mics, spec.Tracks, s.latency)
	s.meters = newMeters(spec)
	s.trainer = startTrainer(learner, spec, config.Live, s.convolver)
	return s, nil
}

// firstFilter passes microphone k to track k. When the talkers are yet to be counted, it fills only
// the first track, so that no voice is heard twice.
func firstFilter(spec engine.Spec, shape engine.Shape) [][][]float32 {
	taps := make([][][]float32, spec.Tracks)
	for k := range taps {
		taps[k] = make([][]float32, spec.Mics)
		if k == 0 || !spec.CountTalkers {
			taps[k][k] = passThrough(shape)
		}
	}
	return taps
}

func passThrough(shape engine.Shape) []float32 {
	return append(make([]float32, shape.LookAhead), 1)
}

// Tracks returns the number of tracks.
func (s *Separator) Tracks() int { return s.spec.Tracks }

// Latency returns how many frames the tracks run behind the microphones. To align them with a
// recording, drop that many frames from their start, and follow the recording with as many zeros.
//
// It is the engine's look-ahead, but if Config.Delay allows, at least the 5 ms that it takes to see
// a silence coming and keep the tracks from ringing on into it.
func (s *Separator) Latency() int { return s.latency }

// Process separates mics into tracks. It leaves mics unchanged. The blocks may have any length,
// but it panics unless they have the same length and the right numbers of channels.
//
// Once per step it waits for the learner, unless Config.Live is set: then it never waits or locks.
func (s *Separator) Process(tracks, mics audio.Block) {
	if len(mics) != s.spec.Mics || len(tracks) != s.spec.Tracks || tracks.Frames() != mics.Frames() {
		panic("stream: Process needs a channel for each microphone and track, all of one length")
	}
	for done := 0; done < mics.Frames(); {
		toStep := s.spec.Step - int(s.frames%int64(s.spec.Step))
		n := min(mics.Frames()-done, toStep, chunkFrames)
		s.processChunk(tracks.Slice(s.outView, done, done+n), mics.Slice(s.inView, done, done+n))
		if n == toStep {
			s.trainer.endStep(s.marks)
			clear(s.marks)
		}
		done += n
	}
}

func (s *Separator) processChunk(tracks, mics audio.Block) {
	n := mics.Frames()
	clean := s.clean.Slice(s.cleanView, 0, n)
	s.cleaner.Process(clean, mics, s.marks)
	s.trainer.hear(clean)
	s.meters.measureMics(clean, s.cleaner.Identical())
	s.gate.Process(clean, s.marks)
	s.convolver.Process(tracks, s.delay.process(s.delayed.Slice(s.delayedView, 0, n), clean))
	if s.postfilter != nil {
		s.postfilter.Process(tracks)
	}
	s.limiter.Process(tracks, clean)
	s.meters.measureTracks(tracks)
	s.frames += int64(n)
}

// Freeze stops or resumes learning at the end of this step. Meanwhile the filter stays as it is.
// It does nothing when Config.Offline is set.
func (s *Separator) Freeze(frozen bool) { s.trainer.frozen.Store(frozen && !s.config.Offline) }

// Relearn makes the engine forget what it has learned, at the end of this step. The filter stays
// until there is a new one. It too does nothing when Config.Offline is set.
func (s *Separator) Relearn() { s.trainer.forget.Store(!s.config.Offline) }

// Close stops the learner, without waiting for it. Process then goes on with the last filter.
func (s *Separator) Close() { s.trainer.stop() }
