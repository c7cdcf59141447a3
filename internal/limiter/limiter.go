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
	"github.com/demix-audio/demix/internal/framer"
	"github.com/demix-audio/demix/internal/vec"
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
	aheadTime   = 0.01 // About a pitch period: energy means little over less.
	levelTime   = 0.02 // Steering compares levels that are smoothed over this long.
	releaseTime = 0.03
)

// silence is the energy under which a decaying level becomes zero, well before it is denormal.
const silence = 1e-30

// A Limiter serves one stream, on one goroutine.
type Limiter struct {
	cell           int     // Frames.
	ahead, unheard int     // Cells after the present one: known, and wanted but not known.
	decay, release float64 // Per cell.

	pending *framer.Framer
	cells   []cell // A ring of what the microphones did.
	heard   int64  // Cells since the start.

	wait    int         // Frames until the tracks' next cell.
	played  int64       // The tracks' cells since the start.
	windows [][]float64 // [mic][age in cells]: known energy in each window that is open.
	allowed []float64   // [age]
	levels  []float64   // [mic]
	peak    float64
	tracks  []track
}

type cell struct {
	energy []float32 // [mic]
	peak   float32
}

// MinLead returns the lead, in frames, that the limiter works best with. It makes do with less.
func MinLead(rate int) int { return int(cellTime * float64(rate)) }

// New returns a limiter for tracks that run lead frames behind the microphones. Lead is positive.
func New(rate, mics, tracks, lead int) *Limiter {
	size := min(lead, MinLead(rate))
	seconds := float64(size) / float64(rate)
	window, wanted := int(math.Round(windowTime/seconds)), int(math.Round(aheadTime/seconds))
	l := &Limiter{
		cell:    size,
		ahead:   min(lead/size, wanted) - 1,
		decay:   math.Exp(-seconds / levelTime),
		release: math.Exp(-seconds / releaseTime),
		pending: framer.New(mics, size),
		cells:   make([]cell, lead/size+wanted+1),
		allowed: make([]float64, window),
		levels:  make([]float64, mics),
	}
	l.unheard = wanted - 1 - l.ahead
	// Silent cells come before the stream, so that the windows which span its start fill up.
	l.heard, l.wait = int64(l.ahead), lead-l.ahead*size
	for i := range l.cells {
		l.cells[i].energy = make([]float32, mics)
	}
	for range mics {
		l.windows = append(l.windows, make([]float64, window))
	}
	for range tracks {
		l.tracks = append(l.tracks, track{gain: 1, target: 1, spent: make([]float64, window)})
	}
	return l
}

// Process limits tracks in place. Both blocks have the same number of frames, all finite. The
// first lead frames of the tracks come from before the stream began, and are silenced.
func (l *Limiter) Process(tracks, mics audio.Block) {
	for done := 0; done < mics.Frames(); {
		if l.wait == 0 {
			l.startCell()
		}
		n := min(mics.Frames()-done, l.wait, l.pending.Room())
		for k, samples := range tracks {
			if l.played <= int64(l.ahead) {
				clear(samples[done : done+n])
			} else {
				l.tracks[k].apply(samples[done : done+n])
			}
		}
		if l.pending.Add(mics, done, n) {
			l.hear()
		}
		l.wait -= n
		done += n
	}
}

func (l *Limiter) hear() {
	c := l.cellAt(l.heard)
	c.peak = 0
	for m, pending := range l.pending.Block {
		c.energy[m] = vec.Dot(pending, pending)
		c.peak = max(c.peak, vec.Peak(pending))
	}
	l.heard++
}

func (l *Limiter) cellAt(index int64) *cell { return &l.cells[index%int64(len(l.cells))] }

func (l *Limiter) startCell() {
	var level, coming float64
	l.peak = decayed(l.peak, l.decay)
	clear(l.allowed)
	for m, windows := range l.windows {
		level = max(level, l.levels[m])
		l.levels[m] = decayed(l.levels[m], l.decay) + float64(l.cellAt(l.played).energy[m])
		var opening, newest float64
		for i := range l.ahead + 1 {
			c := l.cellAt(l.played + int64(i))
			newest = float64(c.energy[m])
			opening += newest
			l.peak = max(l.peak, float64(c.peak))
		}
		coming = max(coming, newest)
		copy(windows[1:], windows)
		windows[0] = opening
		for age := 1; age < len(windows)-l.ahead; age++ { // Older windows end before the newest cell.
			windows[age] += newest
		}
		for age, energy := range windows {
			if energy > l.allowed[age] {
				l.allowed[age] = energy
			}
		}
	}
	// With little lead, assume that the microphones carry on as before, unless they have fallen
	// silent. Two voices can cancel at every microphone for a moment.
	const deepestDip = 100
	assumed := float64(l.unheard) * min(level*(1-l.decay), deepestDip*coming)
	for k := range l.tracks {
		l.tracks[k].startCell(l, level, assumed)
	}
	l.wait = l.cell
	l.played++
}

func decayed(level, factor float64) float64 {
	if level < silence {
		return 0
	}
	return level * factor
}
