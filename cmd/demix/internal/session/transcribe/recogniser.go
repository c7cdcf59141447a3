// Package transcribe cuts the turns out of tracks, and has the user's own speech recogniser hear them.
package transcribe

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
)

// KeyVariable names the environment variable that holds a server's key.
const KeyVariable = "DEMIX_TRANSCRIBE_KEY"

const longestQuote = 200 // Characters in a row that an error repeats of a recogniser's.

// A Recogniser is a program or a server that puts clips into words.
type Recogniser interface {
	// Find fails if it is not there.
	Find(ctx context.Context) error

	hear(ctx context.Context, wav []byte) (hearing, error)

	// atOnce returns how many clips it may have. Someone is waiting for those that are urgent.
	atOnce(urgent bool) int
}

// A hearing is what a Recogniser made of a clip.
type hearing struct {
	text      string            // On one line.
	words     []transcript.Word // With times in the clip, or nil.
	complaint string            // What else it said.
}

// Options are what the user says of a Recogniser.
type Options struct {
	Timeout time.Duration // For each clip.

	// These are for a server, and may be empty.
	Model, Language, Key string
}

var webAddress = regexp.MustCompile(`(?i)^\s*https?://`)

// New returns the server at a URL, or else the program of a command.
func New(target string, options Options) (Recogniser, error) {
	switch {
	case webAddress.MatchString(target):
		return newServer(strings.TrimSpace(target), options)
	case options.Model != "" || options.Language != "":
		return nil, errors.New("--transcribe-model and --language are for a server's URL: give a command its own options")
	}
	return newCommand(target, options.Timeout)
}

// Discreet returns a target of New as it may be shown to others: a URL without its user and query,
// and a command without its arguments, since any of those can hold a password.
func Discreet(target string) string {
	if webAddress.MatchString(target) {
		return regexp.MustCompile(`[?#].*`).ReplaceAllString(regexp.MustCompile(`//[^/]*@`).ReplaceAllString(target, "//"), "")
	}
	program, _, _ := strings.Cut(strings.TrimSpace(target), " ")
	return program + " …"
}

// excerpt returns the start and the end of a text. A complaint may come before pages of help, or after pages of log.
func excerpt(text string) string {
	runes := []rune(oneLine(text))
	if len(runes) <= 2*longestQuote {
		return string(runes)
	}
	return string(runes[:longestQuote]) + " [...] " + string(runes[len(runes)-longestQuote:])
}

// spoken returns the text of a clip on one line, without what whisper.cpp prints in place of nothing.
func spoken(text string) string { return oneLine(strings.ReplaceAll(text, "[BLANK_AUDIO]", "")) }

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}
