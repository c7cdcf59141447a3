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
	ref    int     // The file itself, if it shares no sound with an earlier one.
	via    int     // The file that it shares sound with: ref, or another that has been put on ref's timeline.
	rate   float64 // The true one, whatever the header says.
	frames int64
	levels levels
	call   callSide // Of via and this file.
}

// An aligner places each of several files.
type aligner struct {
	ctx        context.Context
	files      []*file
	proxies    []*proxy
	placements []placement
	tried      func() // Any goroutine calls it after comparing two files.
}

func align(ctx context.Context, files []*file, progress func(float64)) ([]placement, error) {
	var tried atomic.Int64
	a := &aligner{ctx: ctx, files: files, proxies: make([]*proxy, len(files)), tried: func() {
		progress(readingShare + (1-readingShare)*min(1, float64(tried.Add(1))/float64(len(files)-1)))
	}}
	defer func() {
		for _, p := range a.proxies {
			p.close()
		}
	}()
	shares := newShares(len(files), func(done float64) { progress(readingShare * done) })
	if err := inParallel(len(files), func(i int) (err error) {
		a.proxies[i], err = newProxy(ctx, files[i], files[i].rate(), nil, shares[i])
		return err
	}); err != nil {
		return nil, err
	}
	var loose []int
	for i, p := range a.proxies {
		a.placements, loose = append(a.placements, placement{ref: i, via: i, rate: p.rate, frames: p.frames, levels: p.levels}), append(loose, i)
	}
	for round := 0; round < mostReferences && len(loose) > 1; round++ {
		var err error
		if loose, err = a.placeAround(loose[0], loose[1:]); err != nil {
			return nil, err
		}
	}
	return a.placements, nil
}

// placeAround puts other files on the timeline of a reference, and returns those that it cannot.
func (a *aligner) placeAround(ref int, others []int) (loose []int, err error) {
	if loose, err = a.placeBy(ref, a.proxies[ref], others); err != nil {
		return nil, err
	}
	for _, other := range loose {
		mended, err := a.mendRate(ref, other, !slices.ContainsFunc(others, a.isPlaced))
		if err != nil {
			return nil, err
		}
		if mended == ref { // No file could be placed so far.
			return a.placeAround(ref, others)
		}
	}
	// The sides of a call share no sound with each other, but each does with the call's recording.
	for _, via := range others {
		loose = slices.DeleteFunc(loose, a.isPlaced)
		if len(loose) == 0 || a.placements[via].via != ref {
			continue
		}
		moved, err := a.proxies[via].retimed(a.ctx, a.placements[via].clock)
		if err == nil {
			loose, err = a.placeBy(via, moved, loose)
		}
		moved.close()
		if err != nil {
			return nil, err
		}
	}
	return loose, nil
}

func (a *aligner) isPlaced(file int) bool { return a.placements[file].ref != file }

// placeBy places other files by the sound that they share with one, whose proxy is on its reference's
// timeline. It returns those that share none.
func (a *aligner) placeBy(via int, p *proxy, others []int) (loose []int, err error) {
	err = inParallel(len(others), func(n int) error {
		defer a.tried()
		return a.place(via, others[n], newPair(a.ctx, p, a.proxies[others[n]]))
	})
	return slices.DeleteFunc(slices.Clone(others), a.isPlaced), err
}

func (a *aligner) place(via, other int, p *pair) error {
	ref := a.placements[via].ref
	if seen := a.sightings(ref, other, p); seen != nil {
		own := &a.placements[other]
		own.ref, own.via = ref, via
		own.clock, own.call = p.correction(seen, a.placements[ref].rate == own.rate && a.placements[ref].frames == own.frames)
	}
	return p.err
}

// sightings returns nil unless they prove that the files belong together.
func (a *aligner) sightings(ref, other int, p *pair) []sighting {
	if seen := p.follow(p.anchors(firstGuesses(a.files[ref], a.files[other]))); p.proves(seen) {
		return seen
	}
	return nil
}

// mendRate finds out whether two files share no sound only since one has the wrong rate in its header. It
// returns that file, or -1. If it is the other file, that is then placed. The reference is blamed only if it
// may still change, and the other file would have a rate that nobody uses.
func (a *aligner) mendRate(ref, other int, refMayChange bool) (mended int, err error) {
	ratio := likelyMixUp(a.proxies[ref].levels, a.proxies[other].levels)
	if ratio == 1 {
		return -1, nil
	}
	mended, rate := other, a.files[other].rate()*ratio
	if own := a.files[ref].rate(); refMayChange && a.placements[ref].rate == own && !isUsualRate(rate) && isUsualRate(own/ratio) {
		mended, rate = ref, own/ratio
	}
	trial, err := newProxy(a.ctx, a.files[mended], math.Round(rate), nil, func(float64) {})
	defer func() { trial.close() }()
	if err != nil {
		return -1, err
	}
	proxies := slices.Clone(a.proxies)
	proxies[mended] = trial
	p := newPair(a.ctx, proxies[ref], proxies[other])
	if a.sightings(ref, other, p) == nil {
		return -1, p.err
	}
	a.proxies[mended], trial = trial, a.proxies[mended]
	a.placements[mended].rate, a.placements[mended].levels = a.proxies[mended].rate, a.proxies[mended].levels
	if mended == ref {
		return ref, nil
	}
	return other, a.place(ref, other, p)
}

// unplace leaves each file as it is. A call stays one if its echo is then still within reach.
func unplace(files []*file, placements []placement) {
	for i := range placements {
		p := &placements[i]
		if math.Abs(p.offset) > echoReach {
			p.call = noCall
		}
		p.clock, p.rate = clock{}, files[i].rate()
	}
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
// sameShape says that the files have one rate and length.
func (p *pair) correction(seen []sighting, sameShape bool) (clock, callSide) {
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
	side := p.findCallSide(seen, e.clock)
	switch echo := float64(side) * c.offset; {
	case c.offset == 0:
	case side != noCall && sameShape && c.drift == 0 && echo > 0 && echo <= latestEcho:
		c.offset = 0 // The lag is the loudspeaker's.
	case side != noCall:
		c.offset -= float64(side) * (e.spread + placedEcho)
	case e.spread > 0:
		c.offset -= lateSeconds
	}
	return c, side
}
