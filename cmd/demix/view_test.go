//go:build portaudio && linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
)

// A terminal is a shell in a tmux server of its own, 80 by 24, with its socket in the working folder.
type terminal struct{ t *testing.T }

func openTerminal(t *testing.T) terminal {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, "demix"))
	t.Setenv(asProgram, "1")
	t.Setenv("NO_COLOR", "")
	term := terminal{t}
	term.tmux("-f", os.DevNull, "new-session", "-d", "-x", "80", "-y", "24", "sh", ";", "set", "status", "off")
	t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term terminal) tmux(args ...string) string {
	term.t.Helper()
	out, err := exec.Command("tmux", append([]string{"-u", "-S", "./tmux"}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// start runs a command line, then prints its exit code, and "intact" if the terminal's settings are.
func (term terminal) start(line string) {
	term.tmux("send-keys", "clear; was=$(stty -g); "+line+`; echo code $?; [ "$was" = "$(stty -g)" ] && echo int''act`, "Enter")
}

func (term terminal) await(pattern string) {
	term.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(30 * time.Millisecond) {
		screen := term.tmux("capture-pane", "-p", "-J")
		if regexp.MustCompile(pattern).MatchString(screen) {
			return
		}
		if time.Now().After(deadline) {
			term.t.Fatalf("the screen lacks %q:\n%s", pattern, screen)
		}
	}
}

func (term terminal) press(key, pattern string) {
	term.t.Helper()
	term.tmux("send-keys", key)
	term.await(pattern)
}

func (term terminal) awaitEnd(words string, code int) {
	term.t.Helper()
	term.await(fmt.Sprintf("(?s)%s.*code %d\nintact", words, code))
	if state := term.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"); state != "0 1\n" {
		term.t.Errorf("the alternate screen and the cursor are left as %q", state)
	}
	term.press("clear", `\$ clear|# clear`) // Stray replies from the terminal would come first.
	term.press("Enter", `^[$#]\s*$`)
}

func (term terminal) coloured() bool {
	return regexp.MustCompile(`\x1b\[[0-9;]*3[0-8][;m]`).MatchString(term.tmux("capture-pane", "-p", "-e"))
}

const liveLine = "./demix live --rate 16000 --force "

func TestViewTakesEveryKeyAndAResize(t *testing.T) {
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 4))
	server := startServer(t)
	term := openTerminal(t)
	term.start(liveLine + "--sources 2 -o out --record mics.wav --events events --rttm rttm --report")
	term.await("(?s)Learning.*nothing is playing.*q quit")
	stopRecording := server.Record()
	wait := server.Play(rec.Mix)
	term.await("speaking")
	if !term.coloured() {
		t.Error("there is no colour")
	}
	new(program).await(t, "an event", func() bool { return strings.Contains(textOf(t, "events"), `"speech_start"`) })
	term.press("2", `(?s)playing track 2.*>  2 `)
	term.press("l", "playing the loudest")
	term.press("0", "nothing is playing")
	term.press("f", "Frozen")
	term.press("r", "Learning")
	term.tmux("resize-window", "-x", "40", "-y", "16")
	term.await("(?s)Tracks.*\nMicrophones.*q quit")
	term.tmux("resize-window", "-x", "80", "-y", "24")
	term.await("Microphones +Tracks")
	term.press("b", "playing raw microphone [12]")
	wait()
	server.Play(rec.Mix.Slice(nil, 0, 3*16000))() // However slow the keys were, this meets the raw microphone.
	term.press("q", "Separated")
	term.awaitEnd("The report is in out/report.html", exitOK)

	heard := stopRecording()[0]
	heard = heard[len(heard)-3*16000:]
	like := func(sounds audio.Block) (each []float64) {
		for _, sound := range sounds {
			each = append(each, likeness(heard, sound[:3*16000]))
		}
		return each
	}
	if mics, voices := like(rec.Mix), like(audio.Block{rec.Images[0][0], rec.Images[1][0]}); slices.Max(mics) < max(0.9, slices.Max(voices)) {
		t.Errorf("the speaker correlates %.2f with the microphones and %.2f with the voices", mics, voices)
	}
	if len(turnsIn(t, textOf(t, "rttm"), "mics")) == 0 {
		t.Error("the RTTM is empty")
	}
}

func TestViewGivesTheTerminalBack(t *testing.T) {
	server := startServer(t)
	term := openTerminal(t)

	term.start("NO_COLOR=yes " + liveLine)
	term.await("Learning")
	if term.coloured() {
		t.Error("NO_COLOR left colour")
	}
	term.press("C-c", "code")
	term.awaitEnd("", exitOK)

	term.start(liveLine + "--duration 500ms")
	term.awaitEnd("Separated 500ms", exitOK)

	term.start("(ulimit -f 200; " + liveLine + "-o out)")
	term.await("Learning")
	term.awaitEnd("demix: .*too large", exitFailure)

	term.start(liveLine + "--duration 300ms & wait $!") // Reading the terminal would stop it.
	term.awaitEnd("Hearing 2 channels", exitOK)

	term.start(liveLine)
	term.await("Learning")
	server.Kill()
	term.await("(?s)No input.*the input device went away")
	term.press("q", "code")
	term.awaitEnd("the input device went away", exitOK)
}

func TestViewShowsCaptionsWithNames(t *testing.T) {
	rec := roomtest.Render(t, room.Talkers(1, room.Pair(), 2))
	server := startServer(t)
	url, _ := startRecogniser(t, sayGoodMorning)
	term := openTerminal(t)
	term.start(liveLine + "-o out --names Anna,Ben --transcribe " + url)
	term.await("q quit")
	server.Play(rec.Mix)()
	term.await("(?s)(Anna|Ben): Good morning.*q quit")
	term.press("q", "Separated")
	term.awaitEnd("The transcript is in", exitOK)
	if got := transcriptIn(t, "out"); len(got.Segments) == 0 {
		t.Error("the transcript is empty")
	}

	p := goLive(t, "--transcribe "+url) // With neither a view nor a folder.
	server.Play(rec.Mix)()
	p.awaitWords(t, ": Good morning.")
	p.interrupt().succeeds(t)
}
