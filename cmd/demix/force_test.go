//go:build unix

package main

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/demix-audio/demix/audio"
)

// quick makes a line's job as short as it can be.
const quick = " --engine fastica"

func runLine(t *testing.T, line string) outcome {
	t.Helper()
	return demix(t, strings.Fields(line)...)
}

func wantFiles(t *testing.T, dir, want string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("%s holds %s, want %s", dir, got, want)
	}
}

func wantUnchanged(t *testing.T, before map[string]string) {
	t.Helper()
	if now := folderContents(t); !maps.Equal(before, now) {
		t.Errorf("the folder has changed, and holds %q", slices.Sorted(maps.Keys(now)))
	}
}

func TestTextNeverReplacesAudio(t *testing.T) {
	mix := pannedMix(t, 1).Mix
	for i, name := range []string{"anna.wav", "ben.wav", "carla.wav"} {
		saveWAV(t, name, mix[i%2:][:1], audio.Int16)
	}
	before := folderContents(t)
	for _, line := range []string{"separate --rttm", "replay --events", "separate --force --rttm", "replay --force --events"} {
		runLine(t, line+" anna.wav ben.wav carla.wav -o clean").fails(t, exitFailure, "anna.wav holds audio")
	}
	wantUnchanged(t, before)
}

func TestForceRemovesWhatItNamesAndOnlyWhatDemixWrote(t *testing.T) {
	mix := pannedMix(t, 1).Mix
	runLine(t, "replay mix.wav -o out --track loudest"+quick).succeeds(t)
	runLine(t, "replay mix.wav -o out --report --rttm out/who.rttm"+quick).succeeds(t)
	for _, name := range []string{"track-3.wav", "track-10.wav", "track-2024.wav"} {
		saveWAV(t, "out/"+name, mix[:1], audio.Int16)
	}
	runLine(t, "replay mix.wav -o out --sources 1").fails(t, exitFailure, "add --force to replace out/track-1.wav, and to remove "+
		"out/report-audio/mix.wav, out/report.html, out/track-2.wav, out/track-loudest.wav and out/who.rttm\n")
	runLine(t, "replay mix.wav -o out --sources 1 --force").succeeds(t).mentions(t, "did not write out/track-3.wav,")
	wantFiles(t, "out", "track-1.wav track-10.wav track-2024.wav track-3.wav")
	must(t, os.WriteFile("out/report.html", nil, 0o600))
	runLine(t, "replay mix.wav -o out --track 1 --force").succeeds(t).mentions(t, "did not write out/report.html,")
}

func TestOneTrackAddsToAFolderAndOutdatesItsReport(t *testing.T) {
	pannedMix(t, 1)
	runLine(t, "replay mix.wav -o out --report"+quick).succeeds(t)
	runLine(t, "replay mix.wav -o out --track loudest"+quick).succeeds(t)
	runLine(t, "replay mix.wav -o out --track 1 --force"+quick).succeeds(t)
	wantFiles(t, "out", "track-1.wav track-2.wav track-loudest.wav")
}

func TestMixAndICAForceRemoveOnlyTheirOwnStaleFiles(t *testing.T) {
	dryVoices(t)
	runLine(t, "mix ann.wav bob.wav ann.wav -o scene").succeeds(t)
	runLine(t, "replay scene/mix.wav -o scene --sources 1").succeeds(t)
	runLine(t, "mix ann.wav bob.wav -o scene").fails(t, exitFailure, "remove scene/source-3.wav")
	runLine(t, "mix ann.wav bob.wav -o scene --force").succeeds(t)
	wantFiles(t, "scene", "mix.wav source-1.wav source-2.wav track-1.wav")

	must(t, os.WriteFile("scene/cleaned.csv", []byte("mine"), 0o600))
	runLine(t, "ica scene/mix.wav -o scene --force").succeeds(t)
	if textOf(t, "scene/cleaned.csv") != "mine" {
		t.Error("ica changed a user's file")
	}
}

func TestAForcedFileJobThatIsCutShortLeavesTheEarlierTracks(t *testing.T) {
	pannedMix(t, 20)
	runLine(t, "replay mix.wav -o out --report"+quick).succeeds(t)
	before := folderContents(t)
	for _, signal := range []os.Signal{os.Kill, os.Interrupt, syscall.SIGTERM} {
		_ = os.Remove("out/track-1.wav.partial-demix") // So that the wait is for this run's.
		p := launch(t, "", "replay mix.wav -o out --force --realtime --sources 1"+quick)
		p.awaitSize(t, "out/track-1.wav.partial-demix", 1000)
		must(t, p.Process.Signal(signal))
		if o := p.wait(); signal != os.Kill {
			o.succeeds(t).mentions(t, "Stopped after", "of 20s", "earlier files are as they were")
			wantUnchanged(t, before)
		}
		for path, content := range before {
			if filepath.Ext(path) == ".wav" && textOf(t, path) != content {
				t.Errorf("%v changed %s", signal, path)
			}
		}
	}
}

