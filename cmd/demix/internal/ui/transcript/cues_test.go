package transcript

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/demix-audio/demix/internal/job/timeline"
)

func TestCuesAreShortAndHoldEveryWord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a ", "the ", "meeting, ", "over. ", "extraordinarily ", "会议结束了。", "Zoë ", "https://example.org/a/path/that/no/row/could/ever/hold "}
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for i := range 200 {
		line := Line{Turn: timeline.Turn{Start: 5, End: 6 + 19*random.Float64()}}
		for range 1 + random.IntN(60) {
			line.Text += pieces[random.IntN(len(pieces))]
		}
		line.Text = strings.TrimSpace(line.Text)
		if i%2 == 0 {
			line.Words = line.timedWords()
		}
		var all string
		cues, before := cuesOf([]Line{line}, timeline.Names{"Anna"}), line.Start
		for _, c := range cues {
			rows := strings.Split(c.rows, "\n")
			if len(rows) > 2 || max(ansi.StringWidth(rows[0]), ansi.StringWidth(rows[len(rows)-1])) > rowCells ||
				c.Start < before || c.End <= c.Start || c.End > min(line.End, c.Start+longestSeconds)+1e-9 && c.End != c.Start+shortestSeconds {
				t.Fatalf("%+v has the cue %+v", line, c)
			}
			all, before = all+c.rows, c.Start
		}
		if squeezed(all) != squeezed(line.Text) {
			t.Fatalf("%q became %+v", line.Text, cues)
		}
	}
}

func TestSubtitlesBreakAtSentencesAndKeepTextAsText(t *testing.T) {
	var srt strings.Builder
	if err := WriteSRT(&srt, []Line{{Turn: timeline.Turn{Start: 1, End: 11}, Text: "We agreed on it then. Nobody had thought of the cost of the roof or of the drains at <i>all"}}, timeline.Names{"Anna"}); err != nil {
		t.Fatal(err)
	}
	if want := "1\n00:00:01,000 --> 00:00:03,308\nAnna: We agreed on it then.\n\n2\n00:00:03,308 --> "; !strings.HasPrefix(srt.String(), want) || !strings.HasSuffix(srt.String(), "<\u2060i>all\n\n") {
		t.Errorf("got\n%s", &srt)
	}
}

func TestTranscriptKeepsTextAsText(t *testing.T) {
	lines := []Line{{Turn: timeline.Turn{Start: 3599.9996, End: 3661.5}, Text: "a --> <b> & c"}, {Turn: timeline.Turn{Track: 1, End: 1}, Text: "so"}}
	var vtt, text strings.Builder
	if err := errors.Join(WriteVTT(&vtt, lines, timeline.Names{"Q&A"}), WriteText(&text, lines, timeline.Names{"Q&A"})); err != nil {
		t.Fatal(err)
	}
	if vtt.String() != "WEBVTT\n\n00:00:00.000 --> 00:00:01.000\n<v track-2>so\n\n01:00:00.000 --> 01:00:07.000\n<v Q&amp;A>a --&gt; &lt;b&gt; &amp; c\n" ||
		text.String() != "[01:00:00] Q&A: a --> <b> & c\n[00:00:00] track-2: so\n" {
		t.Errorf("got\n%s\nand\n%s", vtt.String(), text.String())
	}
}
