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

// openVoice opens the virtual microphone "voice", and feeds it a steady level until the test ends.
func openVoice(t *testing.T, level float32) *Output {
	t.Helper()
	out, err := OpenVirtualMic(t.Context(), Config{Device: "voice", Rate: 16000}, 16000)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(out.Close)
	go func() {
		block := audio.Block{slices.Repeat([]float32{level}, 160)}
		for due := time.Now(); t.Context().Err() == nil; time.Sleep(time.Until(due)) {
			_, due = out.Write(block), due.Add(DefaultBuffer)
		}
	}()
	return out
}

func awaitLevel(t *testing.T, in *Input, level float32) {
	t.Helper()
	recordUntil(t, in, "had the level", func(heard audio.Block) bool {
		return !slices.ContainsFunc(heard[0], func(v float32) bool { return max(v-level, level-v) > 0.01 })
	})
}

func TestAVirtualMicIsRecordedTakenOverAndRemoved(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *pulsetest.Server) {
		before := server.Control("list", "short", "sources")
		first := openVoice(t, 0.25)
		recorder := mustOpen(t, Config{Device: "voice", Channels: 1})
		awaitLevel(t, recorder, 0.25)
		if _, err := OpenVirtualMic(t.Context(), Config{Device: "voice"}, 48000); err == nil || !strings.Contains(err.Error(), "busy") {
			t.Errorf("a second run gave %v", err)
		}
		if _, err := OpenVirtualMic(t.Context(), Config{Device: pulsetest.MicrophonesSource}, 48000); err == nil || !strings.Contains(err.Error(), "already") {
			t.Errorf("the name of another source gave %v", err)
		}

		first.keeper.Close() // As a crash leaves it.
		second := openVoice(t, 0.5)
		if awaitLevel(t, recorder, 0.5); recorder.Health().Outages > 0 {
			t.Error("the recorder lost its source")
		}
		if source, sink := server.Control("get-default-source"), server.Control("get-default-sink"); source != pulsetest.MicrophonesSource || sink != "speaker" {
			t.Errorf("the defaults became %s and %s", source, sink)
		}
		second.Close()
		recordUntil(t, recorder, "went away", func(audio.Block) bool { return recorder.Health().Gone })
		if after := server.Control("list", "short", "sources"); strings.Count(after, "\n") != strings.Count(before, "\n") {
			t.Errorf("the sources were\n%s\nand are\n%s", before, after)
		}
	})
}

func TestAVirtualMicReturnsWithItsServer(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *pulsetest.Server) {
		openVoice(t, 0.25)
		recorder := mustOpen(t, Config{Device: "voice", Channels: 1})
		server.Kill()
		if _, err := OpenVirtualMic(t.Context(), Config{Device: "other"}, 48000); !IsAbsent(err) {
			t.Errorf("no server gave %v", err)
		}
		recordUntil(t, recorder, "went away", func(audio.Block) bool { return recorder.Health().Gone })
		server.Restart()
		recordUntil(t, recorder, "came back", func(audio.Block) bool { return !recorder.Health().Gone })
		awaitLevel(t, recorder, 0.25)
	})
}
