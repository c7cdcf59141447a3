//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// speechIn returns the lines about speech. The times of other events depend on the machine's pace.
func speechIn(events string) string {
	return strings.Join(regexp.MustCompile(`.*"speech_.*\n`).FindAllString(events, -1), "")
}

func TestEventsReachANamedPipeAndADescriptor(t *testing.T) {
	pannedMix(t, 3)
	want := speechIn(runLine(t, "replay mix.wav --events -").succeeds(t).stdout)
	must(t, syscall.Mkfifo("pipe", 0o600))
	p := launch(t, "", "replay mix.wav --events pipe")
	if got := speechIn(textOf(t, "pipe")); got != want || got == "" {
		t.Errorf("the pipe gave\n%swant\n%s", got, want)
	}
	p.wait().succeeds(t)

	launch(t, "echo earlier >log; exec 7>>log", "replay mix.wav --events /dev/fd/7").wait().succeeds(t)
	if got := textOf(t, "log"); !strings.HasPrefix(got, "earlier\n") || speechIn(got) != want {
		t.Errorf("the descriptor got\n%s", got)
	}
	launch(t, "exec 7<mix.wav", "replay mix.wav --events /dev/fd/7").wait().fails(t, exitFailure, "not open for writing")
	for number := 3; number < 10; number++ { // Some are the program's own.
		launch(t, "", fmt.Sprint("replay mix.wav -o out --events /dev/fd/", number)).wait().fails(t, exitFailure, "not open for writing")
	}
	runLine(t, "replay mix.wav -o - --events /dev/stdout").fails(t, exitUsage, "only one of")
}

func TestAnAbsentOrStalledReaderOfEventsStopsNoAudio(t *testing.T) {
	pannedMix(t, 3)
	must(t, syscall.Mkfifo("pipe", 0o600))
	runLine(t, "replay mix.wav -o absent --events pipe").succeeds(t).mentions(t, "slow or absent")

	full, err := os.OpenFile("pipe", os.O_RDWR, 0)
	must(t, err)
	defer full.Close()
	must(t, full.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	_, _ = full.Write(make([]byte, 1<<22)) // It fills the pipe, and times out.
	launch(t, "exec >pipe", "replay mix.wav -o stalled --events -").wait().succeeds(t).mentions(t, "slow or absent")
	if tracks := channelsOf(t, "stalled/*.wav"); tracks.Frames() != 3*16000 || !sameAudio(tracks, channelsOf(t, "absent/*.wav")) {
		t.Errorf("the tracks have %d frames, or differ", tracks.Frames())
	}
}

func TestTheNextReaderOfANamedPipeGetsTheNextEvents(t *testing.T) {
	mix := asS16(pannedMix(t, 2).Mix)
	must(t, syscall.Mkfifo("pipe", 0o600))
	p := launch(t, "", rawInput+"-o out --events pipe")
	readUntil := func(event string) {
		pipe, err := os.Open("pipe")
		must(t, err)
		defer pipe.Close()
		for lines, line := bufio.NewReader(pipe), ""; !strings.Contains(line, event); {
			if line, err = lines.ReadString('\n'); err != nil {
				t.Fatalf("there was no %s:\n%s", event, p.said())
			}
		}
	}
	p.send(mix)
	readUntil("speech_start")
	must(t, p.stdin.Close())
	readUntil("speech_end")
	p.wait().succeeds(t)
}
