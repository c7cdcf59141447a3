package timeline

import (
	"fmt"
	"strings"
	"unicode"
)

// Names are those of the first tracks. An empty one is none.
type Names []string

// Given returns a track's name, or "" if it has none. Tracks count from 0.
func (n Names) Given(track int) string {
	if track < len(n) {
		return n[track]
	}
	return ""
}

// Of returns a track's name, or else one such as track-1.
func (n Names) Of(track int) string {
	if name := n.Given(track); name != "" {
		return name
	}
	return fmt.Sprint("track-", track+1)
}

// AsField returns a name as RTTM has it. White space separates its fields, and there is no way to
// quote that, so underscores take its place.
func AsField(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, name)
}
