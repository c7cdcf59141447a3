package job

import (
	"fmt"
	"strconv"

	"github.com/demix-audio/demix/stream"
)

// A Track is a user's choice of one: a number that counts from 1, or one of these.
type Track int

// The choices that are not a number. Those below zero are the separator's selections.
const (
	NoTrack    Track = 0
	Loudest    Track = -1 - stream.LoudestSelection
	Foreground Track = -1 - stream.ForegroundSelection
	Person     Track = -1 - stream.PersonSelection // The one whom the separator follows.
)

// ParseTrack takes any other text for a person's name, provided that voices or turns give people names.
// voicesOption is how the user would give those.
func ParseTrack(text string, named bool, voicesOption string) (Track, error) {
	switch n, _ := strconv.Atoi(text); {
	case text == "":
		return NoTrack, nil
	case text == Loudest.String():
		return Loudest, nil
	case text == Foreground.String():
		return Foreground, nil
	case n >= 1 && n <= stream.MaxSources:
		return Track(n), nil
	case named:
		return Person, nil
	}
	return NoTrack, fmt.Errorf("%.40q is no track: choose 1 to %d, loudest, foreground, or a name with %s", text, stream.MaxSources, voicesOption)
}

// String returns the track as the command line gives it.
func (t Track) String() string {
	switch t {
	case Loudest:
		return "loudest"
	case Foreground:
		return "foreground"
	}
	return strconv.Itoa(int(t))
}

// IsSelection reports whether the separator puts it together from its tracks.
func (t Track) IsSelection() bool { return t < NoTrack }

// InForeground reports whether it is the foreground, or a person in that.
func (t Track) InForeground() bool { return t == Foreground || t == Person }

// Index counts a number from 0, and leaves a selection as it is.
func (t Track) Index() int {
	if t.IsSelection() {
		return int(t)
	}
	return int(t) - 1
}

// Channel returns its place in a separator's output, where the selections follow so many tracks.
func (t Track) Channel(tracks int) int {
	if t.IsSelection() {
		return tracks - 1 - int(t)
	}
	return t.Index()
}
