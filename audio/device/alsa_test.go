//go:build portaudio && cgo && linux

package device

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/cardtest"
)

var sixMics = cardtest.Takes(6, 16000)

func init() { Quiet() }

func mustOpen(t *testing.T, c Config) *Input {
	t.Helper()
	in, err := OpenInput(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Close)
	return in
}

func record(t *testing.T, in *Input, d time.Duration) audio.Block {
	t.Helper()
	heard := audio.NewBlock(in.Format().Channels, frames(d, in.Format().Rate))
	for at := 0; at < heard.Frames(); {
		n, err := in.Read(heard.Slice(nil, at, heard.Frames()))
		if err != nil {
			t.Fatal(err)
		}
		at += n
	}
	return heard
}

// recordUntil discards audio until the condition holds, for up to 10 s of it.
func recordUntil(t *testing.T, in *Input, what string, condition func(audio.Block) bool) {
	t.Helper()
	for range 200 {
		if condition(record(t, in, 50*time.Millisecond)) {
			return
		}
	}
	t.Fatalf("never %s: %+v", what, in.Health())
}

// comesFrom reports whether heard is an unbroken run of a card's first channels.
func comesFrom(heard audio.Block, card int) bool {
	first, _ := cardtest.Read(heard[0][0])
	for channel, samples := range heard {
		for i, sample := range samples {
			if label, _ := cardtest.Read(sample); label != (cardtest.Label{Card: card, Channel: channel, Frame: (first.Frame + i) % 100}) {
				return false
			}
		}
	}
	return true
}

