// Package echo takes what a device plays off its microphones, given that sound as a reference.
//
//	reference ─► delay line ─► loudspeaker's curve ─► a filter for each microphone ─► guard ─► subtract
//
// The filters run sample by sample, so nothing is delayed. They are learned a hop at a time, in steps
// that are spread over the next hop. What they find takes over on a fixed grid, so the output does not
// depend on the lengths of the calls.
package echo

import (
	"fmt"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Config describes a Canceller.
type Config struct {
	Rate       int // Frames per second, from 8000 to 192000.
	Mics       int
	References int // Channels of one device, which share a delay and a clock.
}

// A Canceller serves one stream, on one goroutine. Only New and Rewind allocate.
type Canceller struct {
	*grid
	line      *delayLine
	playback  *playback
	speaker   *loudspeaker
	finder    *delayFinder
	crosstalk *crosstalkDetector
	mics      []*microphone
	work      *workspace
	leak      leakMeter
	curve     curve // The loudspeaker's, as it was last adopted.

	at, hops          int   // Frames of this hop that are done, and hops before it in this round of microphones and references.
	step              int   // The next to be taken.
	quiet             int   // Frames of silent reference, in whole ticks.
	loud              bool  // This tick has had sound.
	slept             int64 // Frames that have passed since the reference fell silent for good.
	frames            int64 // Since the start of the stream.
	rewinding, played bool
}

// New returns a Canceller that knows nothing of the room.
func New(c Config) (*Canceller, error) {
	if c.Rate < minRate || c.Rate > maxRate || c.Mics < 1 || c.References < 1 || c.References > MaxReferences {
		return nil, fmt.Errorf("echo: %d microphones and %d references at %d Hz; need microphones, and 1 to %d references at %d to %d Hz",
			c.Mics, c.References, c.Rate, MaxReferences, minRate, maxRate)
	}
	g := newGrid(c)
	e := &Canceller{
		grid: g, line: newDelayLine(g), playback: newPlayback(g), speaker: newLoudspeaker(g), finder: newDelayFinder(g),
		crosstalk: newCrosstalkDetector(g), work: newWorkspace(g), leak: newLeakMeter(g), quiet: g.memory, curve: curve{1},
	}
	e.step = e.steps() // There is no hop to learn from yet.
	for m := range c.Mics {
		e.mics = append(e.mics, newMicrophone(g, e.stepFrame(firstMicStep+(m+1)*g.micSteps()-1)))
	}
	return e, nil
}

// Process writes mics without the echo of references to dst, which may be mics. All have the same
// number of frames. What it took away, mics less dst, is its estimate of the echo.
//
// Once the reference has been silent for as long as its echo can last, it only copies.
func (e *Canceller) Process(dst, mics, references audio.Block) {
	e.frames += int64(mics.Frames())
	defer vec.FlushDenormals().Restore()
	for from, frames := 0, mics.Frames(); from < frames; {
		if e.asleep() {
			to := firstSound(references, from)
			for m := range mics {
				copy(dst[m][from:to], mics[m][from:to])
			}
			e.slept += int64(to - from)
			if to < frames {
				e.speaker.clock.skip(e.line, float64(e.slept))
				e.slept, e.quiet, e.played = 0, 0, true
			}
			from = to
			continue
		}

		to := min(frames, from+tick-e.at%tick)
		e.loud = e.line.write(references, from, to) || e.loud
		played := e.playback.play(e.line, &e.curve, e.at, to-from)
		for m, mic := range e.mics {
			mic.cancel(dst[m][from:to], mics[m][from:to], played, e.at)
		}
		e.at, from = e.at+to-from, to
		if e.at%tick == 0 {
			e.endTick()
		}
	}
}

// Played reports whether the reference has ever had sound.
func (e *Canceller) Played() bool { return e.played }

// asleep reports whether the reference has been silent for as long as its echo can last.
func (e *Canceller) asleep() bool { return e.quiet >= e.memory }

// firstSound returns the first frame, from the given one, at which a reference is not silent.
func firstSound(references audio.Block, from int) int {
	to := references.Frames()
	for _, x := range references {
		if !(vec.Peak(x[from:to]) <= silence) {
			to = from + slices.IndexFunc(x[from:to], func(v float32) bool { return !(math.Abs(float64(v)) <= silence) })
		}
	}
	return to
}

func (e *Canceller) endTick() {
	e.quiet += tick
	if e.loud {
		e.quiet, e.loud = 0, false
	}
	for _, mic := range e.mics {
		mic.endTick(e.at)
	}
	if e.at == e.hop {
		e.endHop()
	}
	e.learnUpTo(e.at)
	e.adopt()
}

func (e *Canceller) endHop() {
	e.at, e.hops = 0, (e.hops+1)%(e.Mics*e.References)
	e.playback.endHop()
	for _, mic := range e.mics {
		mic.endHop()
	}
	if !e.rewinding {
		onlyCrosstalk := e.crosstalk.hear(e.line, e.mics)
		for _, mic := range e.mics {
			mic.onlyCrosstalk = onlyCrosstalk
		}
		e.relocate()
		e.step, e.speaker.lag = 0, e.speaker.clock.advance(e.line)
	}
}

// relocate moves the delay line if the echo's start is not near the start of the filters, or if
// that lets it follow a drift.
func (e *Canceller) relocate() {
	delay, known := e.finder.delay()
	start := delay - int(e.line.delay)
	early, late := start < e.lead/2 && e.line.delay >= 1, start > e.latestStart
	couldGlide := !e.line.glides() && delay-e.lead > sincTaps && e.speaker.clock.certainDrift() != 0
	if !known || !early && !late && !couldGlide {
		return
	}
	shift := e.line.jump(delay - e.lead)
	e.playback.replay(e.work, e.line)
	for _, mic := range e.mics {
		mic.path.shift(e.work, shift)
	}
}

// Rewind goes back to the start of the stream, and keeps what was learned. A file can so be cancelled
// from its first sample: process its first half a minute or so, rewind, and process all of it.
func (e *Canceller) Rewind() {
	back := e.frames - e.slept // The clock has not been told of the sleep yet.
	out, mics, references := audio.NewBlock(e.Mics, tick), audio.NewBlock(e.Mics, tick), audio.NewBlock(e.References, tick)
	slope := e.line.slope
	e.learnUpTo(e.hop)
	for e.rewinding, e.line.slope = true, 0; !e.asleep(); {
		e.Process(out, mics, references)
	}
	for hopsAgo := range 2*e.partitions - 1 {
		e.playback.analyse(e.work, hopsAgo)
	}
	e.rewinding, e.line.slope, e.frames, e.slept = false, slope, 0, 0
	e.speaker.clock.skip(e.line, -float64(back))
}

// Leak sets dst[k] to the power of the echo that remains, as a share of that of the estimate that was
// taken away, from 0 to 1. Entry k is for k/len(dst) of the way to half the rate.
func (e *Canceller) Leak(dst []float32) { e.leak.read(dst) }
