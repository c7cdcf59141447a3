//go:build portaudio && cgo && linux

package device

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/pulsetest"
)

func onBothServers(t *testing.T, test func(*testing.T, *pulsetest.Server)) {
	for _, kind := range []pulsetest.Kind{pulsetest.PulseAudio, pulsetest.PipeWire} {
		t.Run(string(kind), func(t *testing.T) { test(t, pulsetest.StartKind(t, kind, 6, 48000)) })
	}
}

// awaitNumbers plays a steady N/16 into each microphone N, and waits until each channel has just that.
func awaitNumbers(t *testing.T, server *pulsetest.Server, inputs ...*Input) {
	t.Helper()
	var mics audio.Block
	for m := range 6 {
		mics = append(mics, slices.Repeat([]float32{float32(m+1) / 16}, 24000))
	}
	server.Play(mics)()
	for _, in := range inputs {
		recordUntil(t, in, "had the card's channels in order", func(heard audio.Block) bool {
			return slices.EqualFunc(heard, mics.Slice(nil, 0, heard.Frames())[:len(heard)], slices.Equal)
		})
	}
}

func TestChannelsComeThroughAServerInTheCardsOrder(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *pulsetest.Server) {
		all := mustOpen(t, Config{})
		if all.Format().Channels != 6 || all.Name() != "default" {
			t.Errorf("%q has %d channels", all.Name(), all.Format().Channels)
		}
		awaitNumbers(t, server, all, mustOpen(t, Config{Device: pulsetest.Microphones, Channels: 4}),
			mustOpen(t, Config{Device: pulsetest.MicrophonesSource, MinChannels: 5}))
		if _, err := OpenInput(t.Context(), Config{Channels: 8}); err == nil || !strings.Contains(err.Error(), "up to 6") {
			t.Errorf("8 channels of 6 gave %v", err)
		}
	})
}

func TestAnUnpluggedSourceIsLostAndNotReplaced(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *pulsetest.Server) {
		in := mustOpen(t, Config{})
		record(t, in, 50*time.Millisecond)
		server.Unplug()
		recordUntil(t, in, "went away", func(audio.Block) bool { return in.Health().Gone })
		record(t, in, 3*retryPause)
		if streams := server.Control("list", "short", "source-outputs"); streams != "" || !in.Health().Gone {
			t.Errorf("%+v, and the server has %q", in.Health(), streams)
		}
		server.Plug()
		recordUntil(t, in, "came back", func(audio.Block) bool { return !in.Health().Gone })
		server.Control("set-default-source", "speaker.monitor")
		awaitNumbers(t, server, in)
		if in.Health().Outages != 1 {
			t.Errorf("%+v", in.Health())
		}
	})
}
