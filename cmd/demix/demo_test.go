package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/bench/scenefile"
)

func TestDemoSeparates(t *testing.T) {
	t.Chdir(t.TempDir())
	table, mean, _ := strings.Cut(demix(t, "demo").succeeds(t).stdout, "Mean")
	figures, page := regexp.MustCompile(`-?[0-9.]+ dB`), textOf(t, "demo/report.html")
	if printed, shown := figures.FindAllString(table, -1), figures.FindAllString(page, -1); len(shown) != 4 || !slices.Equal(printed, shown) {
		t.Errorf("the demo printed %q, and its report shows %q", printed, shown)
	}
	var before, after float64
	if _, err := fmt.Sscanf(mean, "%f dB %f dB", &before, &after); err != nil {
		t.Fatal(err)
	}
	if before > 3 || after < 12 {
		t.Errorf("SDR went from %g to %g dB, want from under 3 to over 12", before, after)
	}
	if saved := decodeJSON[scenefile.Result](t, "score", "demo", "demo", "--from", "8s").Mean.SDR; math.Abs(saved-after) > 0.1 {
		t.Errorf("the demo printed %g dB, and its files score %.2f", after, saved)
	}
}
