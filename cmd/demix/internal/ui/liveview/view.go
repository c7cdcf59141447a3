package liveview

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

const (
	meterRange = 60 // dB below full scale.

	leastCaptions = 4 // Rows.

	// Widths in cells.
	meterText   = 21 // All of a meter's row but the bar.
	mostName    = 12
	leastColumn = 28
	mostColumn  = 60
)

// Colour only repeats what the words say.
var (
	bold  = ansi.NewStyle().Bold().Styled
	faint = ansi.NewStyle().Faint().Styled
	good  = ansi.NewStyle().ForegroundColor(ansi.Green).Styled
	calm  = ansi.NewStyle().ForegroundColor(ansi.Cyan).Styled
	wary  = ansi.NewStyle().ForegroundColor(ansi.Yellow).Styled
	bad   = ansi.NewStyle().ForegroundColor(ansi.Red).Styled
)

func (m *model) View() tea.View {
	view := tea.NewView(strings.Join(m.lines(), "\n"))
	view.AltScreen = true
	return view
}

// lines fills the screen. On a small one, the notes give way first, then the meters, but captions keep a few rows.
func (m *model) lines() []string {
	lines := slices.Concat(m.heading(), []string{""}, m.meters(), []string{""})
	keys := m.keys()
	room := max(0, m.height-len(keys))
	captions := m.captionRows()
	kept := min(len(captions), leastCaptions, room/2)
	lines = append(lines, m.notes(room-kept-len(lines))...)
	lines = lines[:min(len(lines), room-kept)]
	lines = append(lines, captions[max(0, len(captions)-(room-len(lines))):]...)
	lines = append(lines, make([]string, room)...)[:room]
	lines = append(lines, keys...)[:m.height]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	return lines
}

func (m *model) heading() []string {
	state := wary("Learning")
	switch {
	case m.now.Input.Gone:
		state = bad("No input")
	case m.frozen:
		state = calm("Frozen  ")
	case m.now.Learner.Settled:
		state = good("Settled ")
	}
	lost := "no audio lost"
	if length, drops := m.now.Input.Lost+m.now.Unwritten, m.now.Input.Glitches; length > 0 {
		lost = bad("lost " + status.Brief(length) + " of audio")
	} else if drops > 0 {
		lost = bad(fmt.Sprintf("lost audio %d×", drops))
	}
	delay := fmt.Sprintf("delay %v + %v buffer", m.session.Delay.Round(100*time.Microsecond), m.session.Buffer)
	title := fmt.Sprintf("%s  %v  %d Hz  %q", bold("demix live"), m.now.Done.Truncate(time.Second), m.now.Rate, m.session.Device)
	return append([]string{title}, m.flow(state, delay, fmt.Sprintf("CPU %2.0f%%", 100*m.cpu), lost)...)
}

// meters puts the tracks beside the microphones, or above them if the screen is narrow.
func (m *model) meters() []string {
	width, beside := min(m.width/2, mostColumn), m.width/2 >= leastColumn
	if !beside {
		width = m.width
	}
	mics := []string{bold("Microphones")}
	for mic, level := range m.now.MicLevels {
		paint := calm
		if m.fault(mic) != "" {
			paint = bad
		}
		mics = append(mics, meter(width, m.now.Channel(mic), "", mic == m.playing.Mic, level, m.fault(mic), paint))
	}
	tracks := []string{bold("Tracks") + "  " + m.describePlaying()}
	for k, track := range m.now.Tracks[:m.shownTracks()] {
		word, paint := "", calm
		switch {
		case track.Speaking:
			word, paint = "speaking", good
		case track.Active == 0 && track.OtherSound > 0:
			word = "other sound"
		}
		tracks = append(tracks, meter(width, k+1, m.nameCell(k, width)+m.azimuthCell(k), m.playing == Choice{k, None}, track.Level, word, paint))
	}
	if !beside {
		return append(tracks, mics...)
	}
	mics = append(mics, make([]string, max(0, len(tracks)-len(mics)))...)
	for i, track := range tracks {
		mics[i] += strings.Repeat(" ", max(0, width-ansi.StringWidth(mics[i]))) + track
	}
	return mics
}

