package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table/edf"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

const headSeconds, headRate = 40, 128

// driftingHead moves to a new folder, and returns EEG whose electrodes have offsets and drift.
func driftingHead(t *testing.T) *icadata.Head {
	t.Helper()
	t.Chdir(t.TempDir())
	h := icadata.NewHead(headSeconds, headRate, 1)
	h.X.Apply(func(r, c int, v float64) float64 {
		return v + 50*float64(c) + 150*math.Sin(float64(r)/float64(300+70*c))
	}, h.X)
	return h
}

// saveEDF writes x under the given labels, and then an EOG, an ECG, a slow channel and two of triggers.
func saveEDF(t *testing.T, path string, x *mat.Dense, labels []string) {
	t.Helper()
	var signals []icadata.EDFSignal
	add := func(label, unit string, values []float64) {
		signals = append(signals, icadata.EDFSignal{Label: label, Unit: unit, Range: [2]float64{-3200, 3200}, Values: values})
	}
	for c, label := range labels {
		add(label, "uV", mat.Col(nil, c, x))
	}
	eog, codes := mat.Col(nil, 0, x), make([]float64, headSeconds*headRate)
	other := mat.Col(nil, 0, icadata.NewHead(headSeconds, headRate, 2).X)
	for i := range eog {
		eog[i], codes[i] = other[i]/4-eog[i], float64(i/200%2*100)
	}
	add("EOG", "uV", eog)
	add("ECG", "uV", other)
	add("Pz", "uV", other[:headSeconds*4])
	add("Status", "", other)
	add("line 7", "uV", codes)
	sampleBytes := map[bool]int{false: 2, true: 3}[strings.HasSuffix(path, ".bdf")]
	must(t, os.WriteFile(path, icadata.EDF(sampleBytes, 2*headSeconds, 0.5, signals...), 0o666))
}

func edfValues(t *testing.T, path string, signals ...int) *mat.Dense {
	t.Helper()
	content := []byte(textOf(t, path))
	file, err := edf.Open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	must(t, err)
	samples := file.Samples(signals)
	rows, _ := samples.Dims()
	x := mat.NewDense(rows, len(signals), nil)
	must(t, samples.Read(x, 0))
	return x
}

// wantRemoved checks, above 1 Hz and from 5 s on, that what left the first channel is the blinks.
func wantRemoved(t *testing.T, name string, before, after, blinks *mat.Dense, decibels float64) {
	t.Helper()
	x := mat.NewDense(headSeconds*headRate, 2, nil)
	x.Apply(func(r, c int, _ float64) float64 {
		return blinks.At(r, 0) - float64(c)*(before.At(r, 0)-after.At(r, 0))
	}, x)
	training.HighPass(x, 1.0/headRate)
	if gain := 20 * math.Log10(floats.Norm(mat.Col(nil, 0, x)[5*headRate:], 2)/floats.Norm(mat.Col(nil, 1, x)[5*headRate:], 2)); !(gain > decibels) {
		t.Errorf("%s: the blinks fell by %.1f dB", name, gain)
	}
	if shift := (floats.Sum(mat.Col(nil, 0, after)) - floats.Sum(mat.Col(nil, 0, before))) / (headSeconds * headRate); math.Abs(shift) > 10 {
		t.Errorf("%s: the mean moved by %.1f", name, shift)
	}
}

