package main

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

type icaSummary struct {
	Duration   float64
	Removed    []int
	Components []struct {
		Component int
		TakenFor  string `json:"taken_for"`
		Strongest string `json:"strongest_at"`
		Removed   bool
	}
	Heart *struct {
		ECG        string
		PerMinute  float64 `json:"per_minute"`
		Subtracted bool    `json:"mean_beat_subtracted"`
	}
}

func (s icaSummary) takenFor(kind string) (components []int) {
	for _, c := range s.Components {
		if c.TakenFor == kind {
			components = append(components, c.Component)
		}
	}
	return components
}

// cleanHead runs ica on the first channels of a head as BDF, and returns them cleaned. The ECG may be nil, or have another rate.
func cleanHead(t *testing.T, h *icadata.Head, labels []string, ecg []float64, flags ...string) (cleaned *mat.Dense, s icaSummary) {
	t.Helper()
	t.Chdir(t.TempDir())
	var signals []icadata.EDFSignal
	var indexes []int
	for c, label := range labels {
		signals, indexes = append(signals, icadata.EDFSignal{Label: label, Unit: "uV", Range: [2]float64{-8000, 8000}, Values: mat.Col(nil, c, h.X)}), append(indexes, c)
	}
	if ecg != nil {
		signals = append(signals, icadata.EDFSignal{Label: "EKG", Unit: "uV", Range: [2]float64{-8000, 8000}, Values: ecg})
	}
	must(t, os.WriteFile("in.bdf", icadata.EDF(3, h.X.RawMatrix().Rows/int(h.Rate), 1, signals...), 0o666))
	out := demix(t, append([]string{"ica", "in.bdf", "-o", "out", "--summary", "-"}, flags...)...).succeeds(t)
	must(t, json.Unmarshal([]byte(out.stdout), &s))
	return edfValues(t, "out/cleaned.bdf", indexes...), s
}

// fallOf returns how far an artifact lies above all that cleaning left of it or did to the EEG, above 1 Hz and in dB.
func fallOf(h *icadata.Head, artifact, cleaned *mat.Dense) float64 {
	rows, channels := cleaned.Dims()
	before, after := mat.DenseCopyOf(artifact.Slice(0, rows, 0, channels)), mat.NewDense(rows, channels, nil)
	after.Sub(cleaned, h.X.Slice(0, rows, 0, channels))
	after.Add(after, before)
	training.HighPass(before, 1/h.Rate)
	training.HighPass(after, 1/h.Rate)
	return 20 * math.Log10(before.Norm(2)/after.Norm(2))
}

func TestICARemovesThePulse(t *testing.T) {
	for name, c := range map[string]struct {
		rate, perMinute, variability float64
		labels                       []string
		ecgStep                      int // 0 for none.
	}{
		"by an ECG":                 {128, 70, 0.05, icadata.Sites, 1},
		"by its rhythm":             {128, 110, 0.04, icadata.Sites, 0},
		"uneven, by a slower ECG":   {200, 85, 0.25, icadata.Sites[:5], 2},
		"slow, from an EOG as well": {200, 48, 0.05, []string{"EOG", "Fp2", "F3", "F4", "T7"}, 0},
	} {
		h := icadata.NewHead(90, c.rate, 3)
		pulse, all := h.Beat(c.perMinute, c.variability, 90)
		var ecg []float64
		for i := 0; i < len(all) && c.ecgStep > 0; i += c.ecgStep {
			ecg = append(ecg, all[i])
		}
		cleaned, s := cleanHead(t, h, c.labels, ecg, "--remove", "heart")
		if s.Heart == nil || math.Abs(s.Heart.PerMinute/c.perMinute-1) > 0.08 || (s.Heart.ECG == "EKG") != (ecg != nil) {
			t.Errorf("%s: found %+v", name, s.Heart)
		}
		if fall := fallOf(h, pulse, cleaned); fall < 8 {
			t.Errorf("%s: the pulse fell by %.1f dB", name, fall)
		}
	}
}

