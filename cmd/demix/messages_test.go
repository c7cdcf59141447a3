//go:build unix

package main

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func TestFlagsOutOfRangeAreUsageErrorsWhateverTheInput(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, command := range []string{"replay absent.wav", "separate absent.wav", "live"} {
		for _, flags := range []string{
			"--sources 9", "--sources -1", "--delay 2s", "--delay -1ms", "--step 1ms", "--step 2s --window 1s", "--window 1h", "--buffer 1s",
			"--track 0", "--track 9", "--listen x", "--format mp3", "--channels 0-1", "--channels x", "--channels 1", "--channels 1-17",
			"--rate 100 --mics 2", "--rate 384000 --mics 2", "--mics 1 --rate 8000", "--mics 17 --rate 8000", "--mics -2 --rate 8000",
		} {
			if strings.Contains(flags, "--rate") && command != "live" {
				flags += " --raw s16le"
			}
			runLine(t, command+" -o out "+flags).fails(t, exitUsage, "")
		}
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const name = "a\x1b[2J\a\r\t\n\x7f\u009b\x9bz"
	mix := pannedMix(t, 1).Mix
	saveWAV(t, name+".wav", mix, audio.Int16)
	must(t, os.Truncate(name+".wav", 40000))
	for _, line := range []string{
		"replay N.wav -o N --rttm N.rttm --report", "replay N.wav -o N", "replay N.wav --rttm N.wav", "replay N.missing -o x", "replay --N", "N",
		"mix N.wav N.wav -o N.scene", "score N.scene N", "score N.scene N --json", "ica N.missing -o x",
	} {
		args := strings.Fields(line)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "N", name)
		}
		o := demix(t, args...)
		said := o.stdout + o.stderr
		if !strings.Contains(said, "[2J") || strings.Contains(said, "\n\\x7f") || strings.ContainsFunc(said, func(r rune) bool {
			return r != '\n' && unicode.IsControl(r) || r == unicode.ReplacementChar
		}) {
			t.Errorf("%s printed %q", line, said)
		}
	}
}

func TestPaddingIsNotASilentMicrophone(t *testing.T) {
	mix := pannedMix(t, 16).Mix
	saveWAV(t, "whole.wav", mix[:1], audio.Int16)
	saveWAV(t, "short.wav", audio.Block{mix[1][:5*16000]}, audio.Int16)
	saveWAV(t, "late.wav", audio.Block{mix[1][4*16000:]}, audio.Int16)
	saveWAV(t, "dead.wav", audio.NewBlock(1, 5*16000), audio.Int16)
	for _, command := range []string{"replay", "separate"} {
		for file, words := range map[string]string{"short.wav": "ends 11.0 s before", "late.wav": "s later", "dead.wav": "check its cable"} {
			o := runLine(t, command+" whole.wav "+file+" --events -"+quick).succeeds(t)
			o.mentions(t, words)
			if file != "dead.wav" && strings.Contains(o.stderr+o.stdout, "silent") {
				t.Errorf("%s %s said:\n%s%s", command, file, o.stdout, o.stderr)
			}
		}
	}
}

func TestTracksThatClipGetANote(t *testing.T) {
	mix := pannedMix(t, 3).Mix
	loud := audio.NewBlock(2, mix.Frames())
	for m := range loud {
		vec.Scale(loud[m], mix[m], 4)
	}
	saveWAV(t, "loud.wav", loud, audio.Float32)
	for line, clips := range map[string]bool{"loud.wav --format s16": true, "loud.wav --format s24 --track 1": true, "loud.wav": false, "mix.wav": false} {
		if o := runLine(t, "replay -o - "+line+quick).succeeds(t); strings.Contains(o.stderr, "over full scale") != clips {
			t.Errorf("%s said:\n%s", line, o.stderr)
		}
	}
}

func TestTooManyFilesAreRefusedBeforeTheyAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	noise, random := make([]float32, 16000), rand.New(rand.NewPCG(1, 0))
	for i := range noise {
		noise[i] = random.Float32() / 2
	}
	saveWAV(t, "one.wav", audio.Block{noise}, audio.Int16)
	// Reading on would meet a second WAV in another format, which is an error.
	saveWAV(t, "two.wav", audio.Block{noise}, audio.Int24)
	must(t, os.WriteFile("bad.wav", []byte(textOf(t, "one.wav")+textOf(t, "two.wav")), 0o600))
	must(t, os.WriteFile("who", nil, 0o600))
	runLine(t, "separate bad.wav bad.wav -o out").fails(t, exitFailure, "second WAV")
	runLine(t, "separate bad.wav bad.wav --rttm who").fails(t, exitFailure, "--force")
	runLine(t, "separate -o out"+strings.Repeat(" bad.wav", 40)).fails(t, exitFailure, "40 channels")
}
