//go:build unix

package main

import (
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds waits that take a moment on a quiet machine.
const patience = 30 * time.Second

// rawInput is what a program needs to read pannedMix from its standard input.
const rawInput = "replay - --raw s16le --rate 16000 --mics 2 "

// A program is demix in a process of its own, for tests of signals, pipes and limits.
type program struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser

	mu     sync.Mutex
	stderr strings.Builder
}

// launch starts a command line. setUp is a shell command that runs first, in the same process.
func launch(t *testing.T, setUp, line string) *program {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &program{Cmd: exec.Command("sh", append([]string{"-c", setUp + "\nexec \"$@\"", "sh", self}, strings.Fields(line)...)...)}
	p.Env, p.Stderr = append(os.Environ(), asProgram+"=1"), p
	p.stdin, err = p.StdinPipe()
	must(t, err)
	p.stdout, err = p.StdoutPipe()
	must(t, err)
	must(t, p.Start())
	limit := time.AfterFunc(2*patience, func() { _ = p.Process.Kill() })
	t.Cleanup(func() {
		limit.Stop()
		_ = p.Process.Kill()
		_ = p.Wait()
	})
	return p
}

func (p *program) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(b)
}

func (p *program) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

func (p *program) send(data []byte) { _, _ = p.stdin.Write(data) } // The program may stop reading.

func (p *program) wait() outcome {
	_ = p.Wait()
	return outcome{code: p.ProcessState.ExitCode(), stderr: p.said()}
}

func (p *program) interrupt() outcome {
	_ = p.Process.Signal(os.Interrupt)
	return p.wait()
}

func (p *program) await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s:\n%s", what, p.said())
		}
	}
}

func (p *program) awaitSize(t *testing.T, path string, bytes int64) {
	t.Helper()
	p.await(t, path, func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() >= bytes
	})
}

func TestPipeHoldsBackNoMoreThanTheDelay(t *testing.T) {
	mix := asS16(pannedMix(t, 1).Mix)
	p := launch(t, "", rawInput+"--track 1 -o -")
	p.send(mix)
	_, err := io.ReadFull(p.stdout, make([]byte, 2*(16000-160)))
	must(t, err)
}

func TestInterruptFinishesTheFilesWhileInputIsBlocked(t *testing.T) {
	mix := asS16(pannedMix(t, 0.75).Mix)
	p := launch(t, "", rawInput+"-o out")
	p.send(mix)
	p.awaitSize(t, "out/track-2.wav", 16000)
	p.interrupt().succeeds(t)
	if frames := channelsOf(t, "out/*").Frames(); frames != 12000 {
		t.Errorf("the tracks have %d frames of 12000", frames)
	}
}

func TestInterruptEndsARunWhoseReaderIsStuck(t *testing.T) {
	pannedMix(t, 8)
	p := launch(t, "", "replay mix.wav -o -")
	_, err := io.ReadFull(p.stdout, make([]byte, 1000))
	must(t, err)
	p.interrupt().succeeds(t).mentions(t, "Stopped after")
}

func TestClosedPipeEndsTheRunQuietly(t *testing.T) {
	pannedMix(t, 8)
	p := launch(t, "", "replay mix.wav -o -")
	must(t, p.stdout.Close())
	if o := p.wait().succeeds(t); o.stderr != "" {
		t.Errorf("it said %q", o.stderr)
	}
}

func TestKilledRunLacksAtMostASecond(t *testing.T) {
	mix := asS16(pannedMix(t, 4.2).Mix)
	p := launch(t, "", rawInput+"-o out")
	p.send(mix)
	p.awaitSize(t, "out/track-2.wav", 2*4*16000)
	must(t, p.Process.Kill())
	p.wait()
	decoded, err := exec.Command("sox", "out/track-2.wav", "-t", "s16", "-").Output()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("sox is not installed")
	}
	if seconds := float64(len(decoded)) / 2 / 16000; err != nil || seconds < 3.2 {
		t.Errorf("sox finds %.1f s of 4.2: %v", seconds, err)
	}
}

func TestFullDisk(t *testing.T) {
	const smallDisk = "ulimit -f 100" // Blocks of 512 or 1024 bytes, as the shell has it.
	mix := asS16(pannedMix(t, 8).Mix)
	demix(t, "replay", "mix.wav", "-o", "out").succeeds(t)
	before := folderContents(t)
	launch(t, smallDisk, "replay mix.wav -o out --force").wait().fails(t, exitFailure, "no tracks were saved")
	if !maps.Equal(before, folderContents(t)) {
		t.Error("a failed run from a file changed the folder")
	}

	p := launch(t, smallDisk, rawInput+"-o out --force")
	p.send(mix)
	if o := p.wait(); o.code != exitFailure || !strings.Contains(o.stderr, "the file keeps the first") {
		t.Errorf("exit code %d with %q", o.code, o.stderr)
	}
	kept, older := channelsOf(t, "out/*.wav"), channelsOf(t, "out/*.older-*")
	if kept.Frames() < 16000 || older.Frames() != 8*16000 || !sameAudio(kept, older.Slice(nil, 0, kept.Frames())) {
		t.Errorf("a failed run from a pipe kept %d frames, and %d of the run before", kept.Frames(), older.Frames())
	}
}

func TestARedirectedFileIsSeparatedLikeANamedOne(t *testing.T) {
	pannedMix(t, 1)
	launch(t, "exec <mix.wav", "separate - -o redirected").wait().succeeds(t)
	runLine(t, "separate mix.wav -o named").succeeds(t)
	if !sameAudio(channelsOf(t, "redirected/*"), channelsOf(t, "named/*")) {
		t.Error("the tracks differ")
	}
}

func TestTheServiceCanTellACrashFromWrongFlags(t *testing.T) {
	settings := regexp.MustCompile(`(?m)^Environment=(.*)$`).FindStringSubmatch(textOf(t, "../../packaging/demix.service"))
	if settings == nil {
		t.Fatal("the unit sets no environment")
	}
	mix := asS16(pannedMix(t, 1).Mix)
	p := launch(t, "ulimit -c 0; export "+settings[1], rawInput+"-o out"+quick)
	p.send(mix)
	p.awaitSize(t, "out/track-2.wav", 16000)
	must(t, p.Process.Signal(syscall.SIGSEGV))
	if o := p.wait(); o.code == exitUsage || !strings.Contains(o.stderr, "goroutine") {
		t.Errorf("a crash gave exit code %d: %.200s", o.code, o.stderr)
	}
}
