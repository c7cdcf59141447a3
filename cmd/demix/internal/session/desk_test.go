package session

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

func TestOnlyADesksMicrophonesAreChosen(t *testing.T) {
	t.Chdir(t.TempDir())
	a, b, c, unused := bursts(1), bursts(2), bursts(3), mixOf()
	left := slices.Concat(bursts(4)[:testRate/2], unused[testRate/2:])
	right := slices.Concat(unused[:20], left[:testRate-20])
	desk, dead := saved(t, "desk.wav", mixOf(a, b, c), a, unused, b, c), saved(t, "dead.wav", a, unused, b)
	jingle, wide := saved(t, "jingle.wav", a, b, left, right), saved(t, "wide.wav", append(slices.Repeat([][]float32{unused}, stream.MaxMics-1), a, b)...)
	for name, c := range map[string]struct {
		paths []string
		Config
		want  string // Config.Channels.
		feeds []int
	}{
		"a mix":                       {paths: []string{desk}, want: "2,4-5"},
		"a reference":                 {paths: []string{desk}, Config: Config{References: "5"}, want: "2,4"},
		"the user's choice":           {paths: []string{desk}, Config: Config{Channels: "1-3"}, want: "1-3"},
		"a pipe of all tracks":        {paths: []string{desk}, Config: Config{Out: Piped}},
		"a pipe of one":               {paths: []string{desk}, Config: Config{Out: Piped, Track: 1}, want: "2,4-5"},
		"more sources than are left":  {paths: []string{desk}, Config: Config{Separation: stream.Config{Sources: 4}}},
		"a dead microphone":           {paths: []string{dead}},
		"that, and too few tracks":    {paths: []string{dead}, Config: Config{Names: []string{"A"}, Separation: stream.Config{Sources: 2}}, want: "1,3"},
		"that, without names":         {paths: []string{dead}, Config: Config{Separation: stream.Config{Sources: 2}}},
		"too wide for a pipe":         {paths: []string{wide}, Config: Config{Out: Piped}, want: fmt.Sprint(stream.MaxMics, "-", stream.MaxMics+1)},
		"more than an array":          {paths: []string{wide}, want: fmt.Sprint(stream.MaxMics, "-", stream.MaxMics+1)},
		"the empty side of a file":    {paths: []string{saved(t, "a.wav", unused, a), saved(t, "b.wav", b)}, want: "2-3"},
		"a stereo feed":               {paths: []string{jingle}, want: "1-2", feeds: []int{2, 3}},
		"that, with all in one track": {paths: []string{jingle}, Config: Config{Track: job.Loudest}},
	} {
		in, chosen := opened(t, c.paths...), c.Channels != ""
		c.Stderr = io.Discard
		must(t, in.inspect(t.Context(), &c.Config))
		if c.Channels != c.want || in.layout.Desk != (c.want != "" && !chosen) || !slices.Equal(in.layout.Feeds, c.feeds) {
			t.Errorf("%s: the channels are %q, and the layout is %+v", name, c.Channels, in.layout)
		}
	}
}

func TestADesksNoteAccountsForEachChannel(t *testing.T) {
	l := job.Layout{Uses: map[int]recording.Use{0: recording.Mix, 1: recording.Sound, 2: recording.Unused, 3: recording.Sound}}
	if notes := l.Notes(); notes != nil {
		t.Errorf("all are separated, but the notes are %q", notes)
	}
	l.Desk = true
	want := "separated channels 2,4, and not 3 (unused) and 1 (a mix or copy of others); --channels makes another choice"
	if got := l.Notes(); !slices.Equal(got, []string{want}) {
		t.Errorf("the notes are %q", got)
	}
}

func TestAStereoFeedIsCopiedAndTheInputRewound(t *testing.T) {
	t.Chdir(t.TempDir())
	in := opened(t, saved(t, "in.wav", bursts(1), bursts(2)))
	want, err := recording.ReadAll(opened(t, "in.wav"))
	must(t, err)
	in.layout.Feeds = []int{1}
	var same, halved recorder
	must(t, in.copyFeeds(t.Context(), &same, testRate))
	must(t, in.copyFeeds(t.Context(), &halved, testRate/2))
	if !slices.Equal(same.samples, want[1]) || len(halved.samples) != testRate/2 {
		t.Errorf("the copies have %d and %d frames, or other samples", len(same.samples), len(halved.samples))
	}
}
