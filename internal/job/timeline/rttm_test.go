package timeline_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/demix-audio/demix/internal/job/timeline"
)

func TestRTTMIsReadAsPeopleSaveIt(t *testing.T) {
	const text = ";; a comment\n\nSPKR-INFO a 1 <NA> <NA> <NA> unknown Ben <NA> <NA>\n# another\n" +
		"SPEAKER\ta\t1\t1.5\t2\t<NA>\t<NA>\tBen\t0.9\n" +
		"  SPEAKER b 1 4 1e0 <NA> <NA> Mary Ann <NA> <NA> ;; checked\n" +
		"SPEAKER a 1 7 0.000 <NA> <NA> Ben <NA> <NA>\n" +
		"speaker a 1 8 1 <NA> <NA> 0"
	want := []timeline.Record{
		{Line: 5, Recording: "a", Label: "Ben", Start: 1.5, End: 3.5},
		{Line: 6, Recording: "b", Label: "Mary_Ann", Start: 4, End: 5},
		{Line: 8, Recording: "a", Label: "0", Start: 8, End: 9},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), wide} {
		if got, err := timeline.ReadRTTM(strings.NewReader(saved)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%.20q gave %v, %v", saved, got, err)
		}
	}
}

func TestABadRTTMLineIsRefusedByNumber(t *testing.T) {
	for _, line := range []string{
		"SPEKER a 1 0 1 <NA> <NA> Ben", "SPEAKER a 1 0 1", "SPEAKER a 1 NaN 1 <NA> <NA> Ben", "SPEAKER a 1 0 -1 <NA> <NA> Ben",
		"SPEAKER a 1 0 1 <NA> <NA> <NA> <NA> <NA>", strings.Repeat("x", 1<<17),
	} {
		if _, err := timeline.ReadRTTM(strings.NewReader("\n" + line)); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%.50q gave %v", line, err)
		}
	}
}
