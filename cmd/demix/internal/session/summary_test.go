package session

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

func TestTheSummarySaysWhereTheTracksAre(t *testing.T) {
	numbered := func(tracks ...int) (paths []string) {
		for _, k := range tracks {
			paths = append(paths, output.Numbered("o", "track", k))
		}
		return paths
	}
	for want, s := range map[string]*session{
		" (add -o DIR to save the tracks)":                     {},
		" to standard output":                                  {Config: Config{Out: Piped}},
		" into o/track-1.wav and o/track-2.wav":                {Config: Config{Out: "o"}, trackPaths: numbered(0, 1)},
		" into o/track-1.wav to o/track-3.wav":                 {Config: Config{Out: "o"}, trackPaths: numbered(0, 1, 2)},
		" into o/track-1.wav, o/track-2.wav and o/track-4.wav": {Config: Config{Out: "o"}, trackPaths: numbered(0, 1, 3)},
		" into A.wav, B.wav and o/track-3.wav":                 {Config: Config{Out: "o", Names: []string{"A", "B"}}, trackPaths: append([]string{"A.wav", "B.wav"}, numbered(2)...)},
	} {
		if got := filepath.ToSlash(s.destination()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAChannelIsDescribedByItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	mono, stereo := saved(t, "a.wav", bursts(1)), saved(t, "b.wav", bursts(2), bursts(3))
	both := opened(t, mono, stereo)
	if got, want := []string{opened(t, stereo).describe(1), both.describe(0), both.describe(2)}, []string{"channel 2", "a.wav", "channel 2 of b.wav"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSilenceAfterAFilesEndIsNoFault(t *testing.T) {
	t.Chdir(t.TempDir())
	s := sessionOn(t, Config{Channels: "2,1"}, saved(t, "long.wav", bursts(1)), saved(t, "short.wav", bursts(2)[:6000]))
	must(t, s.input.recording.Align(t.Context(), func(float64) {}))
	faults := s.withoutPadding(stream.Stats{Frames: testRate, Faults: []stream.Fault{
		{Mic: 0, Kind: stream.FaultSilent, Frames: 10000},
		{Mic: 0, Kind: stream.FaultSilent, Frames: 11000},
		{Mic: 0, Kind: stream.FaultClipping, Frames: 20},
		{Mic: 1, Kind: stream.FaultSilent, Frames: 30},
	}})
	if len(faults) != 3 || faults[0].Frames != 1000 || faults[1].Frames != 20 || faults[2].Frames != 30 {
		t.Errorf("the faults are %+v", faults)
	}

	fault := stream.Fault{Kind: stream.FaultSilent, Spells: 2}
	fault.Spans[0], fault.Spans[1] = stream.Span{From: 5000, To: 7000}, stream.Span{From: 8000, To: testRate}
	s.dropPaddedSpans(&fault)
	if fault.Spells != 1 || fault.Spans[0] != (stream.Span{From: 5000, To: 6000}) {
		t.Errorf("the fault is %+v", fault)
	}
}

func TestSilenceThatAlignmentPutsInIsNoFault(t *testing.T) {
	t.Chdir(t.TempDir())
	voice := testdata.Voice(0)[:12*testRate]
	paths := []string{saved(t, "whole.wav", voice), saved(t, "late.wav", voice[2*testRate:7*testRate]), saved(t, "gap.wav", slices.Concat(voice[:6*testRate], voice[6*testRate+testRate/20:]))}
	in, err := Files{Paths: paths, Align: true}.open(nil)
	must(t, err)
	defer func() { must(t, in.close()) }()
	must(t, in.recording.Align(t.Context(), func(float64) {}))
	s := &session{input: in, channels: []int{0, 1, 2}}
	silent := func(mic int, seconds float64) stream.Fault {
		return stream.Fault{Mic: mic, Kind: stream.FaultSilent, Frames: int64(seconds * testRate)}
	}
	if faults := s.withoutPadding(stream.Stats{Frames: 12 * testRate, Faults: []stream.Fault{silent(1, 6.9)}}); faults != nil {
		t.Errorf("before and after a file, the faults are %+v", faults)
	}
	if !s.isExpected(silent(2, 0.06)) || s.isExpected(silent(2, 0.1)) || s.isExpected(silent(0, 0.05)) {
		t.Errorf("the wrong silence is expected, with %+v", in.alignments())
	}
}

func TestADesksSummaryHasItsNamesOriginsAndNote(t *testing.T) {
	t.Chdir(t.TempDir())
	a, b := bursts(1), bursts(2)
	var said strings.Builder
	c := Config{Out: "o", Names: []string{"Anna", "Ben", "Carla"}, Stderr: &said, Separation: stream.Config{Engine: iva.Engine, Offline: true}}
	must(t, Replay(t.Context(), c, Files{Paths: []string{saved(t, "desk.wav", mixOf(a, b), a, mixOf(), b)}}))
	for _, want := range []string{`Anna: .*, from channel 2`, `Carla: .*, from channel 4`, `Note: separated channels 2,4`} {
		if !regexp.MustCompile(want).MatchString(said.String()) {
			t.Errorf("%q is not in:\n%s", want, &said)
		}
	}
}

func TestOnlyADesksLinesAreExpectedToFallSilent(t *testing.T) {
	for _, desk := range []bool{false, true} {
		s := &session{input: input{Source: formatOnly{}, layout: job.Layout{Desk: desk}}}
		if s.isExpected(stream.Fault{Kind: stream.FaultSilent, Frames: 1}) != desk || s.isExpected(stream.Fault{Kind: stream.FaultClipping, Frames: 1}) {
			t.Errorf("wrong for a desk that is %v", desk)
		}
	}
}

type formatOnly struct{ audio.Source }

func (formatOnly) Format() audio.Format { return audio.Format{Rate: testRate, Channels: 2} }

func TestAClippedTrackIsNamedWithItsPeak(t *testing.T) {
	all, one := newClipMeter(2, new(recorder)), newClipMeter(1, new(recorder))
	for _, peak := range []float32{-2, 0} {
		must(t, all.Write(audio.Block{{1.005}, {peak}}))
		must(t, one.Write(audio.Block{{peak}}))
	}
	for name, notes := range map[string][]string{"track 2": all.notes(job.NoTrack), "track 3": one.notes(3), "the loudest track": one.notes(job.Loudest)} {
		if len(notes) != 1 || !strings.HasPrefix(notes[0], name+" clips, as it peaks 6.0 dB") {
			t.Errorf("%s: the notes are %q", name, notes)
		}
	}
}
