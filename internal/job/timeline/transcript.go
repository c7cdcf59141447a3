package timeline

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"
)

// A Line is what was said in a turn, or in part of one. Its text has no line breaks.
type Line struct {
	Turn
	Text string
}

var vttEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// WriteVTT writes a WebVTT cue for each line, with its talker as the voice.
func WriteVTT(w io.Writer, lines []Line, names Names) error {
	b := bufio.NewWriter(w) // Flush has any error.
	_, _ = b.WriteString("WEBVTT\n")
	for _, line := range lines {
		_, _ = fmt.Fprintf(b, "\n%s --> %s\n<v %s>%s\n",
			timestamp(line.Start), timestamp(line.End), vttEscaper.Replace(names.Of(line.Track)), vttEscaper.Replace(line.Text))
	}
	return b.Flush()
}

// WriteText writes each line with its time and its talker.
func WriteText(w io.Writer, lines []Line, names Names) error {
	b := bufio.NewWriter(w) // Flush has any error.
	for _, line := range lines {
		seconds, _, _ := strings.Cut(timestamp(line.Start), ".")
		_, _ = fmt.Fprintf(b, "[%s] %s: %s\n", seconds, names.Of(line.Track), line.Text)
	}
	return b.Flush()
}

func timestamp(seconds float64) string {
	ms := int64(math.Round(1000 * seconds))
	return fmt.Sprintf("%02d:%02d:%02d.%03d", ms/3600_000, ms/60_000%60, ms/1000%60, ms%1000)
}
