package stream_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/geometry"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/stream"
)

func placesOf(mics []room.Point) (places []geometry.Point) {
	for _, p := range mics {
		places = append(places, geometry.Point{p.X, p.Y, p.Z})
	}
	return places
}

// twoSeats has one person speak, then another, then both.
func twoSeats(t *testing.T, mics []room.Point) audio.Block {
	return roomtest.Render(t, room.Gathering(mics, 10, room.Person(0, 0.3, 3.5, 7, 10), room.Person(1, 3.8, 10))).Mix
}

// offSeat returns the degrees from an azimuth to the nearer of those two.
func offSeat(azimuth float64) float64 {
	off := func(seat room.Point) float64 {
		return math.Abs(math.Remainder(azimuth-math.Atan2(seat.Y, seat.X)*180/math.Pi, 360))
	}
	return min(off(room.Seat(0)), off(room.Seat(1)))
}

type located struct {
	directions []stream.Direction
	stats      stream.Stats
	tracks     audio.Block
}

func locate(t *testing.T, config stream.Config, mix audio.Block, block int) (l located) {
	t.Helper()
	config.Engine, config.Mics = fca.Engine, len(mix)
	s, err := stream.New(config)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	padded := audio.NewBlock(len(mix), mix.Frames()+s.Latency())
	for m := range mix {
		copy(padded[m], mix[m])
	}
	l.tracks = audio.NewBlock(s.Tracks(), padded.Frames())
	for at := 0; at < padded.Frames(); at += block {
		end := min(at+block, padded.Frames())
		s.Process(l.tracks.Slice(nil, at, end), padded.Slice(nil, at, end))
		l.directions = s.Directions(l.directions)
	}
	l.stats = s.Stats()
	return l
}

func TestDirectionsPointAtEachTalker(t *testing.T) {
	roomtest.SkipUnderRace(t)
	ring := room.Ring(5, 0.045)
	mix, places := twoSeats(t, ring), placesOf(ring)
	failing := slices.Clone(mix)
	failing[1] = append(slices.Clone(mix[1][:2*testRate]), make([]float32, mix.Frames()-2*testRate)...)
	for name, c := range map[string]struct {
		config stream.Config
		mix    audio.Block
	}{
		"streaming":           {stream.Config{Rate: testRate, Geometry: places}, mix},
		"offline":             {stream.Config{Rate: testRate, Geometry: places, Offline: true}, mix},
		"44.1 kHz":            {stream.Config{Rate: 44100, Geometry: places}, resample.Block(mix, testRate, 44100)},
		"a failed microphone": {stream.Config{Rate: testRate, Geometry: places}, failing},
		"one is not placed":   {stream.Config{Rate: testRate, Geometry: append([]geometry.Point{geometry.Nowhere()}, places[1:]...)}, mix},
	} {
		got := locate(t, c.config, c.mix, 4096)
		var together int // While both speak.
		for _, d := range got.directions {
			if offSeat(d.Azimuth) > 10 {
				t.Errorf("%s: %+v is %.0f degrees off", name, d, offSeat(d.Azimuth))
			}
			if d.Frame > int64(8*c.config.Rate) {
				together++
			}
		}
		if n := len(got.directions); n < 90 || n > 135 || together < 25 {
			t.Errorf("%s: 12 s of speech gave %d directions, and its last 4 s gave %d", name, n, together)
		}
		a, b := got.stats.Tracks[0].Bearing, got.stats.Tracks[1].Bearing
		if !a.Known || !b.Known || max(offSeat(a.Usual), offSeat(b.Usual)) > 4 || math.Abs(a.Usual-b.Usual) < 20 || got.stats.GeometryContradicted {
			t.Errorf("%s: the bearings are %+v and %+v, and the geometry is contradicted: %v", name, a, b, got.stats.GeometryContradicted)
		}
	}
}

func TestGeometryChangesNoTrackAndBlocksNoDirection(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mix, config := twoSeats(t, room.Puck()), stream.Config{Rate: testRate, Geometry: placesOf(room.Puck())}
	without, large, small := locate(t, stream.Config{Rate: testRate}, mix, 4096), locate(t, config, mix, 4096), locate(t, config, mix, 63)
	if !slices.EqualFunc(without.tracks, large.tracks, slices.Equal) {
		t.Error("the geometry changed the tracks")
	}
	if len(without.directions) > 0 || without.stats.Tracks[0].Bearing.Known {
		t.Error("there are directions without a geometry")
	}
	if len(large.directions) == 0 || !slices.Equal(large.directions, small.directions) {
		t.Error("the blocks' length changed the directions")
	}
}

func TestAWrongGeometryIsContradicted(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mix, p := twoSeats(t, room.Puck()), placesOf(room.Puck())
	for name, places := range map[string][]geometry.Point{
		"swapped":   {p[1], p[0], p[2], p[3]},
		"too small": placesOf(room.Ring(4, 0.016)),
		"too large": placesOf(room.Ring(4, 0.32)),
	} {
		if !locate(t, stream.Config{Rate: testRate, Geometry: places}, mix, 4096).stats.GeometryContradicted {
			t.Errorf("%s: it was not contradicted", name)
		}
	}
}

func TestNewRefusesAGeometryOfOtherMicrophones(t *testing.T) {
	_, err := stream.New(stream.Config{Engine: fca.Engine, Rate: testRate, Mics: 3, Geometry: placesOf(room.Puck())})
	if err == nil || !strings.Contains(err.Error(), "the geometry has 4 microphones, and the input has 3") {
		t.Errorf("got %v", err)
	}
}
