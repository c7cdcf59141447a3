package stream

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/geometry"
	"github.com/demix-audio/demix/internal/dsp/direction"
	"github.com/demix-audio/demix/stream/engine"
)

// GeometryNote puts Stats.GeometryContradicted in words.
const GeometryNote = "the sound does not fit the geometry, so the azimuths may be wrong: check the order of the microphones, and that it is in metres"

// A Direction says where someone is while they speak.
type Direction struct {
	Track  int           // Counting from 0.
	Talker engine.Talker // As in Change.
	Frame  int64         // Of the microphones.

	// Azimuth is in degrees anticlockwise from the x axis of Config.Geometry, from 0 up to 360, as seen from the
	// middle of the microphones. A straight array cannot tell front from back: it gives the side towards +y,
	// or towards +x if it lies along y.
	Azimuth float64
}

// A Bearing sums up a track's Directions.
type Bearing struct {
	Known  bool    // It has had one. That takes Config.Geometry.
	Latest float64 // The azimuth of the last.
	Usual  float64 // The azimuth from which it has spoken most.
}

// Directions is like Changes, for where each talker is: ten times a second while they speak, once that is
// sure. Call it at least once in 10 s of audio. Without Config.Geometry there are none.
func (s *Separator) Directions(dst []Direction) []Direction {
	if s.compass == nil {
		return dst
	}
	return s.compass.directions.drain(dst)
}

func (c Config) checkGeometry() error {
	switch len(c.Geometry) {
	case 0:
		return nil
	case c.Mics:
		return geometry.Check(c.Geometry)
	}
	return fmt.Errorf("the geometry has %d microphones, and the input has %d", len(c.Geometry), c.Mics)
}

// A compass finds the Directions. Without a geometry it is nil, and does nothing.
type compass struct {
	finder       *direction.Finder
	talkers      []engine.Talker // [track]: whom the finder follows.
	directions   queue[Direction]
	readings     []atomic.Uint64 // [track]: see packBearing.
	contradicted atomic.Bool
}

// newCompass takes the frames by which the tracks run behind what hearMics gets.
func newCompass(c Config, tracks, lag int) *compass {
	if len(c.Geometry) == 0 {
		return nil
	}
	return &compass{
		finder:  direction.New(direction.Config{Rate: c.Rate, Tick: c.Rate / ticksPerSecond, Mics: c.Geometry, Tracks: tracks, Lag: lag}),
		talkers: make([]engine.Talker, tracks), readings: make([]atomic.Uint64, tracks),
	}
}

func (c *compass) hearMics(mics audio.Block) {
	if c != nil {
		c.finder.HearMics(mics)
	}
}

func (c *compass) hearTracks(tracks audio.Block) {
	if c != nil {
		c.finder.HearTracks(tracks)
	}
}

// endTick follows that of the voices.
func (c *compass) endTick(v *voices, usable []bool) {
	if c == nil {
		return
	}
	ts := v.turns
	c.finder.EndTick(v.Speaking, usable)
	for k := range ts.tracks {
		t := &ts.tracks[k]
		if t.talker != c.talkers[k] {
			c.talkers[k] = t.talker
			c.finder.Forget(k)
		}
		if (ts.ticks+int64(k))%direction.ReadingTicks != 0 { // Each track has its own tick, which spreads the work.
			continue
		}
		c.finder.Weigh(k)
		if !t.speaking.Load() || ts.ticks-t.last > tailTicks {
			continue
		}
		if reading, sure := c.finder.Read(k); sure {
			c.readings[k].Store(packBearing(reading))
			c.directions.push(Direction{Track: k, Talker: t.talker, Frame: max(0, ts.ticks*int64(ts.tick)-int64(ts.lag)), Azimuth: reading.Azimuth})
		}
	}
	c.contradicted.Store(c.finder.Contradicted())
}

// packBearing holds both azimuths, in tenths of a degree, under a bit that says that they are known.
func packBearing(r direction.Reading) uint64 {
	return 1<<32 | uint64(math.Round(10*r.Azimuth))<<16 | uint64(math.Round(10*r.Seat))
}

// describe completes Stats.
func (c *compass) describe(stats *Stats) {
	if c == nil {
		return
	}
	stats.GeometryContradicted = c.contradicted.Load()
	for k := range c.readings {
		packed := c.readings[k].Load()
		stats.Tracks[k].Bearing = Bearing{Known: packed != 0, Latest: float64(uint16(packed>>16)) / 10, Usual: float64(uint16(packed)) / 10}
	}
}
