package session

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/timeline"
)

// AutoNames names the tracks after their inputs, if it is the only one of Config.Names.
const AutoNames = "auto"

// longestName, in characters of up to 4 bytes, leaves room for the endings of a file's name.
const longestName = 50

// A name is also that of a file, which must be fit to copy to any system.
var (
	unfitCharacters = regexp.MustCompile(`[/\\:*?"<>|\p{Cc}\x{FFFD}\x{202A}-\x{202E}\x{2066}-\x{2069}]|^\.`)
	deviceName      = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\..*)?$`)
	unnamedTrack    = regexp.MustCompile(`(?i)^track-([1-8]|loudest|foreground|channel-\d+)$`)
	numberedTrack   = regexp.MustCompile(`(?i)^track-[1-8]$`)
)

// ParseNames reads a list such as "Anna,Ben". A track whose name is left empty keeps its number.
func ParseNames(list string) (names []string, err error) {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if err := checkName(name, names); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// checkName refuses a name that is unfit for a file beside those of the others.
func checkName(name string, others []string) error {
	switch {
	case unfitCharacters.MatchString(name):
		return fmt.Errorf(`%q cannot be a file's name: leave out / \ : * ? " < > | and a first dot`, name)
	case len([]rune(name)) > longestName:
		return fmt.Errorf("%q is too long: use up to %d characters", name, longestName)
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

// settleNames gives each track the name of its microphone's channel, and refuses names for tracks that cannot be.
func (s *session) settleNames() error {
	given := s.Names
	switch {
	case given == nil:
		return nil
	case slices.Equal(given, []string{AutoNames}):
		s.Names = nil
		for _, channel := range s.channels[:min(len(s.channels), s.separator.Tracks())] {
			s.Names = append(s.Names, fitName(s.inputName(channel), s.Names))
		}
		return nil
	}
	s.Names = s.channelMap().trackNames(given)
	if tracks := s.separator.Tracks(); len(s.Names) > tracks {
		return UsageError{fmt.Errorf("--names has %d names, for %d tracks", len(given), tracks)}
	}
	return nil
}

func (s *session) channelMap() channelMap {
	m := channelMap{mics: s.channels, chosen: s.Channels != "" && !s.input.layout.desk}
	references, _ := s.referenceChannels(s.input.Format().Channels) // newSession has read them.
	for channel := range s.input.Format().Channels {
		m.channels = append(m.channels, inputChannel{
			use: s.input.layout.use(channel), file: s.input.origin(channel).File, reference: slices.Contains(references, channel),
		})
	}
	return m
}

// inputName returns the name of a channel's file, if that gives no other microphone, or else what the
// recorder called the channel.
func (s *session) inputName(channel int) string {
	origin := s.input.origin(channel)
	file := s.input.names[origin.File]
	file = strings.TrimSuffix(file, filepath.Ext(file))
	if !slices.ContainsFunc(s.channels, func(other int) bool { return other != channel && s.input.origin(other).File == origin.File }) {
		return file
	}
	return cmp.Or(origin.Name, fmt.Sprint(file, "-", origin.Channel+1))
}

// fitName makes any text a name that ParseNames would take after the others.
func fitName(text string, others []string) string {
	text = fmt.Sprintf("%.*s", longestName-2, unfitCharacters.ReplaceAllString(strings.TrimSpace(text), "_"))
	name := text
	for n := 2; isTaken(name, others); n++ {
		name = fmt.Sprint(text, "-", n)
		if isReserved(name) {
			name = fmt.Sprint(n, "-", text)
		}
	}
	return name
}

func (s *session) names() timeline.Names { return s.Names }

// trackFile returns the name of the file of a track, which counts from 0.
func (s *session) trackFile(track int) string { return s.names().Of(track) + s.trackEnding() }

// pathFor returns that of the file of a track with some name.
func (s *session) pathFor(name string) string { return filepath.Join(s.Out, name+s.trackEnding()) }