func TestStrictCardsCapture(t *testing.T) {
	cardtest.Install(t,
		cardtest.Card{Name: "Split", Capture: sixMics, Playback: cardtest.Takes(2, 48000)},
		cardtest.Card{Name: "Either", Capture: cardtest.Side{Channels: []int{2, 8}, Rates: []int{48000}, Format: "S24_3LE"}},
		cardtest.Card{Name: "Desk", Capture: cardtest.Side{Channels: []int{18}, Rates: []int{44100, 96000}, Format: "S32_LE"}},
		cardtest.Card{Name: "Padded", Capture: cardtest.Side{Channels: []int{4}, Rates: []int{32000}, Format: "S24_LE", Mapped: true}},
	)
	for card, c := range []struct {
		config         Config
		channels, rate int
	}{
		{Config{Device: "split"}, 6, 16000},
		{Config{Device: "either", Channels: 4}, 4, 48000},
		{Config{Device: "3"}, 18, 44100},
		{Config{Device: "Padded"}, 4, 32000},
	} {
		in := mustOpen(t, c.config)
		if f := in.Format(); f.Channels != c.channels || f.Rate != c.rate || !comesFrom(record(t, in, 100*time.Millisecond), card) {
			t.Errorf("%+v gave %+v, or the wrong samples", c.config, f)
		}
		in.Close()
	}
	const want = "refuses 4 channels at 16000 Hz; it accepts up to 8 at 48000 Hz"
	if _, err := OpenInput(t.Context(), Config{Device: "Either", Channels: 4, Rate: 16000}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestABusyCardKeepsItsNumberAndStaysTheDefault(t *testing.T) {
	cards := cardtest.Install(t, cardtest.Card{Name: "First", Capture: sixMics}, cardtest.Card{Name: "Second", Capture: sixMics},
		cardtest.Card{Name: "Third", Capture: sixMics}, cardtest.Card{Name: "default", Playback: cardtest.Takes(2, 48000)})
	cards.Occupy("First")
	for _, query := range []string{"", "1", "first"} {
		if _, err := OpenInput(t.Context(), Config{Device: query}); err == nil || !strings.Contains(err.Error(), `"First" is busy`) {
			t.Errorf("%q gave %v", query, err)
		}
	}
	devices, err := List(t.Context())
	if err != nil || len(devices) != 4 || !devices[0].InputBusy || !devices[0].DefaultInput || devices[1].InputBusy || !devices[3].DefaultOutput {
		t.Errorf("the list is %+v, %v", devices, err)
	}
	if !comesFrom(record(t, mustOpen(t, Config{Device: "2"}), 20*time.Millisecond), 1) {
		t.Error("number 2 is not the second card")
	}
}

func TestACardReturnsUnderAnotherNumberWhileAnotherPlays(t *testing.T) {
	cards := cardtest.Install(t, cardtest.Card{Name: "Array1", Capture: sixMics}, cardtest.Card{Name: "Array2", Capture: sixMics},
		cardtest.Card{Name: "Array3", Capture: sixMics}, cardtest.Card{Name: "default", Playback: cardtest.Takes(2, 48000)})
	cards.Unplug("Array3")
	in := mustOpen(t, Config{})
	out, err := OpenOutput(t.Context(), Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()

	cards.Unplug("Array1")
	recordUntil(t, in, "went away", func(heard audio.Block) bool { return in.Health().Gone && heard[0][0] == 0 })
	if slices.Max(record(t, in, 3*retryPause)[0]) != 0 {
		t.Error("the other array took its place")
	}
	cards.Plug("Array3")
	recordUntil(t, in, "came back", func(heard audio.Block) bool { return comesFrom(heard, 2) && !in.Health().Gone })
	if in.Health().Outages != 1 || out.Health().Outages != 0 {
		t.Errorf("input %+v, output %+v", in.Health(), out.Health())
	}
}

func TestPlaybackConvertsToWhatTheCardTakes(t *testing.T) {
	slow := cardtest.Side{Channels: []int{2}, Rates: []int{48000}, PeriodBytes: 24000} // 125 ms.
	cards := cardtest.Install(t, cardtest.Card{Name: "Hat", Capture: slow, Playback: slow},
		cardtest.Card{Name: "Desk", Capture: sixMics, Playback: cardtest.Side{Channels: []int{4}, Rates: []int{44100}, Format: "S32_LE"}})
	for _, c := range []struct {
		name           string
		channels, rate int
	}{{"Hat", 2, 48000}, {"Desk", 4, 44100}} {
		const hz, buffer = 1000, 60 * time.Millisecond // Long, for a busy machine.
		in := mustOpen(t, Config{Device: c.name, Buffer: buffer})
		rate := in.Format().Rate
		out, err := OpenOutput(t.Context(), Config{Device: c.name, Rate: rate, Buffer: buffer, Burst: in.Burst()})
		if err != nil {
			t.Fatal(err)
		}
		for range 400 {
			tone := record(t, in, 5*time.Millisecond)[:1]
			for i := range tone[0] {
				tone[0][i] = float32(0.5 * math.Sin(2*math.Pi*hz*float64(i)/float64(rate)))
			}
			_ = out.Write(tone)
		}
		out.Close()
		in.Close()

		// The tone's pitch tells the rate. A busy machine may still break it once or twice.
		played, cycles, loud := cards.Played(c.name, c.channels), 0, 0
		for i := 1; i < played.Frames(); i++ {
			if before, now := played[0][i-1], played[0][i]; before != now {
				loud++
				if before < 0.2 && now >= 0.2 {
					cycles++
				}
			}
		}
		pitch := float64(cycles*c.rate) / float64(loud)
		if math.Abs(pitch/hz-1) > 0.02 || loud < c.rate || out.Health().Glitches > 2 {
			t.Errorf("%s played %.0f Hz for %d frames: %+v", c.name, pitch, loud, out.Health())
		}
		if !slices.Equal(played[0], played[1]) || c.channels > 2 && slices.Max(played[2]) != 0 {
			t.Errorf("%s does not play on just its first two channels", c.name)
		}
	}
}

func TestCardsHavePortAudiosNames(t *testing.T) {
	for want, names := range map[string][2]string{
		"ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)": {"ReSpeaker 4 Mic Array (UAC1.0)", "USB Audio"},
		"Yeti USB Microphone: Audio (hw:1,0)":                {"Yeti USB Microphone", "USB Audio"},
		"USB Audio Device: - (hw:1,0)":                       {"USB Audio Device", "USB Audio"},
		"HDA Intel HDMI: 0 (hw:1,0)":                         {"HDA Intel HDMI", "HDMI 0"},
	} {
		if got := fullName(names[0], names[1], "hw:1,0"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
