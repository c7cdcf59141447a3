package transcribe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/demix-audio/demix/internal/system/process"
)

const (
	placeholder = "{}"

	// outputGrace is how long the output of a recogniser that has ended may stay open, held by a child of its own.
	outputGrace = time.Second

	// filesEach covers the dozen descriptors that starting a recogniser takes, and a share of the run's own.
	filesEach = 32
)

// A command is a program that prints the words in a WAV file.
type command struct {
	words   []string
	timeout time.Duration
}

// newCommand splits a command into words, as a shell would but with nothing expanded. The program
// gets the timeout for each clip.
func newCommand(line string, timeout time.Duration) (*command, error) {
	if runtime.GOOS == "windows" {
		line = keepBackslashes(line)
	}
	parser := shellwords.NewParser()
	words, err := parser.Parse(line)
	switch {
	case err != nil:
		return nil, errors.New("the command has an open quote, or a bracket that needs quotes")
	case parser.Position >= 0:
		return nil, errors.New("the command is not run by a shell, so it cannot hold | ; & < or >: put those in a script")
	case len(words) < 2 || !slices.ContainsFunc(words[1:], func(word string) bool { return strings.Contains(word, placeholder) }):
		return nil, errors.New("give a URL that starts with http:// or https://, or a program and then {} where the audio file goes")
	}
	return &command{words: words, timeout: timeout}, nil
}

// keepBackslashes escapes those that a shell would drop, since on Windows they are parts of paths.
func keepBackslashes(command string) string {
	var escaped strings.Builder
	var quote rune // The one that is open, or 0.
	for _, r := range command {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case r == '\\' && quote != '\'':
			escaped.WriteRune(r)
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func (r *command) Find(context.Context) error {
	if _, err := exec.LookPath(r.words[0]); err != nil {
		return fmt.Errorf("cannot run the recogniser %s: %w: install it, or give its path", r.words[0], errors.Unwrap(err))
	}
	return nil
}

func (*command) atOnce(bool) int {
	return min(mostAtOnce, runtime.GOMAXPROCS(0), max(1, process.MostOpenFiles()/filesEach))
}

func (r *command) hear(ctx context.Context, wav []byte) (hearing, error) {
	folder, err := os.MkdirTemp("", "demix-clip-") // Some recognisers write more files beside their input.
	if err != nil {
		return hearing{}, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "clip.wav")
	if err := os.WriteFile(path, wav, 0o600); err != nil {
		return hearing{}, err
	}
	var args []string
	for _, word := range r.words[1:] {
		args = append(args, strings.ReplaceAll(word, placeholder, path))
	}

	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	var text, complaints process.Printout
	cmd := process.Command(ctx, r.words[0], args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &text, &complaints, outputGrace
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, KeyVariable+"=") })
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return hearing{text: spoken(text.String()), complaint: excerpt(complaints.String())}, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return hearing{}, tooSlow(r.timeout)
	default:
		return hearing{}, fmt.Errorf("%w: %.*s", err, longestQuote, cmp.Or(oneLine(complaints.LastLine()), "it did not say why"))
	}
}

func tooSlow(timeout time.Duration) error {
	return fmt.Errorf("it did not finish in %v, which --clip-timeout sets", timeout)
}
