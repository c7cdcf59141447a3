package job

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// lengthDoubt is the seconds by which programs may differ on where a recording ends.
const lengthDoubt = 0.5

// personalName fits a label such as Mary_Ann, whose underscores stand for spaces, and not one such as SPEAKER_00.
var personalName = regexp.MustCompile(`^\p{Lu}\P{N}*\p{Ll}\P{N}*$`)

// ReadTurns returns those of an RTTM file that are for the input files of the given names.
func ReadTurns(rttm string, inputs []string) ([]timeline.Record, error) {
	file, err := os.Open(rttm)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	records, err := timeline.ReadRTTM(file)
	if err != nil {
		return nil, err
	}
	return recordsOf(records, inputs)
}

// FollowTurns gives a separator some turns, and returns the names in them.
func FollowTurns(s *stream.Separator, records []timeline.Record) (names []string, err error) {
	var turns []stream.Turn
	for _, record := range records {
		name := nameOf(record.Label)
		if !slices.Contains(names, name) {
			if err := CheckName(name, names); err != nil && !IsNumbered(name) {
				return nil, fmt.Errorf("line %d: %w", record.Line, err)
			}
			names = append(names, name)
		}
		if len(names) > stream.MaxSources {
			return nil, fmt.Errorf("line %d: with %q it has more than %d people: merge or remove some", record.Line, name, stream.MaxSources)
		}
		turns = append(turns, stream.Turn{Name: name, Start: record.Start, End: record.End})
	}
	if people, tracks := len(names), s.Tracks(); people > tracks {
		return nil, fmt.Errorf("it has %d people, for %d tracks: give --sources %d", people, tracks, people)
	}
	return names, s.FollowTurns(turns)
}

func nameOf(label string) string {
	switch {
	case numberedTrack.MatchString(label):
		return strings.ToLower(label)
	case personalName.MatchString(label):
		return strings.TrimSpace(strings.ReplaceAll(label, "_", " "))
	}
	return label
}

// recordsOf returns those of the only recording, or else of the one that is named after an input file.
func recordsOf(records []timeline.Record, inputs []string) ([]timeline.Record, error) {
	var recordings []string
	for _, record := range records {
		recordings = append(recordings, record.Recording)
	}
	recordings = slices.Compact(slices.Sorted(slices.Values(recordings)))
	switch len(recordings) {
	case 0:
		return nil, errors.New("it has no turns, which are lines that start with SPEAKER")
	case 1:
		return records, nil
	}
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	matching := slices.DeleteFunc(slices.Clone(recordings), func(id string) bool {
		return !slices.ContainsFunc(inputs, func(input string) bool {
			return sameName(path.Base(id), input) || sameName(path.Base(id), stem(input))
		})
	})
	if len(matching) != 1 {
		const mostListed = 5
		if len(recordings) > mostListed {
			recordings = append(recordings[:mostListed], "more")
		}
		return nil, fmt.Errorf("it has the turns of %s, and the name %s does not single one out: keep only this recording's lines",
			output.List(recordings), inputs[0])
	}
	return slices.DeleteFunc(records, func(record timeline.Record) bool { return record.Recording != matching[0] }), nil
}

// CheckTurnsFit refuses the turns of a longer recording.
func CheckTurnsFit(records []timeline.Record, seconds float64) error {
	for _, record := range records {
		if record.Start > seconds+lengthDoubt {
			return fmt.Errorf("line %d: the turn starts at %g s, and the recording ends at %.1f s: give this recording's turns",
				record.Line, record.Start, seconds)
		}
	}
	return nil
}
