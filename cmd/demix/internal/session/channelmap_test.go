package session

import (
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio/recording"
)

// mapOf reads a letter for each channel: s for sound, u for unused, m for a mix, f for a stereo feed and
// r for a reference. A space starts another file. Without chosen channels, those with sound are separated.
func mapOf(channels string, chosen ...int) channelMap {
	m := channelMap{mics: chosen, chosen: chosen != nil}
	uses := map[rune]recording.Use{'u': recording.Unused, 'm': recording.Mix, 'f': recording.Stereo}
	for file, letters := range strings.Fields(channels) {
		for _, letter := range letters {
			if letter == 's' && chosen == nil {
				m.mics = append(m.mics, len(m.channels))
			}
			m.channels = append(m.channels, inputChannel{use: uses[letter], file: file, reference: letter == 'r'})
		}
	}
	return m
}

func TestANameStaysWithItsChannel(t *testing.T) {
	piped := mapOf("sm s")
	piped.mics = []int{0, 1, 2}
	for name, c := range map[string]struct {
		channels    channelMap
		given, want string
	}{
		"an unused input":               {mapOf("sussm"), "A,B,C,D", "A,C,D"},
		"after the mix":                 {mapOf("mmsussuuuuuuff"), "A,B,C,D", "A,C,D"},
		"the first input is unused":     {mapOf("musss"), "A,B,C,D", "B,C,D"},
		"the last input is unused":      {mapOf("sssum"), "A,B,C,D", "A,B,C"},
		"a short list":                  {mapOf("sussm"), "A,B", "A"},
		"one for each that was used":    {mapOf("mmsusuuuff"), "A,B", "A,B"},
		"the mix is skipped":            {mapOf("mmsussuuff"), ",,A,B,C,D", "A,C,D"},
		"the mix is named":              {mapOf("msuss"), "M,A,B,C,D", "A,C,D"},
		"an array's further talkers":    {mapOf("ss"), "A,B,C", "A,B,C"},
		"a reference first":             {mapOf("rss"), "A,B", "A,B"},
		"a named reference":             {mapOf("srs"), "A,R,B", "A,B"},
		"a reference last":              {mapOf("ssr"), "A,B,C", "A,B,C"},
		"a reference at a desk":         {mapOf("mrsus"), "A,B,C", "A,C"},
		"dual mono":                     {mapOf("sm sm s"), "A,B,C", "A,B,C"},
		"dual mono in a pipe":           {piped, "A,B", "A,,B"},
		"one side, and a dead file":     {mapOf("us uu su"), "A,B,C", "A,C"},
		"a call's recording":            {mapOf("m s s"), "Call,A,B", "A,B"},
		"chosen":                        {mapOf("ssss", 3, 1), "A,B", "A,B"},
		"chosen, and all named":         {mapOf("sssss", 0, 2, 3), "A,B,C,D", "A,C,D"},
		"chosen, less the first":        {mapOf("ssss", 1, 2, 3), "A,B,C,D", "B,C,D"},
		"chosen, and the rest skipped":  {mapOf("ssss", 1, 2), ",A,B", "A,B"},
		"an array before its reference": {mapOf("ssr", 1, 0), "A,B,C", "A,B,C"},
		"chosen from an array's file":   {mapOf("sssssr", 1, 2, 3, 4), "A,B,C,D,E,F", "A,B,C,D,E,F"},
	} {
		if got := strings.Join(c.channels.trackNames(strings.Split(c.given, ",")), ","); got != c.want {
			t.Errorf("%s: the tracks are %s, want %s", name, got, c.want)
		}
	}
}
