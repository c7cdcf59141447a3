package stream

import (
	"math"
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Activity is judged in ticks of 10 ms.
const (
	ticksPerSecond = 100
	settleTicks    = 3
	onsetTicks     = 12  // Speech needed to start a turn. Clicks and stray leakage are shorter.
	onsetGapTicks  = 40  // A longer gap discards speech that has not yet started a turn.
	hangoverTicks  = 160 // A shorter pause is part of the turn.
	tailTicks      = 25  // A turn ends this long after its last speech, for the soft end of a word.
)

// Ratios of energy, and their factors per tick.
const (
	overFloor   = 8     // Speech is this far above the track's noise,
	overLeakage = 0.4   // and at least this share of the other tracks' recent peak,
	overLoudest = 0.004 // and of the loudest that any track has been lately.
	smoothing   = 0.7
	floorRise   = 1.02 // 9 dB a second.
	peakFall    = 0.88 // 55 dB a second: slower than an echo dies.
	loudestFall = 0.9995
	noEnergy    = 1e-20
)

// A Change is the start or the end of a turn on one track.
type Change struct {
	Track    int // Counting from 0.
	Speaking bool

	// Frame is when it happened, counting the frames given to Process. It lies in the past, since
	// a start takes about 0.1 s to confirm and an end 1.6 s.
	Frame int64
}

// Activity tells when each track is speaking. A turn includes the pauses between its words.
// Steady noise and the leakage of another track do not count.
type Activity struct {
	tick    *framer.Framer
	ticks   int64
	loudest float64
	tracks  []talker
}

type talker struct {
	energy, floor, peak float64
	sounding            int   // Ticks since digital silence.
	voiced              int   // Ticks of speech since first.
	first, last         int64 // Ticks: where this speech began, and just after it was last heard.

	speaking atomic.Bool
	active   atomic.Int64 // Ticks.
}

// NewActivity returns a detector for the given number of tracks.
func NewActivity(rate, tracks int) *Activity {
	a := &Activity{tick: framer.New(tracks, rate/ticksPerSecond), tracks: make([]talker, tracks)}
	for k := range a.tracks {
		a.tracks[k].floor = math.Inf(1)
	}
	return a
}

// Speaking reports whether a track is in a turn.
func (a *Activity) Speaking(track int) bool { return a.tracks[track].speaking.Load() }

// activeFrames returns the length of all of a track's turns so far.
func (a *Activity) activeFrames(track int) int64 { return a.frames(a.tracks[track].active.Load()) }

func (a *Activity) frames(ticks int64) int64 { return ticks * int64(a.tick.Block.Frames()) }

// Process hears the next frames of the tracks, and calls report, unless it is nil, for each change.
func (a *Activity) Process(tracks audio.Block, report func(Change)) {
	for done := 0; done < tracks.Frames(); {
		n := min(tracks.Frames()-done, a.tick.Room())
		if a.tick.Add(tracks, done, n) {
			a.judge(report)
		}
		done += n
	}
}

// Finish ends the open turns, after the last call to Process and on its goroutine.
func (a *Activity) Finish(report func(Change)) {
	for k := range a.tracks {
		a.endTurn(k, report)
	}
}

func (a *Activity) judge(report func(Change)) {
	a.loudest *= loudestFall
	for k, samples := range a.tick.Block {
		t := &a.tracks[k]
		t.measure(float64(vec.Dot(samples, samples)))
		a.loudest = max(a.loudest, t.energy)
	}
	a.ticks++
	for k := range a.tracks {
		t := &a.tracks[k]
		switch quiet := a.ticks - t.last; {
		case a.isSpeech(k):
			a.hearSpeech(k, report)
		case quiet > hangoverTicks || quiet > onsetGapTicks && t.voiced < onsetTicks:
			a.endTurn(k, report)
		}
	}
}

func (t *talker) measure(energy float64) {
	t.energy = smoothing*t.energy + energy + noEnergy
	t.peak = max(t.peak*peakFall, t.energy)
	// Digital silence, and the rise out of it, say nothing of the noise.
	if t.sounding = min(t.sounding+1, settleTicks); energy == 0 {
		t.sounding = 0
	}
	if t.sounding == settleTicks {
		t.floor = min(t.floor*floorRise, t.energy)
	}
}

func (a *Activity) isSpeech(track int) bool {
	t := &a.tracks[track]
	for k := range a.tracks {
		if k != track && t.energy < overLeakage*a.tracks[k].peak {
			return false
		}
	}
	return t.energy > overFloor*t.floor && t.energy > overLoudest*a.loudest
}

func (a *Activity) hearSpeech(track int, report func(Change)) {
	t := &a.tracks[track]
	if t.voiced == 0 {
		t.first = a.ticks - 1
	}
	switch t.voiced++; {
	case t.voiced == onsetTicks:
		t.speaking.Store(true)
		t.active.Add(a.ticks - t.first)
		if report != nil {
			report(Change{Track: track, Speaking: true, Frame: a.frames(t.first)})
		}
	case t.voiced > onsetTicks:
		t.active.Add(a.ticks - t.last)
	}
	t.last = a.ticks
}

func (a *Activity) endTurn(track int, report func(Change)) {
	t := &a.tracks[track]
	if t.voiced >= onsetTicks {
		end := min(t.last+tailTicks, a.ticks)
		t.speaking.Store(false)
		t.active.Add(end - t.last)
		if report != nil {
			report(Change{Track: track, Frame: a.frames(end)})
		}
	}
	t.voiced = 0
}
