package stream

import (
	"math/bits"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/stream/engine"
)

// A micSet has a bit for each microphone.
type micSet uint16

func setOf(members []bool) (s micSet) {
	for m, member := range members {
		if member {
			s |= 1 << m
		}
	}
	return s
}

func (s micSet) has(m int) bool { return s>>m&1 != 0 }

// A micVerdict says how to treat each microphone. The zero value gives all of them to the engine.
type micVerdict struct {
	faulty micSet

	// Microphones that pass the engine by, each to the track of its number.
	alone  micSet // They share no sound, which holds for earlier audio too.
	parked micSet // For now there is nothing to separate: they are silent, or the only one left.

	// sounded is the part of alone that has had sound, and so needs its track to itself.
	sounded micSet
}

func (v micVerdict) bypassed() micSet { return v.alone | v.parked }

func (v micVerdict) pack() uint64 {
	return uint64(v.faulty) | uint64(v.alone)<<16 | uint64(v.parked)<<32 | uint64(v.sounded)<<48
}

func unpackVerdict(packed uint64) micVerdict {
	return micVerdict{micSet(packed), micSet(packed >> 16), micSet(packed >> 32), micSet(packed >> 48)}
}

// A checker decides which microphones and steps an engine gets.
type checker struct {
	monitor *health.Monitor
	step    engine.Step
}

func newChecker(spec engine.Spec) *checker {
	return &checker{health.NewMonitor(spec.Rate, spec.Mics, spec.Step), engine.Step{Usable: make([]bool, spec.Mics)}}
}

// check returns a step that the next call reuses.
func (c *checker) check(mics audio.Block, marks []health.Marks) (micVerdict, *engine.Step) {
	found := c.monitor.Check(mics, marks)
	usable := setOf(found.Usable)
	v := micVerdict{faulty: (1<<len(mics) - 1) &^ usable, alone: setOf(found.Alone), parked: setOf(found.Dormant)}
	if v.sounded = v.alone & setOf(found.Sounded); bits.OnesCount16(uint16(usable&^v.alone)) == 1 {
		v.parked |= usable &^ v.alone
	}
	for m := range mics {
		c.step.Usable[m] = (usable &^ v.bypassed()).has(m)
	}
	c.step.Mics, c.step.Damaged = mics, found.Damaged
	return v, &c.step
}

// A verdictDelay keeps verdicts in time with audio that the engine's foresight holds back.
type verdictDelay struct {
	ring []micVerdict
	at   int
}

// newVerdictDelay allows for the two steps by which a verdict is late to begin with.
func newVerdictDelay(foresight, step int) *verdictDelay {
	return &verdictDelay{ring: make([]micVerdict, max(0, (foresight+step/2)/step-2)+1)}
}

// next takes the latest verdict, and returns the one for the audio that the engine is about to separate.
func (d *verdictDelay) next(latest micVerdict) micVerdict {
	d.ring[d.at] = latest
	d.at = (d.at + 1) % len(d.ring)
	due := d.ring[d.at]
	due.alone, due.sounded = latest.alone&^due.faulty, latest.sounded&^due.faulty
	return due
}
