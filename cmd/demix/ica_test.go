package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strconv"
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

// csvCells returns the rows of a file that demix wrote.
func csvCells(t *testing.T, path ...string) [][]string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	must(t, err)
	return rows
}

// csvNumbers returns what lies below the header and after the first column.
func csvNumbers(t *testing.T, path ...string) *mat.Dense {
	t.Helper()
	rows := csvCells(t, path...)[1:]
	x := mat.NewDense(len(rows), len(rows[0])-1, nil)
	x.Apply(func(r, c int, _ float64) float64 {
		v, err := strconv.ParseFloat(rows[r][c+1], 64)
		must(t, err)
		return v
	}, x)
	return x
}

func wantNoBlinks(t *testing.T, channel []float64) {
	t.Helper()
	if r := stat.Correlation(channel, mat.Col(nil, 2, icadata.EEG().Sources), nil); !(math.Abs(r) < 0.05) {
		t.Errorf("a channel still correlates with the blinks at %.2f", r)
	}
}

func TestICARemovesBlinksFromCSV(t *testing.T) {
	m, dir := icadata.EEG(), t.TempDir()
	out := demix(t, "ica", sensorCSV(t, "time,=Fp1,Fp2,Cz,Oz", m.Channels), "-o", dir, "--remove", "artifact").succeeds(t)
	if !strings.Contains(out.stdout, " 5.46 ") || !strings.Contains(out.stdout, "90.9%  removed") || out.stderr != "" {
		t.Errorf("printed %q and %q", out.stdout, out.stderr)
	}
	if rows := csvCells(t, dir, "cleaned.csv"); rows[2][0] != "0.002" || rows[0][1] != "'=Fp1" {
		t.Errorf("the second time is %q and the first channel %q", rows[2][0], rows[0][1])
	}
	for c := range 4 {
		wantNoBlinks(t, mat.Col(nil, c, csvNumbers(t, dir, "cleaned.csv")))
	}
	components := csvNumbers(t, dir, "components.csv")
	var rebuilt mat.Dense
	rebuilt.Mul(components, csvNumbers(t, dir, "mixing.csv").T())
	rebuilt.Sub(m.Channels, &rebuilt)
	if stat.StdDev(mat.Col(nil, 3, &rebuilt), nil) > 1e-9 { // Only the mean may be left.
		t.Error("the components and the mixing matrix do not give the channels back")
	}
}

func TestICACarriesMarkersAndClocksWhereverTheyStand(t *testing.T) {
	x, dir := icadata.EEG().Channels, t.TempDir()
	text := "Fp1,millis,Fp2,Marker,Cz,P3,x,Oz,y\n"
	for r := range x.RawMatrix().Rows {
		v := x.RawRowView(r)
		text += fmt.Sprintf("%.5f,%d,%.5f,%d,%.5f,nan,%d,%.5f,%d.0\n", v[0], 7000+2*r+r*r%3/2, v[1], r%700/699, v[2], r%256, v[3], r/400%3)
	}
	path := filepath.Join(t.TempDir(), "log.csv")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	for _, flags := range [][]string{{"--force"}, {"--force", "--channels", "fp1,3,Cz,8"}} {
		out := demix(t, append([]string{"ica", path, "-o", dir, "--remove", "artifact"}, flags...)...).succeeds(t)
		if len(flags) == 1 && !strings.Contains(out.stdout, `"P3" is carried through and not separated: it has no values`) {
			t.Errorf("printed %q", out.stdout)
		}
		before, after := csvCells(t, path), csvCells(t, dir, "cleaned.csv")
		for r := range before {
			for _, c := range []int{1, 3, 5, 6, 8} {
				if after[r][c] != before[r][c] {
					t.Fatalf("row %d, column %d was %q and is %q", r+1, c+1, before[r][c], after[r][c])
				}
			}
		}
		wantNoBlinks(t, mat.Col(nil, 1, csvNumbers(t, dir, "cleaned.csv")))
	}
}

func TestThreeBadSamplesAreNotTheArtifact(t *testing.T) {
	for _, size := range []float64{4, 40, 4e4} {
		x, dir := icadata.EEG().Channels, t.TempDir()
		for r := range 3 {
			x.Set(800+r, 3, x.At(800+r, 3)+size)
		}
		demix(t, "ica", sensorCSV(t, "t,a,b,c,d", x), "-o", dir, "--remove", "artifact").succeeds(t)
		channel := mat.Col(nil, 0, csvNumbers(t, dir, "cleaned.csv"))
		clear(channel[800:803])
		wantNoBlinks(t, channel)
	}
}

func TestICAMethodsAndPictures(t *testing.T) {
	m := icadata.Uniform()
	path := sensorCSV(t, "t,a,b", m.Channels)
	for method, want := range map[string]float64{"fastica": 1, "infomax": 1, "pca": 0.77} {
		dir := t.TempDir()
		demix(t, "ica", path, "-o", dir, "--method", method, "--remove", "2").succeeds(t)
		if got := ica.MatchedCorrelation(csvNumbers(t, dir, "components.csv"), m.Sources); math.Abs(got-want) > 0.03 {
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
	samplesOf := func(name string) (values []float64) {
		for _, v := range mustReadClips(t, filepath.Join(dir, name))[0].samples[0] {
			values = append(values, float64(v))
		}
		return values
	}
	want := mat.Col(nil, 0, m.Sources)
	floats.Scale(0.2, want)
	for name, got := range map[string][]float64{
		"component": samplesOf("component-1.wav"), "cleaned": samplesOf("cleaned.wav"),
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
	csvNumbers(t, dir, "components.csv")
	demix(t, "ica", path, "-o", dir, "--force").succeeds(t)
	if _, err := os.Stat(cleaned); err == nil {
		t.Error("the cleaned channels of the earlier run are still there")
	}
}

func TestICARefusesBadRequestsAndWritesNothing(t *testing.T) {
	x := icadata.Uniform().Channels
	path, dir := sensorCSV(t, "t,a,b", x), filepath.Join(t.TempDir(), "out")
	demix(t, "ica", path, "-o", dir, "--method", "jade").fails(t, exitUsage, "fastica, infomax, sobi or pca")
	for _, flags := range []string{"--header maybe", "--footer -1", "--rate 0", "--highpass NaN", "--highpass -1", "--highpass 50 --rate 100", "--channels="} {
		demix(t, append([]string{"ica", path, "--output", dir}, strings.Fields(flags)...)...).fails(t, exitUsage, strings.Trim(strings.Fields(flags)[0], "="))
	}
	demix(t, "ica", path, "--out", dir, "--channels", "a,c").fails(t, exitFailure, `no channel "c"`)
	demix(t, "ica", path, "--out", dir, "--highpass", "250").fails(t, exitFailure, "under 250")
	demix(t, "ica", sensorCSV(t, "n,a,b", x), "-o", dir, "--remove", "blinks").fails(t, exitFailure, "--rate")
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
