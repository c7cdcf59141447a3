// Package liveview shows a live run on a terminal, and steers it by keys.
//
// It styles text with x/ansi, not Lip Gloss. That package probes the terminal while it initialises,
// by running tmux if it is inside one, and every command would wait for it.
package liveview

import (
	"context"
	"io"
	"os"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/process"
	"github.com/demix-audio/demix/stream"
)

const (
	// lookEvery matches how often the separator measures its levels.
	lookEvery = 100 * time.Millisecond

	// cpuSpan covers several steps of the learner, whose work comes in bursts.
	cpuSpan = time.Second

	framesPerSecond = 20
)

// What a Choice can hold besides a number.
const (
	Loudest    = int(job.Loudest)
	Foreground = int(job.Foreground)
	Person     = int(job.Person)
	None       = Person - 1 // No track, or no microphone.
)

// A Choice says what plays.
type Choice struct {
	Track int // Counting from 0, Loudest, Foreground, Person or None.
	Mic   int // A raw microphone that plays in the track's place, or None.
}

// A Session is the run that the view shows. None of its functions may hold up the audio.
type Session struct {
	Device        string
	Delay, Buffer time.Duration // The separator's, and the device's.
	Playing       Choice        // At the start.
	Tracks        int           // How many to show from the start. The rest show once they have sounded.

	Status   func() status.Status
	Names    func() timeline.Names
	Captions func() []transcript.Line // The latest, or nil without a recogniser.
	Listen   func(Choice) error       // It may be slow. Calls never overlap.
	Freeze   func(bool)
	Relearn  func()
	Stop     func()
}

// Run shows the view until the user quits or ctx ends, and leaves the terminal as it found it.
func Run(ctx context.Context, s Session, keys io.Reader, screen io.Writer) error {
	profile := colorprofile.ANSI
	if os.Getenv("NO_COLOR") != "" { // Bubble Tea heeds only values such as 1 and true.
		profile = colorprofile.ASCII
	}
	p := tea.NewProgram(newModel(s), tea.WithInput(keys), tea.WithOutput(screen),
		tea.WithColorProfile(profile), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, p.Quit)()
	_, err := p.Run()
	return err
}

type model struct {
	session       Session
	now           status.Status
	names         timeline.Names
	captions      []transcript.Line
	width, height int

	playing, wanted Choice
	switching       bool  // A call to Listen is under way.
	refusal         error // Why the last one failed.
	frozen          bool

	cpu     float64 // Cores.
	cpuAt   time.Time
	cpuTime time.Duration
}

// Messages.
type (
	look     time.Time
	switched struct {
		to  Choice
		err error
	}
)

func newModel(s Session) *model {
	return &model{session: s, now: s.Status(), playing: s.Playing, wanted: s.Playing, cpuAt: time.Now(), cpuTime: process.CPUTime()}
}

func (m *model) Init() tea.Cmd {
	return tea.Tick(lookEvery, func(t time.Time) tea.Msg { return look(t) })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		return m, m.press(msg.String())
	case look:
		m.now, m.names = m.session.Status(), m.session.Names()
		if m.session.Captions != nil {
			m.captions = m.session.Captions()
		}
		m.measureCPU(time.Time(msg))
		return m, m.Init()
	case switched:
		m.switching, m.refusal = false, msg.err
		if msg.err != nil {
			m.wanted = m.playing
		} else {
			m.playing = msg.to
		}
		return m, m.listen()
	}
	return m, nil
}

func (m *model) press(key string) tea.Cmd {
	switch key {
	case "q", "ctrl+c":
		m.session.Stop()
		return tea.Quit
	case "f":
		m.frozen = !m.frozen
		m.session.Freeze(m.frozen)
	case "r":
		m.frozen = false // Or nothing would be learned.
		m.session.Freeze(false)
		m.session.Relearn()
	case "b":
		if m.wanted.Mic == None {
			m.wanted.Mic = m.bestMic()
		} else {
			m.wanted.Mic = None
		}
	case "l":
		m.wanted = Choice{Loudest, None}
	case "g":
		m.wanted = Choice{Foreground, None}
	case "0":
		m.wanted = Choice{None, None}
	default:
		if len(key) == 1 && key[0] >= '1' && int(key[0]-'1') < m.shownTracks() {
			m.wanted = Choice{int(key[0] - '1'), None}
		}
	}
	return m.listen()
}

// shownTracks counts the tracks up to the last that is in use.
func (m *model) shownTracks() (n int) {
	for k, track := range m.now.Tracks {
		if k < m.session.Tracks || track.Active > 0 || track.OtherSound > 0 || k == m.playing.Track {
			n = k + 1
		}
	}
	return n
}

// listen starts a change of what plays, if one is wanted. Opening a device can take seconds.
func (m *model) listen() tea.Cmd {
	if m.switching || m.wanted == m.playing {
		return nil
	}
	m.switching = true
	to := m.wanted
	return func() tea.Msg { return switched{to, m.session.Listen(to)} }
}

// bestMic returns the loudest microphone that has no fault: the fairest rival to a track.
func (m *model) bestMic() int {
	levels := slices.Clone(m.now.MicLevels)
	for mic := range levels {
		if m.fault(mic) != "" {
			levels[mic] = -1
		}
	}
	return slices.Index(levels, slices.Max(levels))
}

// fault names what is wrong with a microphone now, if anything. An offset is removed, so it is harmless.
func (m *model) fault(mic int) string {
	for _, fault := range m.now.Faults {
		if fault.Mic == mic && fault.Now && fault.Kind != stream.FaultOffset {
			return status.FaultName(fault.Kind)
		}
	}
	return ""
}

func (m *model) measureCPU(now time.Time) {
	if span := now.Sub(m.cpuAt); span >= cpuSpan {
		used := process.CPUTime()
		m.cpu, m.cpuAt, m.cpuTime = float64(used-m.cpuTime)/float64(span), now, used
	}
}
