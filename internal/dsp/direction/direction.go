// Package direction finds the azimuth of whoever speaks on each separated track.
//
// It is steered response power with the phase transform (DiBiase, 2000), over only the bins in which the track
// drowns the others and has just risen over the room's echoes. So it needs nothing of how the tracks were made.
// Nothing allocates but New.
package direction

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// bitsPerBin is the evidence in one bin of a pure onset, for one pair. More pairs share microphones and echoes,
// so together they count as only the square root of their number.
const bitsPerBin = 0.2

// ReadingTicks is how many ticks there are from one reading to the next.
const ReadingTicks = 10

// Config describes a Finder.
type Config struct {
	Rate, Tick int          // Frames in a second, and in a tick of about 10 ms.
	Mics       [][3]float64 // Metres. At least two differ from above, and none is 2 m from another. NaN leaves one out.
	Tracks     int
	Lag        int // Frames by which the tracks run behind the microphones.
}

// A Reading says where a track's talker is, in degrees anticlockwise from the x axis.
type Reading struct {
	Azimuth float64 // Now.
	Seat    float64 // For most of their speech so far.
}

// A Finder serves one stream, on one goroutine.
type Finder struct {
	analyser   *analyser
	correlator *correlator
	grid       *grid
	talkers    []talker
	check      check

	placed, working       []int // The microphones that have a place, and those of them that are usable.
	keep                  []float32
	correlation, response []float32
}

type talker struct {
	cross  plane.Hermitian // Weighted, since the last reading.
	weight float32         // Of all bins in that.
	belief belief
	seat   seat
	sample sample
}

// New returns a Finder that knows nobody.
func New(c Config) *Finder {
	a := newAnalyser(c)
	f := &Finder{analyser: a, correlator: newCorrelator(a.bins, a.binHertz), keep: plane.New(a.bins)}
	for m, place := range c.Mics {
		if !math.IsNaN(place[0]) {
			f.placed = append(f.placed, m)
		}
	}
	f.working, f.grid = slices.Clone(f.placed), newGrid(c.Mics, f.placed, f.correlator)
	f.correlation, f.response = make([]float32, f.correlator.lags()), plane.New(f.grid.cells())
	plane.Fill(f.keep, 1)
	for range c.Tracks {
		f.talkers = append(f.talkers, talker{
			cross: plane.NewHermitian(len(c.Mics), a.bins), belief: newBelief(f.grid),
			sample: sample{cross: plane.NewHermitian(len(c.Mics), a.bins)},
		})
	}
	return f
}

// HearMics takes the next frames of the microphones, within one tick.
func (f *Finder) HearMics(mics audio.Block) { f.analyser.mics.Add(mics, 0, mics.Frames()) }

// HearTracks takes as many of the tracks.
func (f *Finder) HearTracks(tracks audio.Block) { f.analyser.tracks.Add(tracks, 0, tracks.Frames()) }

// EndTick gathers evidence for the tracks that speak, from the microphones that are usable.
func (f *Finder) EndTick(speaking, usable []bool) {
	f.analyser.findOnsets()
	f.working = slices.DeleteFunc(append(f.working[:0], f.placed...), func(m int) bool { return !usable[m] })
	analysed := false
	for k := range f.talkers {
		if !speaking[k] {
			continue
		}
		if !analysed {
			f.analyser.findPhases(usable)
			analysed = true
		}
		t, weights := &f.talkers[k], f.analyser.weigh(k)
		t.cross.Update(f.keep, f.analyser.phases, weights)
		t.weight += plane.Sum(weights)
	}
}

// Forget says that someone else now has a track.
func (f *Finder) Forget(track int) {
	t := &f.talkers[track]
	t.belief.forget()
	t.sample.clear()
}

// Weigh takes in a track's evidence. Call it once in ReadingTicks.
func (f *Finder) Weigh(track int) {
	t := &f.talkers[track]
	if t.weight == 0 {
		t.belief.wait()
		return
	}
	pairs, _ := f.steer(t.cross)
	if pairs > 0 {
		vec.Scale(f.response, f.response, bitsPerBin*f.analyser.worth()/float32(math.Sqrt(float64(pairs))))
		f.grid.mirror(f.response, f.working)
		t.belief.update(f.response, f.grid.allowed)
		f.sample(t)
	}
	t.cross.Clear()
	t.weight = 0
}

// Read returns where a track's talker is, unless that is still in doubt. It counts towards their seat.
func (f *Finder) Read(track int) (Reading, bool) {
	t := &f.talkers[track]
	azimuth, sure := t.belief.azimuth()
	if !sure || len(f.working) < 2 {
		return Reading{}, false
	}
	return Reading{azimuth, t.seat.add(azimuth)}, true
}

// steer sets f.response. It returns the number of pairs in that, and what it would be if each could have its own best delay.
func (f *Finder) steer(cross plane.Hermitian) (pairs int, free float32) {
	clear(f.response)
	for i := range f.grid.pairs {
		if p := &f.grid.pairs[i]; slices.Contains(f.working, p.a) && slices.Contains(f.working, p.b) {
			f.correlator.correlate(f.correlation, cross, p)
			p.steer(f.response, f.correlation)
			pairs, free = pairs+1, free+vec.Peak(f.correlation)
		}
	}
	return pairs, free
}
