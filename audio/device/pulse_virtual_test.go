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

func awaitServer(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server never", what)
		}
	}
}

func TestARecorderStaysWithAVirtualMicThatRestarts(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *pulsetest.Server) {
		first := openVoice(t, 0.25)
		stop := server.RecordSource("voice") // Unlike an Input, it lets the server move it.
		awaitServer(t, "had the recorder", func() bool { return strings.Contains(server.Control("list", "source-outputs"), "pacat") })
		time.Sleep(100 * time.Millisecond) // PipeWire lists a stream before it links it.
		first.Close()
		openVoice(t, 0.5)
		server.Play(slices.Repeat(audio.Block{slices.Repeat([]float32{-0.5}, 48000)}, 6))()
		if heard := stop()[0]; len(heard) == 0 || slices.Min(heard) < -0.25 || slices.Max(heard) < 0.45 {
			t.Error("the recorder heard the raw microphones, or did not hear the second run")
		}
	})
}

func TestPlaybackNeverFallsIntoAVirtualMic(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *pulsetest.Server) {
		openVoice(t, 0)
		stop := server.RecordSource("voice")
		music := slices.Repeat(audio.Block{slices.Repeat([]float32{0.5}, 48000)}, 6)
		wait := server.PlayTo("@DEFAULT_SINK@", music)
		awaitServer(t, "had the music", func() bool { return strings.Contains(server.Control("list", "sink-inputs"), "pacat") })
		server.Unplug() // The microphones are a sink too.
		server.UnplugSpeaker()
		wait()
		server.PlayTo("@DEFAULT_SINK@", music.Slice(nil, 0, 24000))()
		if heard := stop()[0]; len(heard) == 0 || slices.Max(heard) > 0 {
			t.Errorf("the recorder heard playback, or nothing, in %d frames", len(heard))
		}
		server.Plug() // It has never been chosen as the default sink.
		awaitServer(t, "preferred a new sink", func() bool { return server.Control("get-default-sink") == "room" })
	})
}

func TestAVirtualMicDoesWithoutNorewinds(t *testing.T) {
	server := pulsetest.Start(t, 2, 16000)
	server.Refuse("norewinds")
	openVoice(t, 0.25)
	awaitLevel(t, mustOpen(t, Config{Device: "voice", Channels: 1}), 0.25)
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
		awaitLevel(t, recorder, 0.5)
		if recorder.Health().Outages > 0 {
			t.Error("the recorder lost its source")
		}
		if source, sink := server.Control("get-default-source"), server.Control("get-default-sink"); source != pulsetest.MicrophonesSource || sink != "speaker" {
			t.Errorf("the defaults became %s and %s", source, sink)
		}
		recorder.Close()
		awaitServer(t, "lost the recorder", func() bool { return strings.Count(server.Control("list", "short", "source-outputs"), "\n") == 0 })
		second.Close()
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
