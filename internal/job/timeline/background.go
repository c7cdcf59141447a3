package timeline

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
)

// A Backgrounds logs when a source becomes background, and when it stops being so. It is an audio.Sink of the tracks,
// which only pace it.
type Backgrounds struct {
	Rate int
	News func([]stream.BackgroundChange) []stream.BackgroundChange // As stream.Separator.BackgroundChanges.
	Log  *Log

	changes []stream.BackgroundChange
}

// Write takes in what is new. It fails if the log has.
func (b *Backgrounds) Write(audio.Block) error {
	b.changes = b.News(b.changes[:0])
	for _, c := range b.changes {
		name := "background_end"
		if c.Background {
			name = "background_start"
		}
		b.Log.write(Event{Time: float64(c.Frame) / float64(b.Rate), Kind: name, Track: c.Track + 1})
	}
	return b.Log.failure()
}
