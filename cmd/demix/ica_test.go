package main

import (
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

// sensorCSV saves x after a column of times, and returns the path.
func sensorCSV(t *testing.T, header string, x *mat.Dense) string {
	t.Helper()
	var text strings.Builder
	text.WriteString(header)
	for r := range x.RawMatrix().Rows {
		fmt.Fprintf(&text, "\n%.3f", float64(r)/500)
		for _, v := range x.RawRowView(r) {
			fmt.Fprintf(&text, ",%v", v)
		}
	}
	path := filepath.Join(t.TempDir(), "sensors.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustReadSensors(t *testing.T, dir, name string) sensors {
	t.Helper()
	s, err := readSensors(filepath.Join(dir, name), t.Output())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestICARemovesBlinksFromCSV(t *testing.T) {
	m, dir := icadata.EEG(), t.TempDir()
	out := demix(t, "ica", sensorCSV(t, "time,=Fp1,Fp2,Cz,Oz", m.Channels), "-o", dir, "--remove", "artifact").succeeds(t)
	if !strings.Contains(out.stdout, " 5.46 ") || !strings.Contains(out.stdout, "90.9%  removed") || out.stderr != "" {
		t.Errorf("printed %q and %q", out.stdout, out.stderr)
	}
	cleaned := mustReadSensors(t, dir, "cleaned.csv")
	if c := cleaned.columns; c[0].Text[1] != "0.002" || c[1].Name != "'=Fp1" {
		t.Errorf("the second time is %q and the first channel %q", c[0].Text[1], c[1].Name)
	}
	for _, channel := range cleaned.channels() {
		if r := stat.Correlation(channel.Values, mat.Col(nil, 2, m.Sources), nil); math.Abs(r) > 0.05 {
			t.Errorf("%s still correlates with the blinks at %.2f", channel.Name, r)
		}
	}
	components := mustReadSensors(t, dir, "components.csv").matrix
	var rebuilt mat.Dense
	rebuilt.Mul(components, mustReadSensors(t, dir, "mixing.csv").matrix.T())
	rebuilt.Sub(m.Channels, &rebuilt)
	if stat.StdDev(mat.Col(nil, 3, &rebuilt), nil) > 1e-9 { // Only the mean may be left.
		t.Error("the components and the mixing matrix do not give the channels back")
	}
}

func TestICAMethodsAndPictures(t *testing.T) {
	m := icadata.Uniform()
	path := sensorCSV(t, "t,a,b", m.Channels)
	for method, want := range map[string]float64{"fastica": 1, "pca": 0.77} {
		dir := t.TempDir()
		demix(t, "ica", path, "-o", dir, "--method", method, "--remove", "2").succeeds(t)
		if got := ica.MatchedCorrelation(mustReadSensors(t, dir, "components.csv").matrix, m.Sources); math.Abs(got-want) > 0.03 {
			t.Errorf("%s: correlation %.3f, want %.2f", method, got, want)
		}
		for _, name := range []string{"channels", "components", "cleaned", "scatter"} {
			picture, err := os.ReadFile(filepath.Join(dir, name+".png"))
			if _, bad := png.Decode(strings.NewReader(string(picture))); err != nil || bad != nil {
				t.Errorf("%s: %v, %v", name, err, bad)
			}
		}
	}
	// White sources have the same autocorrelation.
	if out := demix(t, "ica", path, "-o", t.TempDir(), "--method", "sobi").succeeds(t); !strings.Contains(out.stderr, "SOBI cannot") {
		t.Errorf("no warning in %q", out.stderr)
	}
}

func TestICAWritesAudioAtTheSourcesLevel(t *testing.T) {
	m, dir := icadata.Uniform(), t.TempDir()
	block := audio.NewBlock(2, 3000)
	for c := range block {
		for i := range block[c] {
			block[c][i] = float32(m.Channels.At(i, c) / 10)
		}
	}
	path := filepath.Join(dir, "mix.wav")
	if err := wavfile.WriteFile(path, block, audio.Format{Rate: 8000, Channels: 2, Encoding: audio.Int16}, false); err != nil {
		t.Fatal(err)
	}
	demix(t, "ica", path, "-o", dir, "--remove", "2").succeeds(t)
	first, err := readAudioSensors(filepath.Join(dir, "component-1.wav"), t.Output())
	if err != nil {
		t.Fatal(err)
	}
	want := mat.Col(nil, 0, m.Sources)
	floats.Scale(0.2, want)
	for name, got := range map[string][]float64{
		"component": first.columns[0].Values, "cleaned": mustReadSensors(t, dir, "cleaned.wav").columns[0].Values,
	} {
		if snr := 20 * math.Log10(floats.Norm(want, 2)/floats.Distance(got, want, 2)); snr < 25 {
			t.Errorf("%s: SNR %.1f dB", name, snr)
		}
	}
}

func TestICAProtectsFiles(t *testing.T) {
	path, dir := sensorCSV(t, "t,a,b", icadata.Uniform().Channels), t.TempDir()
	cleaned := filepath.Join(dir, "cleaned.csv")
	demix(t, "ica", path, "-o", dir, "--remove", "1").succeeds(t)
	demix(t, "ica", path, "-o", dir).fails(t, exitFailure, "--force")
	demix(t, "ica", cleaned, "-o", dir, "--remove", "1", "--force").fails(t, exitFailure, "is an input")
	mustReadSensors(t, dir, "components.csv")
	demix(t, "ica", path, "-o", dir, "--force").succeeds(t)
	if _, err := os.Stat(cleaned); err == nil {
		t.Error("the cleaned channels of the earlier run are still there")
	}
}

func TestICARefusesBadRequestsAndWritesNothing(t *testing.T) {
	x := icadata.Uniform().Channels
	path, dir := sensorCSV(t, "t,a,b", x), filepath.Join(t.TempDir(), "out")
	demix(t, "ica", path, "-o", dir, "--method", "jade").fails(t, exitUsage, "fastica, sobi or pca")
	demix(t, "ica", path, "-o", dir, "--remove", "0").fails(t, exitUsage, "numbers from 1")
	demix(t, "ica", path, "-o", dir, "--remove", "1,3").fails(t, exitFailure, "component 3")
	demix(t, "ica", path, "-o", dir, "--components", "3").fails(t, exitFailure, "than channels (2)")
	demix(t, "ica", sensorCSV(t, "t,a", x.Slice(0, 9, 0, 1).(*mat.Dense)), "-o", dir).fails(t, exitFailure, "at least 2")
	x.Set(3, 1, math.NaN())
	demix(t, "ica", sensorCSV(t, "t,a,b", x), "-o", dir).fails(t, exitFailure, "row 5, column 3")
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refused run made its folder")
	}
}
