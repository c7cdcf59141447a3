// Package transcript writes what was said as text, subtitles and JSON.
package transcript

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job/timeline"
)

// A Line is what was said in a turn, or in part of one. Its text has no line breaks.
type Line struct {
	timeline.Turn
	Text  string
	Words []Word // They spell the text. Nil unless the recogniser has timed them.
}

var vttEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// SRT has no escapes. A word joiner, which shows as nothing, keeps text from being taken for a tag or a time.
var srtEscaper = strings.NewReplacer("<", "<\u2060", "{", "{\u2060", `\`, "\\\u2060", "-->", "--\u2060>")

// WriteVTT writes WebVTT subtitles, with each talker as a voice.
func WriteVTT(w io.Writer, lines []Line, names timeline.Names) error {
	if _, err := io.WriteString(w, "WEBVTT\n"); err != nil {
		return err
	}
	return AppendVTT(w, lines, names)
}

// AppendVTT adds to what WriteVTT wrote.
func AppendVTT(w io.Writer, lines []Line, names timeline.Names) error {
	b := bufio.NewWriter(w) // Flush has any error.
	for _, c := range cuesOf(lines, names) {
		_, _ = fmt.Fprintf(b, "\n%s --> %s\n<v %s>%s\n", timestamp(c.Start), timestamp(c.End), vttEscaper.Replace(names.Of(c.Track)), vttEscaper.Replace(c.rows))
	}
	return b.Flush()
}

// WriteSRT writes the same subtitles as SubRip, each after its talker's name.
func WriteSRT(w io.Writer, lines []Line, names timeline.Names) error {
	b := bufio.NewWriter(w) // Flush has any error.
	for i, c := range cuesOf(lines, names) {
		times := strings.ReplaceAll(timestamp(c.Start)+" --> "+timestamp(c.End), ".", ",")
		_, _ = fmt.Fprintf(b, "%d\n%s\n%s\n\n", i+1, times, srtEscaper.Replace(names.Of(c.Track)+": "+c.rows))
	}
	return b.Flush()
}

// WriteJSON writes the lines for programs. Times are in seconds, and tracks count from 1.
func WriteJSON(w io.Writer, lines []Line, names timeline.Names) error {
	type word struct {
		Word  string  `json:"word"`
		Start float64 `json:"start"`
		End   float64 `json:"end"`
	}
	type segment struct {
		Speaker string  `json:"speaker"`
		Track   int     `json:"track"`
		Start   float64 `json:"start"`
		End     float64 `json:"end"`
		Text    string  `json:"text"`
		Words   []word  `json:"words,omitempty"`
	}
	file := struct {
		Speakers []string  `json:"speakers"`
		Segments []segment `json:"segments"`
	}{[]string{}, []segment{}}
	for _, line := range lines {
		s := segment{Speaker: names.Of(line.Track), Track: line.Track + 1, Start: line.Start, End: line.End, Text: line.Text}
		for _, said := range line.Words {
			s.Words = append(s.Words, word{strings.TrimSpace(said.Text), said.Start, said.End})
		}
		if !slices.Contains(file.Speakers, s.Speaker) {
			file.Speakers = append(file.Speakers, s.Speaker)
		}
		file.Segments = append(file.Segments, s)
	}
	return console.WriteJSON(w, file)
}

// WriteText writes each line with its time and its talker.
func WriteText(w io.Writer, lines []Line, names timeline.Names) error {
	b := bufio.NewWriter(w) // Flush has any error.
	for _, line := range lines {
		_, _ = fmt.Fprintln(b, line.Describe(names))
	}
	return b.Flush()
}

// Describe returns the line with its time and its talker.
func (l Line) Describe(names timeline.Names) string {
	seconds, _, _ := strings.Cut(timestamp(l.Start), ".")
	return fmt.Sprintf("[%s] %s: %s", seconds, names.Of(l.Track), l.Text)
}

func timestamp(seconds float64) string {
	ms := int64(math.Round(1000 * seconds))
	return fmt.Sprintf("%02d:%02d:%02d.%03d", ms/3600_000, ms/60_000%60, ms/1000%60, ms%1000)
}
