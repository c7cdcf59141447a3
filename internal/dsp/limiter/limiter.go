// Package limiter keeps tracks from getting much louder than the microphones.
//
// Time is cut into cells of a few milliseconds. Every run of cells that lasts 100 ms is a window,
// in which a track may spend a fixed multiple of the loudest microphone's energy. The microphones
// are known a little ahead of the tracks, but the tracks are not buffered. So a smooth gain steers
// a track that runs too loud, and a guard on each sample stops what comes too suddenly for that.
// A track that needs neither is not changed at all.
package limiter

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Ratios of a track's energy to the loudest microphone's.
const (
	windowRatio = 3.55 // 5.5 dB, which leaves a margin for windows that start inside a cell.
	steerRatio  = 2.8  // Lower, so that steering leaves the guard nothing to do.
	peakRatio   = 4    // The same for a single sample, against the microphones' nearby peak.
)

// Times, in seconds.
const (
	windowTime  = 0.1
	cellTime    = 0.0025
	aheadTime   = 0.01 // The most lead that is used.
	levelTime   = 0.02 // Steering compares levels that are smoothed over this long.
	releaseTime = 0.03
)

// silence is the energy under which a decaying level becomes zero, well before it is denormal.
const silence = 1e-30

// A Limiter serves one stream, on one goroutine. Cells are numbered in the microphones' time.
type Limiter struct {
	size           int     // Frames in a cell.
	window         int     // Cells.
	ahead          int     // Cells after the present one that the microphones are known for.
	decay, release float64 // Per cell.

	pending, pendingRaw *framer.Framer
	cells               []cell // A ring.
	first               int64  // The stream's first cell. Those before it are silent.
	heard               int64  // The cell that the microphones are in.
	now                 int64  // The cell that the tracks are in.
	wait                int    // Frames until the next.

	levels []float64 // [mic]: smoothed energy.
	peak   float64
	sums   []float64 // [mic]: scratch.
	tracks []track
	awake  []*track // Those that this call has work for.
}

type cell struct {
	energy      []float64 // [mic]
	least, most float64   // Of those.
	peak        float64
	spent       []float64 // [track]
}

// AmpleLead returns the lead, in frames, that keeps the limiter off well-separated speech. With
// less, it mistakes two voices that cancel at the microphones for the start of a silence.
func AmpleLead(rate int) int { return 2 * cellFrames(rate) }

func cellFrames(rate int) int { return int(cellTime * float64(rate)) }

// New returns a limiter for tracks that run lead frames behind the microphones. Lead is positive.
func New(rate, mics, tracks, lead int) *Limiter {
	size := max(1, min(lead/4, cellFrames(rate))) // Lead is only of use in whole cells.
	seconds := float64(size) / float64(rate)
	window, wanted := int(math.Round(windowTime/seconds)), int(math.Round(aheadTime/seconds))
	l := &Limiter{
		size:       size,
		window:     window,
		ahead:      min(lead/size, wanted) - 1,
		decay:      math.Exp(-seconds / levelTime),
		release:    math.Exp(-seconds / releaseTime),
		pending:    framer.New(mics, size),
		pendingRaw: framer.New(mics, size),
		cells:      make([]cell, window+lead/size+2),
		first:      int64(window),
		heard:      int64(window),
		now:        int64(window) - 1,
		wait:       lead,
		levels:     make([]float64, mics),
		sums:       make([]float64, mics),
		awake:      make([]*track, 0, tracks),
	}
	books := make([]float64, len(l.cells)*(mics+tracks))
	for i := range l.cells {
		l.cells[i].energy, l.cells[i].spent, books = books[:mics], books[mics:][:tracks], books[mics+tracks:]
	}
	for k := range tracks {
		l.tracks = append(l.tracks, track{index: k, gain: 1, target: 1, debts: make([]float64, mics), input: make([]float32, 0, size)})
	}
	return l
}

