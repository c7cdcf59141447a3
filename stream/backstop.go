package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// steadySeconds is how long noise must last before it may be dropped.
	steadySeconds = 8

	// leastKept is the share of the loudest microphone's sound below which the tracks have lost it. A room
	// can make one note that much weaker at the microphone that a track sounds like.
	leastKept = 0.08

	// keptSeconds is how long the tracks get credit for their sound. It spans the way across a room.
	keptSeconds = 0.03

	// A microphone with this many times the energy of any other is close to what it hears.
	closeRatio = 4
)

var keptDecay = level.Decay(1.0/floor.TicksPerSecond, keptSeconds)

// A backstop keeps the promise that whatever sounds on a healthy microphone is in some track. It compares
// the two in every tick, and passes on a microphone for as long as the engine drops more than steady noise.
type backstop struct {
	tick    int
	history *stft.History // [mic]: the engine's input, in time with the tracks.
	meter   *floor.Meter
	kept    level.Peak   // The tracks' energy in a tick.
	faders  []fade.Fader // [mic]
	heard   audio.Block
	near    *nearField

	// home is the microphone that is being passed on if it is close to its sound, or else -1.
	home int
}

func newBackstop(spec engine.Spec, latency int) *backstop {
	rate, mics := spec.Rate, spec.Mics
	meter := floor.NewMeter(rate, mics, steadySeconds, true)
	return &backstop{
		tick: rate / floor.TicksPerSecond, history: stft.NewHistory(mics, 2*meter.Frames()+latency), meter: meter,
		near:   newNearField(meter, spec, latency),
		faders: fade.New(mics, rate, fadeSeconds), heard: make(audio.Block, mics), home: -1,
	}
}

// rescue adds to dst what the engine has dropped. Its input ran latency frames ahead of that.
func (b *backstop) rescue(dst []float32, latency int) {
	for m := range b.faders {
		b.faders[m].Add(dst, b.history.Last(m, latency+len(dst)))
	}
	if near := b.near; !near.fader.Shut() {
		near.rescue(dst, b.history.Last(near.mic, latency+len(dst)+near.reach()))
	}
}

// judge ends a tick in which the engine put out some energy. output is the sum of that, over the meter's frames.
func (b *backstop) judge(energy float64, output []float32, usable []bool, latency int) {
	b.kept.Follow(energy, keptDecay)
	b.heard = b.heard[:0]
	loudest, most, next := -1, 0.0, 0.0
	for m, ok := range usable {
		if !ok {
			continue
		}
		b.heard = append(b.heard, b.history.Last(m, latency+b.meter.Frames()))
		x := b.history.Last(m, latency+b.tick)[:b.tick]
		e := float64(vec.Dot(x, x))
		if b.faders[m].Target > 0 {
			e *= 1.5 // Changing microphones for less would only add phasing.
		}
		next = max(next, min(e, most))
		if e > most {
			loudest, most = m, e
		}
	}
	b.meter.Hear(b.heard)
	for m := range b.faders {
		b.faders[m].Target = 0
	}
	var passed float32
	if owed := leastKept * b.meter.Share * most; b.meter.Sounds && float64(b.kept) < owed {
		passed = float32(1 - float64(b.kept)/owed)
		b.faders[loudest].Target, b.home = passed, -1
		if most > closeRatio*next {
			b.home = loudest
		}
	}
	b.near.judge(output, usable, passed)
	if b.near.fader.Target > 0 {
		b.home = b.near.mic
	}
}

// active reports whether the next tick has anything to rescue.
func (b *backstop) active() bool {
	for m := range b.faders {
		if !b.faders[m].Shut() {
			return true
		}
	}
	return !b.near.fader.Shut()
}
