package session

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/timeline"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// lengthDoubt is the seconds by which programs may differ on where a recording ends.
const lengthDoubt = 0.5

// personalName fits a label such as Mary_Ann, whose underscores stand for spaces, and not one such as SPEAKER_00.
var personalName = regexp.MustCompile(`^\p{Lu}\P{N}*\p{Ll}\P{N}*$`)

// followTurns gives the engine the turns of Config.Turns.
func (s *session) followTurns() error {
	if err := s.separator.FollowTurns(nil); err != nil {
		return UsageError{fmt.Errorf("--turns: %w", err)}
	}
	if s.input.preparation == nil {
		return UsageError{errors.New("--turns needs a recording that can be read twice, and no pipe or --raw: save it as a WAV file first")}
	}
	s.plan.Protect(s.Turns)
	return s.turnsError(s.readTurns())
}

// turnsError names the file, unless err is nil.
func (s *session) turnsError(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("--turns: %s: %w", console.Printable(s.Turns), err)
}

func (s *session) readTurns() error {
	file, err := os.Open(s.Turns)
	if err != nil {
		return err
	}
	defer file.Close()
	records, err := timeline.ReadRTTM(file)
	if err != nil {
		return err
	}
	if s.givenTurns, err = recordsOf(records, s.input.names); err != nil {
		return err
	}
	var turns []stream.Turn
	for _, record := range s.givenTurns {
		name := nameOf(record.Label)
		if !slices.Contains(s.candidates, name) {
			if err := checkName(name, s.candidates); err != nil && !numberedTrack.MatchString(name) {
				return fmt.Errorf("line %d: %w", record.Line, err)
			}
			s.candidates = append(s.candidates, name)
		}
		if len(s.candidates) > stream.MaxSources {
			return fmt.Errorf("line %d: with %q it has more than %d people: merge or remove some", record.Line, name, stream.MaxSources)
		}
		turns = append(turns, stream.Turn{Name: name, Start: record.Start, End: record.End})
	}
	if people, tracks := len(s.candidates), s.separator.Tracks(); people > tracks {
		return fmt.Errorf("it has %d people, for %d tracks: give --sources %d", people, tracks, people)
	}
	return s.separator.FollowTurns(turns)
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
			console.Printable(output.List(recordings)), console.Printable(inputs[0]))
	}
	return slices.DeleteFunc(records, func(record timeline.Record) bool { return record.Recording != matching[0] }), nil
}

// checkTurnsFit takes the frames that were read, since a header may be wrong about them.
func (s *session) checkTurnsFit(frames int64) error {
	seconds := float64(frames) / float64(s.rate())
	for _, record := range s.givenTurns {
		if record.Start > seconds+lengthDoubt {
			return s.turnsError(fmt.Errorf("line %d: the turn starts at %g s, and the recording ends at %.1f s: give this recording's turns",
				record.Line, record.Start, seconds))
		}
	}
	return nil
}
