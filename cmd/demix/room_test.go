//go:build unix

package main

import (
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// difference returns how far tracks are from the wanted ones, in dB relative to those.
func difference(tracks, wanted audio.Block) float64 {
	var apart, whole float64
	for k, want := range wanted {
		d := slices.Clone(want)
		if k < len(tracks) {
			vec.MulAdd(d, tracks[k], -1)
		}
		apart, whole = apart+float64(vec.Dot(d, d)), whole+float64(vec.Dot(want, want))
	}
	return 10 * math.Log10(apart/whole)
}

func TestTalkersKeepTheirTracksAcrossARestart(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	const restart = 16 * 16000 // The second person is the first to speak after it.
	mix := roomtest.Render(t, room.Gathering(room.Pair(), 26, room.Person(0, 0, 4, 8, 12, 21), room.Person(1, 4, 8, 12, 15, 16.5, 21))).Mix
	saveWAV(t, "whole.wav", mix, audio.Float32)
	saveWAV(t, "before.wav", mix.Slice(nil, 0, restart), audio.Float32)
	saveWAV(t, "after.wav", mix.Slice(nil, restart, mix.Frames()), audio.Float32)
	for _, line := range []string{"whole.wav -o whole", "after.wav -o cold", "before.wav -o before --room state/room", "after.wav -o warm --room state/room"} {
		runLine(t, "replay "+line).succeeds(t)
	}
	unbroken := channelsOf(t, "whole/*").Slice(nil, restart, mix.Frames())
	if warm, cold := difference(channelsOf(t, "warm/*"), unbroken), difference(channelsOf(t, "cold/*"), unbroken); !(warm < -8) || cold < -3 {
		t.Errorf("the tracks differ from an unbroken run's by %.1f dB with the room, and %.1f dB without", warm, cold)
	}
	wantFiles(t, "state", "room")
}

func TestARefusedRoomIsExplainedAndKept(t *testing.T) {
	mix := pannedMix(t, 1).Mix
	runLine(t, "replay mix.wav -o out --room good").succeeds(t)
	good := textOf(t, "good")
	saveWAV(t, "three.wav", append(mix[:2:2], mix[0]), audio.Int16)
	for name, text := range map[string]string{"cut": good[:len(good)-1], "newer": good[:8] + "\x03" + good[9:], "notes": "Buy milk.\n", "empty": ""} {
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	before := folderContents(t)
	for line, words := range map[string]string{
		"mix.wav --room cut": "damaged", "mix.wav --room newer": "upgrade", "mix.wav --room notes": "not a room file", "mix.wav --room empty": "not a room file",
		"three.wav --room good": "another array", "mix.wav --room mix.wav": "is an input", "mix.wav --room out": "folder",
		"mix.wav --room good --events good": "never overwritten", "mix.wav --room new --rttm new": "is writing new",
	} {
		runLine(t, "replay -o other --force "+line).fails(t, exitFailure, words)
	}
	runLine(t, "replay mix.wav -o other --room good --engine iva").fails(t, exitUsage, "only the engine fca")
	runLine(t, "replay mix.wav -o other --room good --reference 2").fails(t, exitUsage, "one microphone")
	if !maps.Equal(before, folderContents(t)) {
		t.Error("a refused run changed the folder")
	}
}

func TestTheRoomIsSavedEveryMinuteAndOutlivesAKill(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mix := asS16(pannedMix(t, 2).Mix)
	p := launch(t, "", rawInput+"--rttm turns --room room")
	p.send(mix)
	p.send(make([]byte, 59*4*16000))
	p.awaitSize(t, "room", 1000)
	runLine(t, "replay mix.wav -o out --room room").fails(t, exitFailure, "another run")
	must(t, p.Process.Kill())
	p.wait()
	runLine(t, "replay mix.wav -o out --room room").succeeds(t)
	wantFiles(t, ".", "mix.wav out room turns")
}

func TestARoomThatCannotBeSavedStaysWhole(t *testing.T) {
	pannedMix(t, 2)
	runLine(t, "replay mix.wav --events - --room room").succeeds(t)
	before := folderContents(t)
	o := launch(t, "ulimit -f 1", "replay mix.wav --events - --room room").wait()
	if o.code != exitFailure || !strings.Contains(o.stderr, "the room was not saved") || !maps.Equal(before, folderContents(t)) {
		t.Errorf("on a full disk, the folder changed or the exit code is %d: %s", o.code, o.stderr)
	}
}

func TestARoomHoldsVoicesAndSoIsPrivate(t *testing.T) {
	pannedMix(t, 1)
	for _, want := range []os.FileMode{0o600, 0o640} {
		runLine(t, "replay mix.wav --force -o out --room room").succeeds(t)
		info, err := os.Stat("room")
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("the room has the mode %v, want %v", info.Mode(), want)
		}
		must(t, os.Chmod("room", 0o644)) // As an earlier release left it.
	}
}
