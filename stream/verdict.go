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
	faulty  micSet
	suspect micSet // They have noise, which will be a fault if it lasts.

	// Microphones that pass the engine by, each to the track of its number.
	alone  micSet // They share no sound, which holds for earlier audio too.
	parked micSet // For now there is nothing to separate: they are silent, or the only one left.

	// sounded is the part of alone that has had sound, and so needs its track to itself.
	sounded micSet

	shared micSet // They have shared sound with another at some time.
}

func (v micVerdict) bypassed() micSet { return v.alone | v.parked }

// A checker decides which microphones and steps an engine gets.
type checker struct {
	monitor *health.Monitor
	step    engine.Step
}

func newChecker(c Config) *checker {
	spec := c.spec()
	return &checker{health.NewMonitor(spec.Rate, spec.Mics, spec.Step, spec.CountTalkers && !c.ForegroundOnly), engine.Step{Usable: make([]bool, spec.Mics)}}
}

// check returns a step that the next call reuses.
func (c *checker) check(number int64, mics audio.Block, marks []health.Marks) (micVerdict, *engine.Step) {
	found := c.monitor.Check(number, mics, marks)
	usable := setOf(found.Usable)
	v := micVerdict{faulty: (1<<len(mics) - 1) &^ usable, suspect: setOf(found.Suspect), alone: setOf(found.Alone), parked: setOf(found.Dormant)}
	v.sounded, v.shared = v.alone&setOf(found.Sounded), setOf(found.Shared)
	if bits.OnesCount16(uint16(usable&^v.alone)) == 1 {
		v.parked |= usable &^ v.alone
	}
	for m := range mics {
		c.step.Usable[m] = (usable &^ v.bypassed()).has(m)
	}
	c.step.Mics, c.step.Number, c.step.Damaged = mics, number, found.Damaged
	return v, &c.step
}

// A verdictDelay keeps verdicts in time with audio that the engine's foresight holds back.
type verdictDelay struct {
	ring  []micVerdict
	at    int
	reach int // The steps that a fault may take to be confirmed.

	lines micSet // A survey found that they never share sound. Their tracks are theirs even while they are silent.
}

// newVerdictDelay allows for the two steps by which a verdict is late to begin with.
func newVerdictDelay(rate, foresight, step int) *verdictDelay {
	return &verdictDelay{ring: make([]micVerdict, max(0, (foresight+step/2)/step-2)+1), reach: 2 + health.ConfirmSeconds*rate/step}
}

// survey takes each verdict of a first pass.
func (d *verdictDelay) survey(v micVerdict) { d.lines = (d.lines | v.sounded) &^ v.shared }

// next takes the latest verdict, and returns the one for the audio that the engine is about to separate.
func (d *verdictDelay) next(latest micVerdict) micVerdict {
	d.ring[d.at] = latest
	d.at = (d.at + 1) % len(d.ring)
	due := d.ring[d.at]
	due.faulty |= d.confirmed()
	due.alone, due.sounded = (latest.alone|d.lines)&^due.faulty, latest.sounded&^due.faulty|d.lines
	return due
}

// confirmed returns the microphones that are suspect in the step that is due, and whose noise is known by now
// to become a fault.
func (d *verdictDelay) confirmed() (faulty micSet) {
	suspect := d.ring[d.at].suspect
	for i := 1; i < min(len(d.ring), d.reach) && suspect != 0; i++ {
		later := d.ring[(d.at+i)%len(d.ring)]
		faulty |= suspect & later.faulty & later.suspect
	}
	return faulty
}
