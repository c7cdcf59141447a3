package stream

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// largestSample is far above any sound, and low enough that its energy cannot overflow.
const largestSample = 1e15

// A stage runs an engine's Processor, and trusts nothing that it puts out.
type stage struct {
	processor          engine.Processor
	latency            int
	selects, following bool // As in engine.Halves, and whether the engine follows somebody.
	inTime             bool // The gate works on the same audio as the engine, which has no foresight.

	verdict    micVerdict
	conditions engine.Conditions
	bypass     *bypass
	backstop   *backstop

	evicted []fade.Fader // [track]: it is a bypassed microphone's alone, so what the engine puts there is unowned.
	moved   []float32

	made    engine.Output
	rescued []float32     // What the backstop has added to that.
	output  *stft.History // The tracks, then unowned sound and what was set aside, as the engine made them.
	sum     []float32     // Of those.
	tick    int
	failed  bool
}

func newStage(halves engine.Halves, spec engine.Spec, tick int) *stage {
	backstop := newBackstop(spec, halves.Latency)
	return &stage{
		processor: halves.Processor, latency: halves.Latency, inTime: halves.Foresight == 0, tick: tick,
		conditions: engine.Conditions{Usable: make([]bool, spec.Mics), Reserved: make([]bool, halves.Tracks)},
		bypass:     newBypass(spec, halves.Tracks, halves.Latency, tick), selects: halves.Selects,
		backstop: backstop, output: stft.NewSparseHistory(halves.Tracks+2, backstop.meter.Frames()), sum: make([]float32, backstop.meter.Frames()),
		evicted: fade.New(halves.Tracks, spec.Rate, fadeSeconds), moved: make([]float32, tick),
		made: engine.Output{Aside: make([]float32, tick), Foreground: make([]float32, tick), Person: make([]float32, tick)}, rescued: make([]float32, tick),
	}
}

// prepare starts a tick.
func (s *stage) prepare(gate *health.Gate, hold bool) {
	c, v := &s.conditions, s.verdict
	clear(c.Reserved)
	for m := range c.Usable {
		c.Usable[m] = !(v.faulty | v.bypassed()).has(m) && (!s.inTime || !gate.Muted(m))
		gate.SetAlone(m, v.alone.has(m))
		track := m % len(c.Reserved)
		c.Reserved[track] = c.Reserved[track] || v.sounded.has(m)
	}
	shared := !slices.Contains(c.Reserved, false)
	for k := range s.evicted {
		s.evicted[k].Open(v.sounded.has(k) && !shared)
	}
	c.Hold = hold
	s.bypass.choose(v.bypassed())
	s.processor.Prepare(c)
}

// process uses up mics.
func (s *stage) process(tracks audio.Block, unowned []float32, mics audio.Block) {
	s.bypass.take(mics)
	s.backstop.history.Add(mics, 0, len(unowned))
	s.made.Tracks, s.made.Unowned = tracks, unowned
	for _, x := range [...]*[]float32{&s.made.Unowned, &s.made.Aside, &s.made.Foreground, &s.made.Person, &s.rescued} {
		*x = (*x)[:len(unowned)]
		clear(*x)
	}
	s.processor.Process(&s.made, mics)

	s.output.Grow(len(unowned))
	for k, samples := range tracks {
		s.check(k, samples)
	}
	s.check(len(tracks), unowned)
	s.check(len(tracks)+1, s.made.Aside)
	if s.conditions.Selecting {
		s.silenceNonsense(s.made.Foreground)
		s.silenceNonsense(s.made.Person)
	}
	s.evict(tracks, unowned)
	s.backstop.rescue(s.rescued, s.latency)
	vec.MulAdd(unowned, s.rescued, 1)
	s.bypass.give(tracks, s.made.Aside)
}

func (s *stage) evict(tracks audio.Block, unowned []float32) {
	moved := s.moved[:len(unowned)]
	for k, samples := range tracks {
		if !s.evicted[k].Shut() {
			clear(moved)
			s.evicted[k].Add(moved, samples)
			vec.MulAdd(samples, moved, -1)
			vec.MulAdd(unowned, moved, 1)
		}
	}
}

// disown makes the engine's voices follow the sound that evict has moved.
func (s *stage) disown(v *engine.Voices) {
	if s.evicted[v.Nearest%len(s.evicted)].Target > 0 {
		v.Nearest = slices.Index(s.conditions.Reserved, false)
	}
	for k := range s.evicted {
		if home := v.Nearest % len(s.evicted); s.evicted[k].Target > 0 {
			v.Speaking[k], v.Speaking[home] = false, v.Speaking[home] || v.Speaking[k]
			v.Sounding[k], v.Sounding[home] = false, v.Sounding[home] || v.Sounding[k]
		}
	}
}

// check silences what is not sound in one channel of the output, and notes the rest.
func (s *stage) check(channel int, samples []float32) {
	s.output.Put(channel, samples, s.silenceNonsense(samples))
}

// silenceNonsense reports whether the samples were digital silence already.
func (s *stage) silenceNonsense(samples []float32) (silent bool) {
	peak := vec.Peak(samples)
	if sound := peak <= largestSample; !sound { // NaN is not sound.
		for i, v := range samples {
			if sound := max(v, -v) <= largestSample; !sound {
				samples[i], s.failed = 0, true
			}
		}
	}
	return peak == 0
}

// endTick returns the track that unowned sound must go to, or -1 to leave that to the engine.
func (s *stage) endTick(voices *engine.Voices) (home int) {
	clear(voices.Speaking) // The detector adds to these.
	clear(voices.Sounding)
	s.processor.EndTick(voices)
	s.disown(voices)
	var energy float32
	clear(s.sum)
	for channel := range len(s.evicted) + 2 {
		if s.output.Silent(channel) {
			continue
		}
		x, gain := s.output.Last(channel, s.tick), float32(1)
		if channel < len(voices.TurnedDown) {
			gain = max(1, voices.TurnedDown[channel])
		} else if channel == len(voices.TurnedDown) { // Unowned sound is like that of the track which it joins.
			gain = max(1, voices.TurnedDown[voices.Nearest%channel])
		}
		energy += gain * gain * vec.Dot(x, x)
		vec.MulAdd(s.sum, s.output.Last(channel, len(s.sum)), gain)
	}
	s.backstop.judge(float64(energy), s.sum, s.conditions.Usable, s.latency)
	if s.backstop.active() {
		return s.backstop.home
	}
	return -1
}

func (s *stage) reset() {
	s.processor.Reset()
	s.failed = false
}
