package column

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRoles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noise := func(int) float64 { return random.NormFloat64() }
	sum := func(start float64, step func(int) float64) func(int) float64 {
		return func(i int) float64 { start += step(i); return start }
	}
	jitter := func(int) float64 { return float64(3 + random.IntN(3)) }
	for _, c := range []struct {
		name  string
		value func(i int) float64
		want  Role
	}{
		{"Marker", func(i int) float64 { return float64(i / 900) }, Marker},
		{"STI 014", noise, Marker},
		{"eyeState", func(i int) float64 { return float64(i / 300 % 2) }, Marker},
		{"x", func(int) float64 { return float64(random.IntN(5)) }, Marker},
		{"x", func(i int) float64 { return 3.3 * float64(i/50%2) }, Marker},
		{"x", func(i int) float64 { return float64(i % 40 / 39 * random.IntN(255)) }, Marker},
		{"millis", noise, Clock},
		{"Timestamp (UTC)", noise, Clock},
		{"x", sum(5000, jitter), Counter},
		{"x", sum(0, func(int) float64 { return 0.004 + 0.001*random.Float64() }), Counter},
		{"x", sum(1.7e9, func(i int) float64 { return 0.0401 * float64(i%10/9) }), Counter},
		{"x", func(i int) float64 { return float64(i % 256) }, Counter},
		{"trial_time", func(i int) float64 { return float64(i%100) / 250 }, Counter},
		{"x", func(int) float64 { return 0 }, Constant},
		{"Fp1", noise, Channel},
		{"Target", sum(150, noise), Channel},
		{"reaction time", noise, Channel},
		{"adc", func(int) float64 { return math.Round(512 + 20*random.NormFloat64()) }, Channel},
		{"cpi", sum(100, func(int) float64 { return random.ExpFloat64() }), Channel},
		{"sawtooth", func(i int) float64 { return float64(i%200) / 70 }, Channel},
	} {
		var p Profile
		for i := range 1000 {
			p.Add(c.value(i))
		}
		if got, _ := p.Role(c.name, false); got != c.want {
			t.Errorf("%s, which ends at %v, %q; want %q", c.name, p.last, got, c.want)
		}
	}
}

func TestRateFollowsTheUnitInTheName(t *testing.T) {
	var p Profile
	for i := range 100 {
		p.Add(4 * float64(i))
	}
	for name, want := range map[string]float64{"time": 0.25, "Time (ms)": 250, "millis": 250, "t_µs": 250_000, "sample": 0} {
		if got := p.Rate(name); math.Abs(got-want) > 1e-6 {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
}

func TestChoose(t *testing.T) {
	names, numbers := []string{"t", "Fp1", "Fp1-F7", "F7", "450", "2", "x", "x"}, []int{1, 2, 3, 4, 5, 6, 8, 9}
	for list, want := range map[string]string{
		"fp1, F7": "[1 3]", "Fp1-F7": "[2]", "3-5,1": "[0 2 3 4]", "t-F7": "[0 1 2 3]", "450,9": "[4 7]", "2-2": "[1]",
		"2": "write 6-6 or 2-2", "x": "several columns", "7": `no channel "7"`, "Fp1,": `no channel ""`,
	} {
		if got, err := Choose(list, names, numbers); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%q: got %v, %v; want %s", list, got, err, want)
		}
	}
}
