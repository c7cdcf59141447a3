package transcript

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/demix-audio/demix/internal/job/timeline"
)

// A subtitle has at most two rows, and stays for a time that suits reading.
const (
	rowCells                        = 42
	shortestSeconds, longestSeconds = 1, 7
)

// A Word has the space before it, if there is one.
type Word struct {
	Text       string
	Start, End float64
}

// wordPattern takes each character of the scripts that have no spaces for a word, and breaks what would not fit a row.
var wordPattern = regexp.MustCompile(` *(?:[\p{Han}\p{Hiragana}\p{Katakana}][\p{P}\p{Lm}]{0,3}|(?:[^ \p{Han}\p{Hiragana}\p{Katakana}]\p{M}*){1,42})`)

// SplitWords returns, without times, the words that together spell the text of a Line.
func SplitWords(text string) (words []Word) {
	for _, word := range wordPattern.FindAllString(text, -1) {
		words = append(words, Word{Text: word})
	}
	return words
}

// A cue is one subtitle.
type cue struct {
	timeline.Turn
	rows string
}

// cuesOf returns the subtitles of all lines, in the order of their starts. Each leaves room for its talker's name.
func cuesOf(lines []Line, names timeline.Names) (cues []cue) {
	for _, line := range lines {
		indent := min(rowCells/2, ansi.StringWidth(names.Of(line.Track))+len(": "))
		parts := divide(line.timedWords(), indent, line.Words != nil)
		for i, words := range parts {
			c, next := cue{Turn: line.Turn}, line.End
			if i+1 < len(parts) {
				next = parts[i+1][0].Start
			}
			c.Start = words[0].Start
			c.End = min(next, c.Start+longestSeconds, max(words[len(words)-1].End, c.Start+shortestSeconds))
			if c.End-c.Start < 0.01 { // Some servers give a run of words one time.
				c.End = c.Start + shortestSeconds
			}
			c.rows, _ = wrap(words, indent)
			cues = append(cues, c)
		}
	}
	slices.SortStableFunc(cues, func(a, b cue) int { return cmp.Compare(a.Start, b.Start) })
	return cues
}

// timedWords shares out the line's time by the words' lengths, unless the recogniser has timed them.
func (l Line) timedWords() []Word {
	if l.Words != nil {
		return l.Words
	}
	words, done := SplitWords(l.Text), 0
	timeOf := func(bytes int) float64 { return l.Start + (l.End-l.Start)*float64(bytes)/float64(len(l.Text)) }
	for i, word := range words {
		words[i].Start, words[i].End = timeOf(done), timeOf(done+len(word.Text))
		done += len(word.Text)
	}
	return words
}

// divide halves words until each part makes a subtitle. It prefers the end of a sentence or clause, and a pause.
// Times that are only a guess are no reason to break up a single row.
func divide(words []Word, indent int, timed bool) [][]Word {
	if len(words) == 0 {
		return nil
	}
	rows, fits := wrap(words, indent)
	brief := words[len(words)-1].End-words[0].Start <= longestSeconds || !timed && !strings.Contains(rows, "\n")
	if len(words) == 1 || fits && brief {
		return [][]Word{words}
	}
	best, most := 0, math.Inf(-1)
	for i := 1; i < len(words); i++ {
		merit := min(0.4, words[i].Start-words[i-1].End) - math.Abs(float64(i)/float64(len(words))-0.5)
		switch last, _ := utf8.DecodeLastRuneInString(words[i-1].Text); {
		case strings.ContainsRune(".?!…。？！", last):
			merit += 0.35
		case strings.ContainsRune(",;:，、；：", last):
			merit += 0.2
		}
		if merit > most {
			best, most = i, merit
		}
	}
	return append(divide(words[:best], indent, timed), divide(words[best:], indent, timed)...)
}

// wrap sets words in one row, or else in two that are as even as can be. The first starts at indent.
func wrap(words []Word, indent int) (rows string, fits bool) {
	if len(words) > 2*rowCells {
		return "", false
	}
	spell := func(words []Word) string {
		var b strings.Builder
		for _, word := range words {
			b.WriteString(word.Text)
		}
		return strings.TrimSpace(b.String())
	}
	rows = spell(words)
	widest := indent + ansi.StringWidth(rows)
	if widest <= rowCells || widest > 2*rowCells+1 {
		return rows, widest <= rowCells
	}
	for i := 1; i < len(words); i++ {
		first, second := spell(words[:i]), spell(words[i:])
		if width := max(indent+ansi.StringWidth(first), ansi.StringWidth(second)); width < widest {
			rows, widest = first+"\n"+second, width
		}
	}
	return rows, widest <= rowCells
}
