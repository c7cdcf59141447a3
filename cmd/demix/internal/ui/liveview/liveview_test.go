package liveview

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

// A rig is a view of a run that only notes what it is told.
type rig struct {
	*model
	run     status.Status
	known   timeline.Names
	calls   []string
	refusal error
}

func newRig(mics, tracks int) *rig {
	r := &rig{run: status.Status{Rate: 16000, Done: time.Minute}}
	for mic := range mics {
		r.run.Channels, r.run.MicLevels = append(r.run.Channels, mic+1), append(r.run.MicLevels, 0.001*float64(mic+1))
	}
	r.run.Tracks = make([]stream.TrackStats, tracks)
	note := func(call ...any) { r.calls = append(r.calls, fmt.Sprint(call...)) }
	r.model = newModel(Session{
		Device: "麦克风 \x1b[2J\n" + strings.Repeat("array ", 20), Delay: 10 * time.Millisecond, Buffer: 40 * time.Millisecond,
		Playing: Choice{None, None}, Tracks: mics,
		Status:  func() status.Status { return r.run },
		Names:   func() timeline.Names { return r.known },
		Listen:  func(c Choice) error { note(c); return r.refusal },
		Freeze:  func(on bool) { note("freeze ", on) },
		Relearn: func() { note("relearn") },
		Stop:    func() { note("stop") },
	})
	r.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return r
}

func (r *rig) key(key rune) tea.Cmd {
	_, cmd := r.Update(tea.KeyPressMsg{Code: key, Text: string(key)})
	return cmd
}

func (r *rig) finish(cmd tea.Cmd) {
	for cmd != nil {
		_, cmd = r.Update(cmd())
	}
}

func (r *rig) shows(t *testing.T, phrases ...string) {
	t.Helper()
	r.Update(look(time.Now()))
	screen := ansi.Strip(r.View().Content)
	for _, phrase := range phrases {
		if !strings.Contains(screen, phrase) {
			t.Errorf("the screen lacks %q:\n%s", phrase, screen)
		}
	}
}

func TestLargestRunFits80By24(t *testing.T) {
	r := newRig(stream.MaxMics, stream.MaxSources)
	r.run.Tracks[7] = stream.TrackStats{Level: 0.1, Speaking: true}
	r.run.Faults = []stream.Fault{{Mic: 15, Kind: stream.FaultProcessed, Now: true, Frames: 16000}}
	r.run.Input.Lost = 1500 * time.Millisecond
	r.shows(t, "  17 ", "-36 processed", "-20 speaking", "Learning", "delay 10ms + 40ms buffer", "CPU", "lost 1.5s of audio",
		"! channel 17 is a processed mix", "1-8 listen", "q quit")
}

func TestViewStaysInsideAnyScreen(t *testing.T) {
	r := newRig(stream.MaxMics, stream.MaxSources)
	r.run.Identical, r.run.MicLevels[0] = true, 500
	r.shows(t, `\x1b[2J\n`)
	for width := 0; width < 140; width += 9 {
		for height := 0; height < 50; height += 4 {
			r.Update(tea.WindowSizeMsg{Width: width, Height: height})
			lines := r.lines()
			if len(lines) != height || slices.ContainsFunc(lines, func(l string) bool { return ansi.StringWidth(l) > width }) {
				t.Fatalf("on %d by %d:\n%s", width, height, r.View().Content)
			}
			if width > 20 && height > 4 {
				r.shows(t, "q quit")
			}
		}
	}
}

