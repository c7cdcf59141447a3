//go:build unix

package main

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/demix-audio/demix/audio"
)

// twoTurns saves mix.wav, in which the newcomer engine finds a turn of 2 s on track 1, and then one on track 4.
func twoTurns(t *testing.T) func(command string, flags ...string) outcome {
	useNewcomer(t)
	pannedMix(t, 5)
	return func(command string, flags ...string) outcome {
		t.Helper()
		return demix(t, append([]string{"separate", "mix.wav", "--engine", "newcomer", "-o", "out", "--names", "Anna", "--force", "--transcribe", command}, flags...)...)
	}
}

func TestEachTurnIsHeardAsAPlainWAV(t *testing.T) {
	run := twoTurns(t)
	run(`sh -c 'soxi -r "$1"; soxi -b "$1"; tail -c +37 "$1" | head -c 4; echo " $2"' sh {} "<b>$(no) $HOME"`, "--clips").succeeds(t).mentions(t, "out/transcript.vtt")
	const said = "16000 16 data &lt;b&gt;$(no) $HOME"
	if got := textOf(t, "out/transcript.vtt"); !regexp.MustCompile(`^WEBVTT\n\n00:00:00.000 --> 00:00:02.2\d\d\n<v Anna>` + regexp.QuoteMeta(said) +
		`\n\n00:00:0[12].\d+ --> 00:00:0[45].\d+\n<v track-4>.*\n$`).MatchString(got) {
		t.Errorf("the transcript is\n%s", got)
	}
	clips, _ := filepath.Glob("out/clips/*")
	if len(clips) != 2 || clips[0] != "out/clips/00000.000-Anna.wav" || !strings.HasPrefix(textOf(t, "out/transcript.txt"), "[00:00:00] Anna: 16000") {
		t.Errorf("the clips are %q, and the text is\n%s", clips, textOf(t, "out/transcript.txt"))
	}
	run("echo {}", "--clips").succeeds(t)
	runLine(t, "separate mix.wav -o out --force"+quick).succeeds(t)
	wantFiles(t, "out", "track-1.wav track-2.wav")
}

func TestABadRecogniserLosesNothingElse(t *testing.T) {
	run := twoTurns(t)
	before := folderContents(t)
	run("absent-recogniser {}").fails(t, exitFailure, "install it")
	run("cat").fails(t, exitUsage, "{}")
	run("cat {} | wc").fails(t, exitUsage, "shell")
	if !maps.Equal(before, folderContents(t)) {
		t.Error("a refusal changed the folder")
	}

	for trouble, words := range map[string]string{"echo no model >&2; exit 3": "no model", "sleep 600": "--clip-timeout"} {
		must(t, os.WriteFile("script", []byte(`if [ $(wc -c < "$1") -gt 90000 ]; then `+trouble+`; fi; echo hello`), 0o600))
		run("sh script {}", "--clip-timeout", "3s").succeeds(t).mentions(t, "lacks track-4 at 2s", words)
		if got := textOf(t, "out/transcript.txt"); got != "[00:00:00] Anna: hello\n" {
			t.Errorf("the text is %q", got)
		}
	}
}

func TestARecogniserThatGivesNoWordsIsAnErrorAndReplacesNothing(t *testing.T) {
	run := twoTurns(t)
	fail := func(command, words string) {
		t.Helper()
		if o := run(command, "--clips"); o.code != exitFailure || !strings.Contains(o.stderr, words) {
			t.Errorf("exit code %d: %s", o.code, o.stderr)
		}
	}
	fail("false {}", "the tracks are saved")
	wantFiles(t, "out", ".demix-files.json Anna.wav clips track-2.wav track-4.wav")

	run("echo hello {}", "--clips", "--report").succeeds(t)
	before := folderContents(t)
	fail("false {}", "failed on every clip")
	fail(`sh -c 'echo unknown language >&2; seq 999 >&2' {}`, "on standard error: unknown language 1 2")
	wantUnchanged(t, before)
}

// A recogniser's child holds a named pipe open, so the end of that is the end of the child.
func TestAStoppedRecogniserLeavesTheEarlierFilesAndNoChild(t *testing.T) {
	saveWAV(t, "show.wav", podcast(t, 3).Mix, audio.Int16)
	const line = "replay show.wav -o out --force --clips --report" + quick
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	t.Setenv("TMPDIR", t.TempDir()) // A killed run leaves its clip.
	demix(t, append(strings.Fields(line), "--transcribe", "echo hello {}")...).succeeds(t)
	before := folderContents(t)
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		p := launch(t, `set -- "$@" --transcribe "sh -c '(echo; exec sleep 50) >`+pipe+` & wait' {}"`, line)
		child, err := os.Open(pipe)
		must(t, err)
		must(t, p.Process.Signal(signal))
		if o := p.wait(); signal != os.Kill {
			o.succeeds(t).mentions(t, "earlier files are as they were")
			wantUnchanged(t, before)
		}
		var ended atomic.Bool
		go func() {
			_, _ = io.Copy(io.Discard, child)
			ended.Store(child.Close() == nil)
		}()
		p.await(t, "the child's end", ended.Load)
	}
}

func TestATranscriptNeedsFewOpenFiles(t *testing.T) {
	mix := podcast(t, 6).Mix
	saveWAV(t, "show.wav", audio.Block{slices.Repeat(mix[0], 3), slices.Repeat(mix[1], 3)}, audio.Int16)
	const setUp = `ulimit -n 32; export GOMAXPROCS=4; set -- "$@" --transcribe "sh -c 'sleep 0.1; echo hello' {}"`
	o := launch(t, setUp, "replay show.wav -o out --clips --report --rttm who --summary summary").wait().succeeds(t)
	if clips, _ := filepath.Glob("out/clips/*"); len(clips) < 4 || strings.Count(textOf(t, "out/transcript.txt"), "hello") != len(clips) {
		t.Errorf("%d clips were not all heard: %s", len(clips), o.stderr)
	}
}

func TestPocketsphinxTranscribesAPodcast(t *testing.T) {
	saveWAV(t, "show.wav", podcast(t, 8).Mix, audio.Int24)
	demix(t, "separate", "show.wav", "-o", "out", "--names", "Anna,Ben", "--transcribe", "pocketsphinx_continuous -logfn /dev/null -infile {}").succeeds(t)
	if got := textOf(t, "out/transcript.txt"); !regexp.MustCompile(`^\[00:00:00\] Ben: (\S+ ){2}.*\n\[00:00:0[34]\] Anna: (\S+ ){2}.*\n$`).MatchString(got) {
		t.Errorf("the text is\n%s", got)
	}
}
