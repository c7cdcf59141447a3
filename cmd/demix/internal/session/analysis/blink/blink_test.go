package blink

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/table/montage"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

func bumpOf(height float64) func(float64) float64 {
	return func(p float64) float64 { return height * math.Pow(math.Sin(math.Pi*p), 2) }
}

func TestOnlyBlinksAreFound(t *testing.T) {
	heartbeat := func(h *icadata.Head) { h.Repeat(-1, -0.2, 0.06, 0.9, bumpOf(200)) }
	vertexWaves := func(h *icadata.Head) { h.Repeat(0, 0, 0.2, 5, bumpOf(-120)) }
	for name, c := range map[string]struct {
		rate      float64
		add       func(*icadata.Head)
		want      int
		needNames bool
	}{
		"quick blinks":     {128, func(h *icadata.Head) { h.Blink(0.18, 6) }, 1, false},
		"slow blinks":      {250, func(h *icadata.Head) { h.Blink(0.7, 4) }, 1, false},
		"constant blinks":  {100, func(h *icadata.Head) { h.Blink(0.25, 1.2) }, 1, false},
		"one blink":        {128, func(h *icadata.Head) { h.Blink(0.3, 200) }, 1, true},
		"among others":     {128, func(h *icadata.Head) { h.Blink(0.3, 4); heartbeat(h); vertexWaves(h) }, 1, false},
		"bursts":           {128, func(h *icadata.Head) { h.Bursts(6, 0.3, 5, 16, 38) }, 1, false},
		"a flutter":        {200, func(h *icadata.Head) { h.Bursts(20, 0.21, 8, 30) }, 1, false},
		"under hum":        {200, func(h *icadata.Head) { h.Blink(0.3, 4); h.Hum(50, 2000) }, 1, false},
		"a loose cap":      {128, func(h *icadata.Head) { h.Blink(0.3, 4); h.Loosen(12, 20, 5, 900, false) }, 1, false},
		"only a loose cap": {128, func(h *icadata.Head) { h.Loosen(12, 20, 5, 900, false) }, 0, false},
		"glances":          {128, (*icadata.Head).Glance, 0, false},
		"a slow frontal rhythm": {128, func(h *icadata.Head) {
			h.Repeat(0, 1, 2, 12, func(p float64) float64 { return 250 * math.Sin(12*math.Pi*p) })
		}, 0, false},
		"plain EEG":    {128, func(*icadata.Head) {}, 0, false},
		"a heartbeat":  {250, heartbeat, 0, false},
		"vertex waves": {128, vertexWaves, 0, true},
		"frontal bursts": {128, func(h *icadata.Head) {
			h.Repeat(0, 1, 1, 6, func(p float64) float64 { return bumpOf(200)(p) * math.Sin(30*p) })
		}, 0, false},
		"a loose electrode": {128, func(h *icadata.Head) {
			for r := range h.X.RawMatrix().Rows {
				h.X.Set(r, 0, h.X.At(r, 0)+bumpOf(400)(min(1, float64(r%500)/40)))
			}
		}, 0, false},
	} {
		h := icadata.NewHead(45, c.rate, uint64(len(name)))
		c.add(h)
		set, err := training.New(t.Context(), table.InMemory{Dense: h.X}, training.Options{Rate: c.rate, HighPass: 1, EEG: true}, func(float64) {})
		if err != nil {
			t.Fatal(err)
		}
		model, err := ica.Fit(t.Context(), set.X, ica.Config{Method: ica.Infomax})
		if err != nil {
			t.Fatal(err)
		}
		montages := [][]montage.Electrode{montage.Identify(icadata.Sites)}
		if !c.needNames {
			montages = append(montages, make([]montage.Electrode, len(icadata.Sites)))
		}
		for _, electrodes := range montages {
			verdicts := Judge(model, Recording{set, icadata.Sites, electrodes})
			found := slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return !v.Blinks })
			k := slices.IndexFunc(verdicts, func(v Verdict) bool { return v.Blinks })
			if len(found) != c.want || k >= 0 && largestAt(mat.Col(nil, k, model.Mixing), nil) > 1 {
				t.Errorf("%s, first site %q: %v", name, electrodes[0].Site, verdicts)
			}
		}
	}
}