func TestICARemovesNothingWhereTheEEGHasNoPulse(t *testing.T) {
	_, ecg := icadata.NewHead(60, headRate, 2).Beat(70, 0.05, 90)
	for _, ecg := range [][]float64{nil, ecg} {
		h := icadata.NewHead(60, headRate, 1)
		h.Bursts(55, 1, 2) // Blinks to a metronome have the rhythm, but not the shape.
		h.Clench()
		if _, s := cleanHead(t, h, icadata.Sites, ecg, "--remove", "heart"); len(s.Removed) > 0 || textOf(t, "out/cleaned.bdf") != textOf(t, "in.bdf") {
			t.Errorf("the file changed: %+v", s)
		}
	}
}

func TestICARemovesBlinksUnderHumAndLeavesTheHumWhereItWas(t *testing.T) {
	for _, hertz := range []float64{50, 60} {
		h := icadata.NewHead(headSeconds, 200, 1)
		blinks := h.Blink(0.3, 4)
		h.Hum(hertz, 3000)
		cleaned, _ := cleanHead(t, h, icadata.Sites[:5], nil, "--remove", "blinks")
		if fall := fallOf(h, blinks, cleaned); fall < 12 {
			t.Errorf("%v Hz: the blinks fell by %.1f dB", hertz, fall)
		}
	}
}

func TestICASaysWhatComponentsAreTakenForAndRemovesAnyMixOfThem(t *testing.T) {
	h := icadata.NewHead(60, 200, 1)
	h.Blink(0.3, 4)
	h.Glance()
	h.Clench()
	_, ecg := h.Beat(70, 0.05, 200)
	hum := h.Hum(50, 200)
	_, first := cleanHead(t, h, icadata.Sites, ecg, "--remove", "blinks")
	for kind, want := range map[string]int{"blinks": 1, "sideways eye movements": 1, "muscle": 1, "mains": 2} {
		if got := len(first.takenFor(kind)); got < want || got > 2 {
			t.Fatalf("not %d taken for %s: %+v", want, kind, first)
		}
	}
	if !slices.Equal(first.Removed, first.takenFor("blinks")) || first.Heart.Subtracted || first.Duration != 60 ||
		first.Components[first.takenFor("muscle")[0]-1].Strongest != "T7" {
		t.Errorf("the summary is %+v", first)
	}

	list := func(components []int) string {
		text, _ := json.Marshal(components)
		return strings.Trim(string(text), "[]")
	}
	cleaned, second := cleanHead(t, h, icadata.Sites, ecg, "--remove", "blinks,heart,"+list(first.takenFor("mains")), "--keep", list(first.Removed))
	for i, c := range second.Components {
		if c.TakenFor != first.Components[i].TakenFor || c.TakenFor != "heart" && c.Removed != (c.TakenFor == "mains") || !second.Heart.Subtracted {
			t.Errorf("component %d is %+v, and was %+v", i+1, c, first.Components[i])
		}
	}
	if fall := fallOf(h, hum, cleaned); fall < 12 { // The pulse that went counts against it.
		t.Errorf("the hum fell by %.1f dB", fall)
	}
}

func TestICASummaryIsAResultLikeTheOthers(t *testing.T) {
	t.Chdir(t.TempDir())
	path := sensorCSV(t, "n,a,b", icadata.Uniform().Channels)
	demix(t, "ica", path, "-o", "out", "--remove", "2", "--summary", "s.json").succeeds(t)
	if text := textOf(t, "s.json"); !strings.Contains(text, `"rate": null`) || !strings.Contains(text, `"taken_for": null`) || !strings.Contains(text, `"notes": []`) {
		t.Errorf("wrote %s", text)
	}
	demix(t, "ica", path, "-o", "other", "--summary", "s.json").fails(t, exitFailure, "--force")
	demix(t, "ica", path, "-o", "other", "--summary", path, "--force").fails(t, exitFailure, "is an input")
	demix(t, "ica", path, "-o", "other", "--summary", "other/mixing.csv").fails(t, exitFailure, "mixing.csv")
	demix(t, "ica", path, "-o", "other", "--keep", "1").fails(t, exitUsage, "--remove")
	demix(t, "ica", path, "-o", "other", "--remove", "1", "--keep", "1").fails(t, exitUsage, "both name")
	demix(t, "ica", path, "-o", "other", "--remove", "artifact", "--keep", "3").fails(t, exitFailure, "--keep names component 3")
	demix(t, "ica", path, "-o", "other", "--remove", "heart", "--rate", "40").fails(t, exitFailure, "heartbeats need")
}
