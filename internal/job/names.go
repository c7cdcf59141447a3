package job

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/demix-audio/demix/internal/job/timeline"
)

// LongestName is in characters of up to 4 bytes, and leaves room for the endings of a file's name.
const LongestName = 50

// The names of files beside the stems.
const (
	MixName   = "mix"        // The sum of the levelled stems.
	NoiseName = "background" // What was taken out of them.
)

// A name is also that of a file, which must be fit to copy to any system.
var (
	unfitCharacters = regexp.MustCompile(`[/\\:*?"<>|\p{Cc}\x{FFFD}\x{202A}-\x{202E}\x{2066}-\x{2069}]|^\.`)
	deviceName      = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\..*)?$`)
	unnamedTrack    = regexp.MustCompile(`(?i)^track-([1-8]|loudest|foreground|channel-\d+)$`)
	numberedTrack   = regexp.MustCompile(`(?i)^track-[1-8]$`)
)

// CheckName refuses a name that is unfit for a file beside those of the others.
func CheckName(name string, others []string) error {
	switch {
	case unfitCharacters.MatchString(name):
		return fmt.Errorf(`%q cannot be a file's name: leave out / \ : * ? " < > | and a first dot`, name)
	case len([]rune(name)) > LongestName:
		return fmt.Errorf("%q is too long: use up to %d characters", name, LongestName)
	case name != "" && isTaken(name, others):
		return fmt.Errorf("%q is taken: give each track a name of its own", name)
	}
	return nil
}

func isTaken(name string, others []string) bool {
	return isReserved(name) || slices.ContainsFunc(others, func(other string) bool { return sameName(name, other) })
}

func isReserved(name string) bool {
	return unnamedTrack.MatchString(name) || deviceName.MatchString(name)
}

// sameName reports whether one name would pass for another, in RTTM or on a file system that ignores case.
func sameName(a, b string) bool {
	return strings.EqualFold(norm.NFC.String(timeline.AsField(a)), norm.NFC.String(timeline.AsField(b)))
}

// FitName makes any text a name that CheckName would take after the others.
func FitName(text string, others []string) string {
	text = fmt.Sprintf("%.*s", LongestName-2, unfitCharacters.ReplaceAllString(strings.TrimSpace(text), "_"))
	name := text
	for n := 2; isTaken(name, others); n++ {
		name = fmt.Sprint(text, "-", n)
		if isReserved(name) {
			name = fmt.Sprint(n, "-", text)
		}
	}
	return name
}

// IsNumbered reports whether a name is that of a track without one, as given turns may have.
func IsNumbered(name string) bool { return numberedTrack.MatchString(name) }