func TestICARemovesBlinksFromARecordingAndCarriesTheRest(t *testing.T) {
	h := driftingHead(t)
	blinks := h.Blink(0.3, 4)
	for r := range 3 {
		h.X.Set(300+r, 1, 3000)
	}
	var numbered []string
	for c := range icadata.Sites {
		numbered = append(numbered, fmt.Sprintf("A%d", c+1))
	}
	for path, labels := range map[string][]string{"named.edf": icadata.Sites, "numbered.bdf": numbered} {
		saveEDF(t, path, h.X, labels)
		out := demix(t, "ica", path, "-o", "clean", "--remove", "blinks", "--force").succeeds(t)
		if strings.Count(out.stdout, "  removed") != 1 || !strings.Contains(out.stdout, "a pop on") || out.stderr != "" {
			t.Errorf("%s: printed %q and %q", path, out.stdout, out.stderr)
		}
		cleaned := "clean/cleaned" + path[len(path)-4:]
		wantRemoved(t, path, h.X, edfValues(t, cleaned, 0), blinks, 17)

		// Each record starts with the EEG, and nothing else may change.
		before, after := textOf(t, path), textOf(t, cleaned)
		header := 256 * (len(labels) + 7)
		record, eeg := (len(before)-header)/(2*headSeconds), len(labels)*headRate/2*map[bool]int{true: 2, false: 3}[path == "named.edf"]
		for i := range len(before) {
			if len(after) != len(before) || before[i] != after[i] && (i < header || (i-header)%record >= eeg) {
				t.Fatalf("%s: byte %d changed, or the length did", path, i)
			}
		}
		if files, _ := os.ReadDir("clean"); len(files) != 3 {
			t.Errorf("%s: the folder holds %v", path, files)
		}
	}
}

func TestICARemovesNothingWhereNobodyBlinks(t *testing.T) {
	saveEDF(t, "calm.edf", driftingHead(t).X, icadata.Sites)
	out := demix(t, "ica", "calm.edf", "-o", "clean", "--remove", "blinks").succeeds(t)
	if !strings.Contains(out.stdout, "Found no blinks, so nothing is removed") || textOf(t, "clean/cleaned.edf") != textOf(t, "calm.edf") {
		t.Errorf("the file changed, or it printed %q", out.stdout)
	}
	demix(t, "ica", "calm.edf", "-o", "clean", "--channels", "Fp1,15").fails(t, exitFailure, "of one rate")
	demix(t, "ica", "calm.edf", "-o", "clean", "--rate", "100").fails(t, exitFailure, "has 128 samples per second")
}

func TestICAComponentsOfARecordingGiveItBack(t *testing.T) {
	h := driftingHead(t)
	saveEDF(t, "in.bdf", h.X, icadata.Sites)
	demix(t, "ica", "in.bdf", "-o", "out", "--channels", "Fp1-F4").succeeds(t)
	var rebuilt mat.Dense
	rebuilt.Mul(edfValues(t, "out/components.bdf", 0, 1, 2, 3), csvNumbers(t, "out/mixing.csv").T())
	if offsets := floats.SubTo(make([]float64, headSeconds*headRate), mat.Col(nil, 2, h.X), mat.Col(nil, 2, &rebuilt)); slices.Max(offsets)-slices.Min(offsets) > 0.01 {
		t.Errorf("the difference runs from %v to %v", slices.Min(offsets), slices.Max(offsets))
	}
}

func TestICACleansAnAverageReferencedTableOfTwoDecimals(t *testing.T) {
	h := driftingHead(t)
	blinks := h.Blink(0.3, 4)
	var text strings.Builder
	text.WriteString("Time (ms)," + strings.Join(icadata.Sites, ","))
	for r := range headSeconds * headRate {
		for _, row := range [][]float64{h.X.RawRowView(r), blinks.RawRowView(r)} {
			floats.AddConst(-floats.Sum(row)/float64(len(row)), row)
		}
		fmt.Fprintf(&text, "\n%.3f", 1000*float64(r)/headRate)
		for _, v := range h.X.RawRowView(r) {
			fmt.Fprintf(&text, ",%.2f", v)
		}
	}
	must(t, os.WriteFile("eeg.csv", []byte(text.String()), 0o666))
	out := demix(t, "ica", "eeg.csv", "-o", "clean", "--remove", "blinks").succeeds(t)
	if !strings.Contains(out.stderr, "12 channels have rank 11") || !strings.Contains(out.stdout, "at 128 samples per second") {
		t.Errorf("printed %q and %q", out.stdout, out.stderr)
	}
	wantRemoved(t, "eeg.csv", h.X, csvNumbers(t, "clean/cleaned.csv"), blinks, 17)
}
