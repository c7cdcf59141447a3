package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestDemoSeparates(t *testing.T) {
	t.Chdir(t.TempDir())
	_, mean, _ := strings.Cut(demix(t, "demo").succeeds(t).stdout, "Mean")
	var before, after float64
	if _, err := fmt.Sscanf(mean, "%f dB %f dB", &before, &after); err != nil {
		t.Fatal(err)
	}
	if before > 3 || after < 12 {
		t.Errorf("SDR went from %g to %g dB, want from under 3 to over 12", before, after)
	}
	if saved := decodeJSON[scoreReport](t, "score", "demo", "demo", "--from", "8s").Mean.SDR; math.Abs(saved-after) > 0.1 {
		t.Errorf("the demo printed %g dB, and its files score %.2f", after, saved)
	}
}
