package timeline

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
)

// A Compass passes on where the talkers are. It is an audio.Sink of the tracks, which only pace it.
type Compass struct {
	Rate  int
	News  func([]stream.Direction) []stream.Direction // As stream.Separator.Directions.
	Names func() Names
	Log   *Log                                      // Or nil.
	Tell  func(track int, seconds, azimuth float64) // Or nil.

	directions []stream.Direction
}

// Write takes in what is new. It fails if the log has.
func (c *Compass) Write(audio.Block) error {
	c.directions = c.News(c.directions[:0])
	var names Names
	if c.Log != nil && len(c.directions) > 0 {
		names = c.Names()
	}
	for _, d := range c.directions {
		seconds := float64(d.Frame) / float64(c.Rate)
		c.Log.write(Event{Time: seconds, Kind: "direction", Track: d.Track + 1, Name: names.Given(d.Track), Azimuth: new(Degrees(d.Azimuth, 1))})
		if c.Tell != nil {
			c.Tell(d.Track, seconds, d.Azimuth)
		}
	}
	return c.Log.failure()
}

// Degrees rounds an azimuth to some decimal places, and never up to 360.
func Degrees(azimuth float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Mod(math.Round(azimuth*scale), 360*scale) / scale
}