func TestKeysSteerTheRun(t *testing.T) {
	r := newRig(3, 2)
	r.run.Faults = []stream.Fault{{Mic: 2, Kind: stream.FaultNoise, Now: true}}
	r.run.Learner.Settled = true
	r.shows(t, "nothing is playing", "Settled")
	for _, step := range []struct {
		key          rune
		calls, shown string
	}{
		{'2', "{1 -4}", "playing track 2"},
		{'3', "", "playing track 2"},
		{'b', "{1 1}", "playing raw microphone 3"}, // The loudest has a fault.
		{'b', "{1 -4}", "playing track 2"},
		{'l', "{-1 -4}", "playing the loudest"},
		{'g', "{-2 -4}", "playing the foreground"},
		{'0', "{-4 -4}", "nothing is playing"},
		{'f', "freeze true", "Frozen"},
		{'f', "freeze false", "Settled"},
		{'f', "freeze true", "f resume"},
		{'r', "freeze false, relearn", "f freeze"},
		{'q', "stop", ""},
	} {
		r.calls = nil
		r.finish(r.key(step.key))
		if got := strings.Join(r.calls, ", "); got != step.calls {
			t.Errorf("%c called %q, want %q", step.key, got, step.calls)
		}
		r.shows(t, step.shown)
	}
}

func TestKeysDuringASlowSwitchWaitTheirTurn(t *testing.T) {
	r := newRig(3, 3)
	opening := r.key('1')
	if r.key('2') != nil || r.key('3') != nil {
		t.Error("two switches overlap")
	}
	r.finish(opening)
	r.shows(t, "playing track 3")
}

func TestMissingSpeakerIsExplainedAndTriedAgain(t *testing.T) {
	r := newRig(2, 2)
	r.refusal = errors.New("no output device")
	r.finish(r.key('1'))
	r.shows(t, "nothing is playing", "cannot listen: no output device")
	r.refusal = nil
	r.finish(r.key('1'))
	r.shows(t, "playing track 1")
}

func TestExtraTracksShowOnceTheyHaveSounded(t *testing.T) {
	r := newRig(2, stream.MaxSources)
	r.finish(r.key('4'))
	r.shows(t, "1-2 listen", "nothing is playing")
	r.run.Tracks[3] = stream.TrackStats{Level: 0.1, Speaking: true, Active: time.Second}
	r.shows(t, "1-4 listen", "-20 speaking")
	r.finish(r.key('4'))
	r.shows(t, "playing track 4")
	r.run.Tracks[4] = stream.TrackStats{Level: 0.1, OtherSound: time.Second}
	r.shows(t, "1-5 listen", "-20 other sound")
}

func TestATrackShowsItsNameOnceThatIsKnown(t *testing.T) {
	r := newRig(2, 2)
	r.run.Tracks[1].Speaking = true
	r.shows(t, "speaking")
	r.known = timeline.Names{"Anna", "Bartholomew the Younger"}
	r.shows(t, "1 Anna      ·", "2 Bartholo… ·", "speaking")
}

func TestTheLatestCaptionsShowOnAnyScreen(t *testing.T) {
	var lines []transcript.Line
	for i := range 50 {
		lines = append(lines, transcript.Line{Turn: timeline.Turn{Track: i % 2}, Text: fmt.Sprint(strings.Repeat("so ", 30), "line ", i, "\u202e")})
	}
	for _, mics := range []int{2, stream.MaxMics} {
		r := newRig(mics, 2)
		r.known, r.session.Captions = timeline.Names{"", "Ben"}, func() []transcript.Line { return lines }
		r.run.Uncaptioned = "the recogniser is away"
		r.shows(t, "track-1: so so", "Ben: so so", `line 49\u202e`, "Microphones", "q quit")
		if mics == 2 {
			r.shows(t, "! the recogniser is away", "line 45")
		}
	}
}

func TestTracksShowTheirAzimuth(t *testing.T) {
	r := newRig(4, 4)
	r.known = timeline.Names{"Anna"}
	r.run.Tracks[0] = stream.TrackStats{Level: 1, Speaking: true, Bearing: stream.Bearing{Known: true, Latest: 359.7, Usual: 90}}
	r.run.Tracks[2].Bearing = stream.Bearing{Known: true, Latest: 123.4}
	r.run.GeometryContradicted = true
	r.shows(t, "1 Anna   0° ■", "0 speaking", "2           ·", "3      123° ·", "! "+stream.GeometryNote[:40])
}