// Process limits tracks in place. They may be fewer than New was told, if they always are. All blocks
// have the same number of frames. The first lead frames of the tracks come from before the stream began, and
// are silenced.
//
// raw is mics before they were cleaned, and alone need not be finite. Where cleaning has made a microphone
// louder, as by taking off an offset that has gone, raw sets the limit.
func (l *Limiter) Process(tracks, mics, raw audio.Block) {
	l.wake(tracks)
	for done := 0; done < mics.Frames(); {
		if l.wait == 0 {
			l.startCell()
		}
		n := min(mics.Frames()-done, l.wait)
		for _, t := range l.awake {
			if samples := tracks[t.index][done : done+n]; l.now < l.first {
				clear(samples)
			} else {
				t.apply(l, samples)
			}
		}
		l.hear(mics, raw, done, done+n)
		l.wait -= n
		done += n
	}
}

// wake lists the tracks, but for those that are silent and have been for so long that a cell would change nothing.
func (l *Limiter) wake(tracks audio.Block) {
	l.awake = l.awake[:0]
	for k, samples := range tracks {
		t := &l.tracks[k]
		if t.rested > l.window && t.raw == 0 && vec.Peak(samples) == 0 {
			t.asleep = true
			continue
		}
		if t.asleep { // It joins a cell that may have begun.
			for age := range int64(l.window) {
				l.cellAt(l.now - age).spent[k] = 0
			}
			t.account(l.cellAt(l.now-1), l.cellAt(l.now))
			t.input = t.input[:l.size-l.wait]
			clear(t.input)
		}
		t.asleep, l.awake = false, append(l.awake, t)
	}
}

func (l *Limiter) hear(mics, raw audio.Block, from, to int) {
	for from < to {
		n := min(to-from, l.pending.Room())
		block, rawBlock := l.pending.Borrow(mics, from, n), l.pendingRaw.Borrow(raw, from, n)
		if block != nil {
			l.cellAt(l.heard).measure(block, rawBlock)
			l.heard++
		}
		from += n
	}
}

func (c *cell) measure(mics, raw audio.Block) {
	c.peak, c.least, c.most = 0, math.Inf(1), 0
	for m, samples := range mics {
		peak, cleaned := vec.Measure(samples)
		energy := float64(cleaned)
		if _, before := vec.Measure(raw[m]); before < cleaned {
			energy = float64(before)
		}
		c.energy[m], c.least, c.most = energy, -larger(-c.least, -energy), larger(c.most, energy)
		c.peak = larger(c.peak, float64(peak))
	}
}

func (l *Limiter) cellAt(index int64) *cell { return &l.cells[index%int64(len(l.cells))] }

func (l *Limiter) startCell() {
	last, present, newest := l.cellAt(l.now), l.cellAt(l.now+1), l.cellAt(l.now+1+int64(l.ahead))
	l.now++
	l.wait = l.size
	l.peak = larger(decayed(l.peak, l.decay), larger(present.peak, newest.peak))
	var level float64
	for m := range l.levels {
		l.levels[m] = decayed(l.levels[m], l.decay) + last.energy[m]
		level = larger(level, larger(l.levels[m], l.decay*l.levels[m]+present.energy[m]))
	}
	for _, t := range l.awake {
		t.account(last, present)
		t.steer(l, level, present.most)
	}
}

// budget returns the energy that a track may spend in the present cell: the least that remains in
// any window which holds it, even if the microphones fall silent after what is known of them.
func (l *Limiter) budget(track int) float64 {
	least := math.Inf(1)
	clear(l.sums)
	var spent float64
	for age := range l.window {
		c := l.cellAt(l.now - int64(age))
		if age > 0 {
			spent += c.spent[track]
		}
		var loudest float64
		for m := range l.sums {
			l.sums[m] += c.energy[m]
			sum := l.sums[m]
			for i := range min(l.ahead, l.window-1-age) {
				sum += l.cellAt(l.now + 1 + int64(i)).energy[m]
			}
			loudest = larger(loudest, sum)
		}
		least = min(least, windowRatio*loudest-spent)
	}
	return least
}

// larger is max without the care for NaN, which makes that several times slower.
func larger(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

func decayed(level, factor float64) float64 {
	if level < silence {
		return 0
	}
	return level * factor
}
