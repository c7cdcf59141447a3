package session

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/internal/job"
)

func TestNamesMustBeFitForFiles(t *testing.T) {
	longest := strings.Repeat("é", job.LongestName)
	for list, want := range map[string][]string{
		" Anna , Ben":  {"Anna", "Ben"},
		",,Ben":        {"", "", "Ben"},
		"Conny,Dr. No": {"Conny", "Dr. No"},
		longest:        {longest},

		longest + "e": nil, "a/b": nil, `a\b`: nil, ".hidden": nil, "a\tb": nil, "a\u202eb": nil,
		"track-2": nil, "Track-Loudest": nil, "track-channel-13": nil, "NUL": nil, "com1.x": nil,
		"Anna,anna": nil, "Anna B,Anna_B": nil, "Ren\u00e9,Rene\u0301": nil,
	} {
		if got, err := ParseNames(list); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q gives %q and %v, want %q", list, got, err, want)
		}
	}
}

func TestAnyTextsBecomeNamesThatParse(t *testing.T) {
	long := strings.Repeat("x", 2*job.LongestName)
	var names []string
	for _, text := range []string{" mic ", "MIC", "mic", "a/b", ".x", "nul", "aux.left", "track-1", long, long} {
		names = append(names, job.FitName(text, names))
	}
	if _, err := ParseNames(strings.Join(names, ",")); err != nil {
		t.Error(err)
	}
	if got, want := strings.Join(names[:8], ","), "mic,MIC-2,mic-3,a_b,_x,nul-2,2-aux.left,track-1-2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTracksAreNamedAfterTheirInputs(t *testing.T) {
	t.Chdir(t.TempDir())
	paths := []string{saved(t, "anna.wav", bursts(1)), saved(t, "desk.wav", bursts(2), bursts(3))}
	for want, c := range map[string]Config{
		"anna.wav desk-1.wav desk-2.wav": {Names: []string{AutoNames}},
		"desk.wav anna.wav track-3.wav":  {Names: []string{AutoNames}, Channels: "3,1"},
		"A.wav track-2.wav C.wav":        {Names: []string{"A", "", "C"}},
		"A.wav C.wav track-3.wav":        {Names: []string{"A", "B", "C"}, References: "2"},
		"C.wav A.wav track-3.wav":        {Names: []string{"A", "B", "C"}, Channels: "3,1"},
	} {
		s := sessionOn(t, c, paths...)
		must(t, s.settleNames())
		if got := s.trackFile(0) + " " + s.trackFile(1) + " " + s.trackFile(2); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	err := sessionOn(t, Config{Out: Piped, Names: []string{"A", "B", "C", "D"}}, paths...).settleNames()
	if _, refused := errors.AsType[UsageError](err); !refused {
		t.Errorf("four names for three tracks: %v", err)
	}
}

func TestADesksNamesCountItsInputsAndNotItsMix(t *testing.T) {
	t.Chdir(t.TempDir())
	a, b := bursts(1), bursts(2)
	in, c := opened(t, saved(t, "desk.wav", mixOf(a, b), a, mixOf(), b)), Config{Names: []string{"A", "B", "C"}, Stderr: io.Discard}
	must(t, in.inspect(t.Context(), &c))
	s := &session{Config: c, input: in, channels: []int{1, 3}}
	if got := s.channelMap().trackNames(c.Names); !slices.Equal(got, []string{"A", "C"}) {
		t.Errorf("the tracks are %q", got)
	}
}