func TestAForcedPipeThatIsCutShortKeepsBothRunsAndNoMore(t *testing.T) {
	mix := asS16(pannedMix(t, 3).Mix)
	runLine(t, "replay mix.wav -o out --track 1"+quick).succeeds(t)
	earlier := textOf(t, "out/track-1.wav")
	for _, signal := range []os.Signal{os.Kill, os.Kill, os.Interrupt} {
		p := launch(t, "", rawInput+"-o out --track 1 --force --events -"+quick)
		p.send(mix[:len(mix)/2])
		_, err := io.ReadFull(p.stdout, make([]byte, 1))
		must(t, err)
		must(t, p.Process.Signal(signal))
		if o := p.wait(); signal != os.Kill {
			o.succeeds(t).mentions(t, "Stopped after", "kept as out/track-1.wav.older-demix")
		}
		wantFiles(t, "out", "track-1.wav track-1.wav.older-demix")
		if textOf(t, "out/track-1.wav.older-demix") != earlier {
			t.Errorf("%v lost the earlier track", signal)
		}
	}
	demixWithInput(t, mix, strings.Fields(rawInput+"-o out --track 1 --force"+quick)...).succeeds(t)
	wantFiles(t, "out", "track-1.wav")
}

func TestFilesAreFinishedWhenAReaderLeaves(t *testing.T) {
	pannedMix(t, 8)
	for _, flags := range []string{"-o out --events -", "-o out --rttm -"} {
		p := launch(t, "exec 2>&1", "separate mix.wav --force "+flags+quick)
		must(t, p.stdout.Close())
		p.wait().succeeds(t)
		if channelsOf(t, "out/*").Frames() != 8*16000 {
			t.Errorf("%s left short tracks", flags)
		}
		must(t, os.RemoveAll("out"))
	}
	p := launch(t, "", "replay mix.wav -o - --rttm who"+quick)
	must(t, p.stdout.Close())
	p.wait().succeeds(t)
	if textOf(t, "who") != runLine(t, "replay mix.wav --rttm -"+quick).succeeds(t).stdout {
		t.Error("the RTTM is not whole")
	}
}

func TestAPipeOutlivesTheReaderOfItsMessages(t *testing.T) {
	mix := pannedMix(t, 4).Mix
	p := launch(t, "exec 2>&1", rawInput+"-o out --realtime"+quick) // It soon announces the silent channel.
	must(t, p.stdout.Close())
	p.send(asS16(audio.Block{mix[0][:32000], make([]float32, 32000)}))
	must(t, p.stdin.Close())
	p.wait().succeeds(t)
	if channelsOf(t, "out/*").Frames() != 32000 {
		t.Error("the tracks are short")
	}
}

func TestASecondRunInOnePlaceIsRefused(t *testing.T) {
	mix := asS16(pannedMix(t, 2).Mix)
	p := launch(t, "", rawInput+"-o out --events log"+quick)
	p.send(mix)
	p.awaitSize(t, "out/track-2.wav", 16000)
	for _, line := range []string{"replay mix.wav -o out", "replay mix.wav -o out --force", "replay mix.wav --rttm log --force"} {
		runLine(t, line).fails(t, exitFailure, "another run of demix is writing")
	}
	must(t, p.stdin.Close())
	p.wait().succeeds(t)
	if channelsOf(t, "out/*").Frames() != 32000 {
		t.Error("the first run lost audio")
	}
}

func TestMixAndScoreStopAtTheFirstInterrupt(t *testing.T) {
	dryVoices(t)
	must(t, syscall.Mkfifo("slow.wav", 0o600))
	for _, line := range []string{"mix slow.wav -o scene", "score --source slow.wav ann.wav"} {
		p := launch(t, "", line)
		pipe, err := os.OpenFile("slow.wav", os.O_WRONLY, 0)
		must(t, err)
		_, err = pipe.WriteString(textOf(t, "ann.wav")[:90000]) // More than a pipe holds, so the work has begun.
		must(t, err)
		p.interrupt().fails(t, exitFailure, "interrupted")
		must(t, pipe.Close())
	}
	wantFiles(t, ".", "ann.wav bob.wav silence.wav slow.wav")
}

func TestAReplacedFileKeepsItsPermissions(t *testing.T) {
	mix := asS16(pannedMix(t, 1).Mix)
	const flags = " -o out --rttm who --room room --force"
	runLine(t, "replay mix.wav"+flags).succeeds(t)
	modes := map[string]os.FileMode{"out/track-1.wav": 0o600, "out/track-2.wav": 0o440, "who": 0o666, "room": 0o660}
	for path, mode := range modes {
		must(t, os.Chmod(path, mode))
	}
	for _, input := range []string{"replay mix.wav", rawInput} {
		demixWithInput(t, mix, strings.Fields(input+flags)...).succeeds(t)
		for path, want := range modes {
			info, err := os.Stat(path)
			must(t, err)
			if info.Mode() != want {
				t.Errorf("%s left %s as %v, want %v", input, path, info.Mode(), want)
			}
		}
	}
}
