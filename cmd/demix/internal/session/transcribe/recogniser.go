// Package transcribe cuts the turns out of tracks, and has the user's own speech recogniser hear them.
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
	"unicode"

	"github.com/mattn/go-shellwords"

	"github.com/demix-audio/demix/internal/system/process"
)

const (
	placeholder = "{}"

	// outputGrace is how long the output of a recogniser that has ended may stay open, held by a child of its own.
	outputGrace = time.Second

	longestQuote = 200 // Characters in a row that an error repeats of a recogniser's.
)

// A Recogniser is a program that prints the words in a WAV file.
type Recogniser struct {
	words   []string
	timeout time.Duration
}

// NewRecogniser splits a command into words, as a shell would but with nothing expanded. The program
// gets the timeout for each clip.
func NewRecogniser(command string, timeout time.Duration) (*Recogniser, error) {
	if runtime.GOOS == "windows" {
		command = keepBackslashes(command)
	}
	parser := shellwords.NewParser()
	words, err := parser.Parse(command)
	switch {
	case err != nil:
		return nil, errors.New("the command has an open quote, or a bracket that needs quotes")
	case parser.Position >= 0:
		return nil, errors.New("the command is not run by a shell, so it cannot hold | ; & < or >: put those in a script")
	case len(words) < 2 || !slices.ContainsFunc(words[1:], func(word string) bool { return strings.Contains(word, placeholder) }):
		return nil, errors.New("the command needs a program, and then {} where the audio file goes")
	}
	return &Recogniser{words: words, timeout: timeout}, nil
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

// Find fails if the program is not there.
func (r *Recogniser) Find() error {
	if _, err := exec.LookPath(r.words[0]); err != nil {
		return fmt.Errorf("cannot run the recogniser %s: %w: install it, or give its path", r.words[0], errors.Unwrap(err))
	}
	return nil
}

// hear returns the text of a clip, on one line. complaints gets the program's standard error.
func (r *Recogniser) hear(ctx context.Context, wav []byte, complaints *process.Printout) (string, error) {
	folder, err := os.MkdirTemp("", "demix-clip-") // Some recognisers write more files beside their input.
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "clip.wav")
	if err := os.WriteFile(path, wav, 0o600); err != nil {
		return "", err
	}
	var args []string
	for _, word := range r.words[1:] {
		args = append(args, strings.ReplaceAll(word, placeholder, path))
	}

	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	var text process.Printout
	cmd := process.Command(ctx, r.words[0], args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &text, complaints, outputGrace
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return oneLine(text.String()), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("it did not finish in %v, which --clip-timeout sets", r.timeout)
	default:
		return "", fmt.Errorf("%w: %.*s", err, longestQuote, cmp.Or(oneLine(complaints.LastLine()), "it did not say why"))
	}
}

// excerpt returns the start and the end of a text. A complaint may come before pages of help, or after pages of log.
func excerpt(text string) string {
	runes := []rune(oneLine(text))
	if len(runes) <= 2*longestQuote {
		return string(runes)
	}
	return string(runes[:longestQuote]) + " [...] " + string(runes[len(runes)-longestQuote:])
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}
