package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/fixture/icadata"
)

func TestICACleansTheWholeRecordsOfAFileThatWasCutShort(t *testing.T) {
	h := driftingHead(t)
	h.Blink(0.3, 4)
	saveEDF(t, "whole.bdf", h.X, icadata.Sites)
	whole := textOf(t, "whole.bdf")
	must(t, os.WriteFile("cut.bdf", []byte("20160817"+whole[8:len(whole)-10]), 0o666))
	for range 2 { // Its own output must be of a kind that it may replace.
		out := demix(t, "ica", "cut.bdf", "-o", "clean", "--remove", "blinks", "--force").succeeds(t)
		if !strings.Contains(out.stderr, "read the 39.500 s that remain of 40.000 s") || strings.Count(out.stdout, "  removed") != 1 {
			t.Errorf("printed %q and %q", out.stdout, out.stderr)
		}
	}
	if out := demix(t, "ica", "clean/cleaned.bdf", "-o", "again", "--remove", "blinks").succeeds(t); strings.Contains(out.stderr, "header") ||
		strings.Contains(out.stderr, "truncated") || !strings.Contains(out.stdout, "Found no blinks") {
		t.Errorf("the cleaned file gave %q and %q", out.stdout, out.stderr)
	}
}

func TestICAReadsAHeadbandsTableWithItsEventsAndItsRate(t *testing.T) {
	h := driftingHead(t)
	blinks := h.Blink(0.3, 4)
	var text strings.Builder
	for r := range headSeconds * headRate {
		if r%1000 == 0 {
			fmt.Fprintf(&text, "10:00:%06.3f,,,,,,/muse/elements/blink\n", float64(r)/headRate)
		}
		v := h.X.RawRowView(r)
		fmt.Fprintf(&text, "10:00:%06.3f,%.3f,%.3f,%.3f,%.3f,%.3f\n", float64(r)/headRate, v[0], v[1], v[4], v[8], v[9])
	}
	for above, rows := range map[string]string{"": text.String(), "%Sample Rate = 128 Hz\n": strings.ReplaceAll(text.String(), "10:00:", "10h00m")} {
		must(t, os.WriteFile("band.csv", []byte(above+"TimeStamp,RAW_AF7,RAW_AF8,RAW_TP9,RAW_TP10,Alpha_TP9,Elements\n"+rows), 0o666))
		out := demix(t, "ica", "band.csv", "-o", "clean", "--remove", "blinks", "--force").succeeds(t)
		var first []float64
		for i, cells := range csvCells(t, "clean/cleaned.csv")[1:] {
			var v float64
			if _, err := fmt.Sscan(cells[1], &v); err == nil {
				first = append(first, v)
			} else if i%1001 != 0 || cells[6] != "/muse/elements/blink" {
				t.Fatalf("row %d is %q", i, cells)
			}
		}
		if !strings.Contains(out.stdout, "5120 samples of 4 channels") || !strings.Contains(out.stderr, "6 rows") {
			t.Fatalf("printed %q and %q", out.stdout, out.stderr)
		}
		wantRemoved(t, above, h.X, mat.NewDense(len(first), 1, first), blinks, 14)
	}
}

func TestICANamesFormatsThatItDoesNotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, c := range map[string]struct{ content, want string }{
		"a_raw.fif":    {"\x00\x00\x00d\x00\x00\x00\x1f", "FIF file"},
		"a_raw.fif.gz": {"\x1f\x8b\x08\x00", "FIF file"},
		"a.SET":        {"MATLAB 5.0 MAT-file\x00\x01IM", "EEGLAB data set"},
		"a.vhdr":       {"Brain Vision Data Exchange Header File Version 1.0\nCh1=1,-90,-72\nCh2=1,90,72\nCh3=1,-60,-51\n", "BrainVision"},
		"a.xdf":        {"XDF:\x01\x00", "export EEG as EDF"},
	} {
		must(t, os.WriteFile(name, []byte(c.content), 0o666))
		out := demix(t, "ica", name, "-o", "out")
		out.fails(t, exitFailure, c.want)
		if !strings.Contains(out.stderr, "as EDF") || strings.Contains(out.stderr, "ffmpeg") || strings.Contains(out.stderr, "--raw") {
			t.Errorf("%s: %s", name, out.stderr)
		}
	}
}