// nameCell has one width for all tracks, which is zero until one has a name. It leaves the bar half of its room.
func (m *model) nameCell(track, width int) string {
	cells := 0
	for _, name := range m.names {
		cells = max(cells, ansi.StringWidth(name))
	}
	cells = min(cells, mostName, (width-meterText-ansi.StringWidth(m.azimuthCell(track)))/2)
	if cells <= 0 {
		return ""
	}
	name := ansi.Truncate(m.names.Given(track), cells, "…")
	return name + strings.Repeat(" ", 1+cells-ansi.StringWidth(name))
}

// azimuthCell is where a track last spoke from. It too has no width until one is known.
func (m *model) azimuthCell(track int) string {
	switch bearing := m.now.Tracks[track].Bearing; {
	case bearing.Known:
		return fmt.Sprintf("%3.0f° ", timeline.Degrees(bearing.Latest, 0))
	case slices.ContainsFunc(m.now.Tracks, func(t stream.TrackStats) bool { return t.Bearing.Known }):
		return "     "
	}
	return ""
}

func meter(width, number int, name string, playing bool, rms float64, word string, paint func(string) string) string {
	mark, reading := " ", ""
	if playing {
		mark = ">"
	}
	dB := max(20*math.Log10(rms), -99)
	if rms > 0 {
		reading = fmt.Sprint(int(math.Round(min(dB, 99))))
	}
	cells := max(0, width-meterText-ansi.StringWidth(name))
	lit := int(math.Round(float64(cells) * max(0, min(1, 1+dB/meterRange))))
	return fmt.Sprintf("%s%3d %s%s%s %3s %s", bold(mark), number, name, paint(strings.Repeat("■", lit)), faint(strings.Repeat("·", cells-lit)), reading, paint(word))
}

func (m *model) describePlaying() string {
	switch {
	case m.playing.Mic != None:
		return fmt.Sprint("playing raw microphone ", m.now.Channel(m.playing.Mic))
	case m.playing.Track == None:
		return "nothing is playing"
	case m.playing.Track == Loudest:
		return "playing the loudest"
	case m.playing.Track == Foreground:
		return "playing the foreground"
	case m.playing.Track == Person:
		return "playing one person"
	}
	return fmt.Sprint("playing track ", m.playing.Track+1)
}

// captionRows returns at least the latest screenful.
func (m *model) captionRows() (rows []string) {
	for _, line := range m.captions[max(0, len(m.captions)-m.height):] {
		caption := bold(m.names.Of(line.Track)+":") + " " + console.Printable(line.Text)
		rows = append(rows, strings.Split(ansi.Wrap(caption, m.width, ""), "\n")...)
	}
	return rows
}

// notes returns at most that many lines of problems.
func (m *model) notes(room int) (lines []string) {
	var notes []string
	if m.refusal != nil {
		notes = append(notes, "cannot listen: "+console.Printable(m.refusal.Error()))
	}
	for _, note := range append(notes, m.now.Problems()...) {
		for line := range strings.SplitSeq(ansi.Wrap("! "+note, m.width, ""), "\n") {
			lines = append(lines, wary(line))
		}
	}
	if len(lines) > room && room > 1 {
		lines[room-1] = faint("More follows in the summary, or in a taller window.")
	}
	return lines[:max(0, min(room, len(lines)))]
}

func (m *model) keys() []string {
	tracks, freeze := "1", "freeze"
	if n := m.shownTracks(); n > 1 {
		tracks = fmt.Sprint("1-", n)
	}
	if m.frozen {
		freeze = "resume"
	}
	return m.flow(bold(tracks)+" listen", bold("l")+" loudest", bold("g")+" foreground", bold("b")+" raw mic", bold("0")+" mute",
		bold("f")+" "+freeze, bold("r")+" relearn", bold("q")+" quit")
}

// flow sets items side by side, on as many lines as they need.
func (m *model) flow(first string, rest ...string) []string {
	lines := []string{first}
	for _, item := range rest {
		if longer := lines[len(lines)-1] + "   " + item; ansi.StringWidth(longer) <= m.width {
			lines[len(lines)-1] = longer
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}
