package transcribe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
)

const (
	// mostTextBytes is ten times what anybody says in a clip, in any script.
	mostTextBytes = 16 << 10

	// mostSkippedBytes may lie between two timed pieces of a text: spaces, punctuation and a word without times.
	mostSkippedBytes = 32
)

var errFlood = errors.New("the server's answer is far too long for a clip")

// A reply is a server's JSON. OpenAI lists the words beside the segments, and whisper.cpp lists parts of words within them.
type reply struct {
	Text     *string
	Words    []piece
	Segments []struct {
		Text  string
		Words []piece
	}
}

type piece struct {
	Word       string
	Start, End *float64
}

// readReply passes all that it keeps of the server's words through conceal.
func readReply(body []byte, contentType string, conceal func(string) string) (hearing, error) {
	var r reply
	err := json.Unmarshal(body, &r) // It fills what it can, also if some field is of another type.
	if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON && strings.HasPrefix(contentType, "text/plain") {
		r.Text = new(string(body))
	}
	if r.Text == nil {
		return hearing{}, fmt.Errorf("the server's answer is no transcription: %s", cmp.Or(excerpt(conceal(complaintIn(body))), "it is empty"))
	}
	text, pieces := *r.Text, r.Words
	var lines strings.Builder
	for _, segment := range r.Segments {
		lines.WriteString(segment.Text + "\n")
		if len(r.Words) == 0 {
			pieces = append(pieces, segment.Words...)
		}
	}
	if strings.HasPrefix(text, " ") && text == lines.String() { // whisper.cpp ends each segment's line, even within a word.
		text = strings.ReplaceAll(text, "\n", "")
	}
	if len(text) > mostTextBytes {
		return hearing{}, errFlood
	}
	text = conceal(spoken(text))
	return hearing{text: text, words: timeWords(text, pieces)}, nil
}

// complaintIn returns the message in any of the usual forms of an error, or else all of the body.
func complaintIn(body []byte) string {
	var forms struct{ Error, Detail, Message any }
	_ = json.Unmarshal(body, &forms) // It need not be JSON.
	if nested, ok := forms.Error.(map[string]any); ok {
		forms.Error = nested["message"]
	}
	for _, form := range []any{forms.Error, forms.Detail, forms.Message} {
		if form != nil {
			return fmt.Sprint(form)
		}
	}
	return string(body)
}

// timeWords gives each word of a text the times of the pieces that spell it. It returns nil if none does.
func timeWords(text string, pieces []piece) []transcript.Word {
	words := transcript.SplitWords(text)
	var owners []int // For each byte of the text, its word.
	for i, word := range words {
		for range len(word.Text) {
			owners = append(owners, i)
		}
	}
	timed, at := make([]bool, len(words)), 0
	for _, p := range pieces {
		spelling := strings.TrimSpace(p.Word)
		skipped := strings.Index(text[at:min(len(text), at+mostSkippedBytes+len(spelling))], spelling)
		if spelling == "" || skipped < 0 || p.Start == nil || p.End == nil {
			continue
		}
		for _, i := range owners[at+skipped:][:len(spelling)] {
			if !timed[i] {
				words[i].Start, timed[i] = *p.Start, true
			}
			words[i].End = *p.End
		}
		at += skipped + len(spelling)
	}
	if at == 0 {
		return nil
	}
	for i := 1; i < len(words); i++ {
		if !timed[i] {
			words[i].Start, words[i].End = words[i-1].End, words[i-1].End
		}
	}
	return words
}
