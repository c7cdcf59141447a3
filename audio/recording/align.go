package recording

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/demix-audio/demix/audio/wavfile"
)

const (
	// In a room, an offset cannot be told from the sound's travel time. A shifted file errs on the late
	// side by this much, since a causal filter can stand for a delay but not for sound that comes early.
	lateSeconds = 0.001

	// If the first file shares no sound with another, as when its microphone was dead or in another town,
	// that other one is a reference for the rest. There are at most this many.
	mostReferences = 2

	// readingShare is about how much of the time it takes to make the proxies.
	readingShare = 0.6

	secondsPerDay = 24 * 60 * 60
)

// A placement puts a file on the timeline of its reference.
type placement struct {
	clock
	ref    int // The file itself, if it shares no sound with an earlier one.
	frames int64
	levels levels
	call   callSide
}

// align places each of several files.
func align(ctx context.Context, files []*file, progress func(float64)) ([]placement, error) {
	proxies, placements := make([]*proxy, len(files)), make([]placement, len(files))
	defer func() {
		for _, p := range proxies {
			p.close()
		}
	}()
	shares := newShares(len(files), func(done float64) { progress(readingShare * done) })
	if err := inParallel(len(files), func(i int) (err error) {
		proxies[i], err = newProxy(ctx, files[i], nil, shares[i])
		return err
	}); err != nil {
		return nil, err
	}
	var loose []int
	for i, p := range proxies {
		placements[i], loose = placement{ref: i, frames: p.frames, levels: p.levels}, append(loose, i)
	}

	var placed atomic.Int64
	for round := 0; round < mostReferences && len(loose) > 1; round++ {
		ref, others := loose[0], loose[1:]
		if err := inParallel(len(others), func(n int) error {
			i := others[n]
			p := newPair(ctx, proxies[ref], proxies[i])
			if seen := p.follow(p.anchors(firstGuesses(files[ref], files[i]))); len(seen) > 0 {
				placements[i].ref = ref
				placements[i].clock, placements[i].call = p.correction(seen)
			}
			progress(readingShare + (1-readingShare)*min(1, float64(placed.Add(1))/float64(len(files)-1)))
			return p.err
		}); err != nil {
			return nil, err
		}
		loose = slices.DeleteFunc(others, func(i int) bool { return placements[i].ref != i })
	}
	return placements, nil
}

// newShares returns a function for each of n equal jobs, which any goroutine may tell what share is done.
func newShares(n int, progress func(float64)) (jobs []func(float64)) {
	const steps = 1000
	total := new(atomic.Int64)
	for range n {
		var told int64
		jobs = append(jobs, func(done float64) {
			now := int64(done * steps)
			progress(float64(total.Add(now-told)) / float64(n*steps))
			told = now
		})
	}
	return jobs
}

// firstGuesses returns the lag by the files' timecodes, if they have them, and that of a common start.
func firstGuesses(ref, other *file) []float64 {
	seconds := func(b *wavfile.Broadcast, rate float64) float64 { return float64(b.Timecode) / rate }
	if a, b := ref.metadata.Broadcast, other.metadata.Broadcast; a != nil && b != nil {
		lag := math.Remainder(seconds(a, ref.rate())-seconds(b, other.rate()), secondsPerDay)
		if lag > -ref.seconds() && lag < other.seconds() {
			return []float64{lag, 0}
		}
	}
	return []float64{0}
}

// correction returns the part of the other file's clock that one recorder in a room cannot explain.
func (p *pair) correction(seen []sighting) (clock, callSide) {
	sameShape := p.ref.rate == p.other.rate && p.ref.frames == p.other.frames
	e := p.estimateClock(seen, !sameShape)

	// Sound needs time to reach a microphone, so an offset is corrected only if every
	// talker's delay lies more than this many seconds to one side of zero.
	var travel float64
	switch {
	case e.fit.significant(): // Two recorders, so only an offset too small to matter stays.
		travel = 0.002
	case sameShape: // Very likely split from one recording.
		travel = 0.015
	default:
		travel = 0.007
	}
	c := e.clock
	if math.Abs(c.offset) <= e.spread+travel {
		c.offset = 0
	}
	// An offset proves that there are two clocks, so the drift then needs less proof.
	if drifts := e.fit.significant() || c.offset != 0 && e.fit.helps(); !drifts {
		c.setDrift(0)
	}
	if c.offset == 0 {
		return c, noCall
	}

	side := p.findCallSide(seen, e.clock, amongFiles)
	switch echo := float64(side) * c.offset; {
	case side != noCall && sameShape && c.drift == 0 && echo > 0 && echo <= latestEcho:
		c.offset = 0 // The lag is the loudspeaker's.
	case side != noCall:
		c.offset -= float64(side) * (e.spread + placedEcho)
	case e.spread > 0:
		c.offset -= lateSeconds
	}
	return c, side
}
