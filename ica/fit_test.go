package ica_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/fixture/icadata"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

func fit(t testing.TB, x mat.Matrix, config ica.Config) *ica.Model {
	t.Helper()
	model, err := ica.Fit(t.Context(), x, config)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func must(m *mat.Dense, err error) *mat.Dense {
	if err != nil {
		panic(err)
	}
	return m
}

// recovery is how well the model's components of m's channels match m's sources.
func recovery(model *ica.Model, m icadata.Mixture) float64 {
	return ica.MatchedCorrelation(must(model.Transform(m.Channels)), m.Sources)
}

func within(t *testing.T, name string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %.6g, want %v to %v", name, got, low, high)
	}
}

// smooth returns Gaussian noise whose neighbouring samples correlate by r.
func smooth(random *rand.Rand, r float64) func(int) float64 {
	last := random.NormFloat64()
	return func(int) float64 {
		last = r*last + math.Sqrt(1-r*r)*random.NormFloat64()
		return last
	}
}

var threeByThree = []float64{1, 1, 1, 0.5, 2, 1, 1.5, 1, 2}

func TestICASeparatesUniformSourcesWherePCAFails(t *testing.T) {
	m := icadata.Uniform()
	within(t, "PCA", recovery(fit(t, m.Channels, ica.Config{Method: ica.PCA}), m), 0.73, 0.80)
	for seed := range uint64(100) {
		within(t, "ICA", recovery(fit(t, m.Channels, ica.Config{Seed: seed}), m), 0.9995, 1)
	}
}

// The expected figures are scikit-learn 1.9's on the same waves.
func TestWavesMatchScikitLearnFromTheSameStart(t *testing.T) {
	m := icadata.Waves()
	within(t, "PCA", recovery(fit(t, m.Channels, ica.Config{Method: ica.PCA}), m), 0.77075, 0.77085)
	model := fit(t, m.Channels, ica.Config{Tolerance: 1e-4, Start: mat.NewDense(3, 3, []float64{
		0.49671415, -0.1382643, 0.64768854,
		1.52302986, -0.23415337, -0.23413696,
		1.57921282, 0.76743473, -0.46947439,
	})})
	within(t, "ICA", recovery(model, m), 0.91195, 0.91205)
	within(t, "iterations", float64(model.Iterations), 5, 5)
}

func TestRemovingTheSpikiestComponentRemovesBlinks(t *testing.T) {
	m := icadata.EEG()
	model := fit(t, m.Channels, ica.Config{})
	within(t, "kurtosis", ica.Kurtosis(mat.Col(nil, 0, must(model.Transform(m.Channels)))), 5.44, 5.48)
	clean := must(model.Remove(m.Channels, 0, 0))
	for c := range 4 {
		within(t, "blinks left", stat.Correlation(mat.Col(nil, c, clean), mat.Col(nil, 2, m.Sources), nil), -0.05, 0.05)
	}
	if warnings := model.Warnings(); warnings != nil {
		t.Errorf("one Gaussian source gave warnings: %q", warnings)
	}
}

func TestEverySchemeAndContrastSeparates(t *testing.T) {
	m := icadata.Laplace(20_001, 11, 1) // Neither size fills the kernels' last batch.
	vectest.EachKernelSet(t, func(t *testing.T) {
		for _, method := range []ica.Method{ica.Symmetric, ica.Deflation} {
			for _, contrast := range []ica.Contrast{ica.LogCosh, ica.Exp, ica.Cube} {
				model := fit(t, m.Channels, ica.Config{Method: method, Contrast: contrast})
				if index := ica.Amari(model.Unmixing, m.Mixing); index > 0.02 || model.Warnings() != nil {
					t.Errorf("method %d, contrast %d: Amari index %.3f, warnings %q", method, contrast, index, model.Warnings())
				}
			}
		}
	})
}

func TestOrderAndSignIgnoreTheSeed(t *testing.T) {
	x := icadata.Laplace(5000, 4, 2).Channels
	want := fit(t, x, ica.Config{Tolerance: 1e-10})
	for seed := range uint64(10) {
		if got := fit(t, x, ica.Config{Tolerance: 1e-10, Seed: seed + 1}); !mat.EqualApprox(got.Mixing, want.Mixing, 1e-3) {
			t.Errorf("seed %d changed the mixing matrix", seed+1)
		}
	}
	if again := fit(t, x, ica.Config{Tolerance: 1e-10}); !mat.Equal(again.Unmixing, want.Unmixing) {
		t.Error("the same call gave another model")
	}
}

func TestComponentsAreWhiteAndTransformBack(t *testing.T) {
	const samples = 1000
	x := icadata.Laplace(samples, 5, 3).Channels
	x.Apply(func(_, c int, v float64) float64 { return v + float64(10*c) }, x)
	for method := range ica.PCA + 1 {
		model := fit(t, x.T().T(), ica.Config{Method: method})
		s := must(model.Transform(x))
		var cov mat.Dense
		cov.Mul(s.T(), s)
		if !mat.EqualApprox(&cov, mat.NewDiagDense(5, slices.Repeat([]float64{samples}, 5)), 1e-7) {
			t.Errorf("method %d: the components are not white", method)
		}
		if !mat.EqualApprox(must(model.InverseTransform(s)), x, 1e-10) {
			t.Errorf("method %d: the round trip changed the data", method)
		}
	}
}

func TestReductionMatchesGonumsPCA(t *testing.T) {
	x := icadata.Laplace(2000, 6, 4).Channels
	var pc stat.PC
	pc.PrincipalComponents(x, nil)
	variances := pc.VarsTo(nil)
	model := fit(t, x, ica.Config{Method: ica.PCA, Components: 3})
	for k := range 3 {
		within(t, "share", model.Share[k]*mat.Sum(mat.NewVecDense(6, variances))/variances[k], 1-1e-9, 1+1e-9)
	}
	if !mat.Equal(must(model.Remove(x)), x) {
		t.Error("removing nothing lost what the reduction left out")
	}
}

func TestOffsetsAndUnitsDoNotMatter(t *testing.T) {
	for name, change := range map[string]func(c int, v float64) float64{
		"huge offsets": func(c int, v float64) float64 { return v + 1e12*float64(c+1) },
		"wild scales":  func(c int, v float64) float64 { return v * math.Pow(1e9, float64(c-2)) },
		"huge values":  func(_ int, v float64) float64 { return v * 1e200 },
		"tiny values":  func(_ int, v float64) float64 { return v * 1e-200 },
	} {
		m := icadata.Laplace(10_000, 4, 5)
		m.Channels.Apply(func(_, c int, v float64) float64 { return change(c, v) }, m.Channels)
		model := fit(t, m.Channels, ica.Config{})
		within(t, name, recovery(model, m), 0.999, 1)
		within(t, name+": shares", mat.Sum(mat.NewVecDense(4, model.Share)), 0.999, 1.001)
	}
}

func TestRankDeficientDataGivesFewerComponents(t *testing.T) {
	m := icadata.Laplace(10_000, 3, 6)
	x := mat.NewDense(10_000, 6, nil)
	for r := range 10_000 {
		v := m.Channels.RawRowView(r)
		x.SetRow(r, []float64{0.1, v[0], v[1], 1e6 * (v[0] - v[1]), 1e-6 * v[2], v[1]})
	}
	m.Channels = x
	for _, components := range []int{0, 5} {
		model := fit(t, x, ica.Config{Components: components})
		within(t, "recovery", recovery(model, m), 0.999, 1)
		if warnings := model.Warnings(); len(model.Share) != 3 || len(warnings) != 1 || !strings.Contains(warnings[0], "rank 3") {
			t.Errorf("%d components, warnings %q", len(model.Share), warnings)
		}
	}
}

func TestSOBISeparatesGaussianSourcesAndFastICASaysItCannot(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := icadata.Mix(10_000, threeByThree, smooth(random, 0.95), smooth(random, 0.5), smooth(random, -0.3))
		model := fit(t, m.Channels, ica.Config{Method: ica.SOBI})
		within(t, "SOBI", recovery(model, m), 0.99, 1)
		if model.Warnings() != nil {
			t.Errorf("SOBI warned: %q", model.Warnings())
		}
		if got := fit(t, m.Channels, ica.Config{MaxIterations: 50}).Ambiguous; len(got) != 3 {
			t.Errorf("seed %d: FastICA calls only %v Gaussian", seed, got)
		}
	}
}

func TestAmbiguousNamesTheComponents(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		loudTone := func(i int) float64 { return 10 * math.Sin(float64(i)/20) }
		r := 0.9 * float64(seed%2)
		m := icadata.Mix(5000, threeByThree, smooth(random, r), loudTone, smooth(random, r))
		for _, method := range []ica.Method{ica.Symmetric, ica.SOBI} {
			model := fit(t, m.Channels, ica.Config{Method: method, MaxIterations: 50})
			if !slices.Equal(model.Ambiguous, []int{1, 2}) || !strings.Contains(strings.Join(model.Warnings(), ""), "apart") {
				t.Errorf("seed %d, method %d: ambiguous %v, warnings %q", seed, method, model.Ambiguous, model.Warnings())
			}
		}
	}
}

func TestIterationLimitIsReported(t *testing.T) {
	for _, method := range []ica.Method{ica.Symmetric, ica.Deflation, ica.SOBI, ica.Infomax} {
		model := fit(t, icadata.EEG().Channels, ica.Config{Method: method, MaxIterations: 1})
		if model.Converged || model.Iterations != 1 || !strings.Contains(model.Warnings()[0], "did not converge") {
			t.Errorf("method %d: %d iterations, warnings %q", method, model.Iterations, model.Warnings())
		}
	}
}

// expiring is a context that ends after a number of checks.
type expiring struct {
	context.Context
	checks *int
}

func (e expiring) Err() error {
	*e.checks--
	if *e.checks < 0 {
		return context.Canceled
	}
	return nil
}

func TestFitStopsWheneverItsContextEnds(t *testing.T) {
	x := icadata.Laplace(500, 3, 7).Channels
	for _, method := range []ica.Method{ica.Symmetric, ica.Deflation, ica.SOBI, ica.Infomax} {
		for limit := range 10 {
			checks := limit
			_, err := ica.Fit(expiring{t.Context(), &checks}, x, ica.Config{Method: method, Tolerance: 1e-300})
			if !errors.Is(err, context.Canceled) || checks < -10 {
				t.Errorf("method %d: %v, after %d more checks", method, err, -checks)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	x := icadata.Laplace(100, 3, 8).Channels
	with := func(v float64) *mat.Dense {
		y := mat.DenseCopyOf(x)
		y.Set(7, 2, v)
		return y
	}
	fitting := func(x mat.Matrix, config ica.Config) error {
		_, err := ica.Fit(t.Context(), x, config)
		return err
	}
	failure := func(_ *mat.Dense, err error) error { return err }
	model := fit(t, x, ica.Config{Components: 2})
	for words, err := range map[string]error{
		"sample 7 of channel 2, counting from 0, is NaN": fitting(with(math.NaN()), ica.Config{}),
		"is -Inf":                           failure(model.Transform(with(math.Inf(-1)))),
		"too few samples: 3 for 100":        fitting(x.T(), ica.Config{}),
		"components (4) than channels (3)":  fitting(x, ica.Config{Components: 4}),
		"limit of 2048":                     fitting(mat.NewDense(3, 5000, nil), ica.Config{Components: 2}),
		"no channels":                       fitting(new(mat.Dense), ica.Config{}),
		"constant":                          fitting(mat.NewDense(9, 2, nil), ica.Config{}),
		"unknown method":                    fitting(x, ica.Config{Method: 9}),
		"unknown contrast":                  fitting(x, ica.Config{Contrast: 9}),
		"must be positive":                  fitting(x, ica.Config{Tolerance: -1}),
		"lag of 100":                        fitting(x, ica.Config{Method: ica.SOBI, Lags: []int{100}}),
		"1 resolutions for 3":               fitting(x, ica.Config{Resolution: []float64{1}}),
		"is 2×2, but there are 3":           fitting(x, ica.Config{Start: mat.NewDense(2, 2, nil)}),
		"independent rows":                  fitting(x, ica.Config{Start: mat.NewDense(3, 3, nil)}),
		"3 columns, but the model has 2 co": failure(model.InverseTransform(x)),
		"no component 2":                    failure(model.Remove(x, 2)),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestFitAllocatesLessThanTheData(t *testing.T) {
	const samples, channels = 100_000, 8
	x := icadata.Laplace(samples, channels, 9).Channels
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fit(t, x, ica.Config{})
	runtime.ReadMemStats(&after)
	within(t, "memory over the data's", float64(after.TotalAlloc-before.TotalAlloc)/(8*samples*channels), 0, 1)
}

func TestMeasuresOfKnownDistributions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := icadata.Mix(200_000, threeByThree, smooth(random, 0),
		func(int) float64 { return 5 + random.Float64() }, func(int) float64 { return random.ExpFloat64() }).Sources
	within(t, "Gaussian kurtosis", ica.Kurtosis(mat.Col(nil, 0, s)), -0.05, 0.05)
	within(t, "uniform kurtosis", ica.Kurtosis(mat.Col(nil, 1, s)), -1.21, -1.19)
	within(t, "exponential kurtosis", ica.Kurtosis(mat.Col(nil, 2, s)), 5.5, 6.5)
	within(t, "Gaussian negentropy", ica.Negentropy(mat.Col(nil, 0, s)), 0, 1e-4)
	within(t, "uniform negentropy", ica.Negentropy(mat.Col(nil, 1, s)), 0.06, 0.07)
	within(t, "exponential negentropy", ica.Negentropy(mat.Col(nil, 2, s)), 0.25, 0.42) // Truly 0.419.

	shuffle := mat.NewDense(3, 3, []float64{0, -2, 0, 0, 0, 5, 1, 0, 0})
	var shuffled mat.Dense
	shuffled.Mul(s, shuffle)
	within(t, "shuffled correlation", ica.MatchedCorrelation(s, shuffled.Slice(0, 200_000, 0, 2)), 1-1e-9, 1+1e-9)
	within(t, "Amari of a shuffle", ica.Amari(shuffle, shuffle), 0, 0)
	within(t, "Amari of an even mix", ica.Amari(mat.NewDense(3, 3, slices.Repeat([]float64{1}, 9)), mat.NewDiagDense(3, []float64{1, 1, -1})), 1, 1)
}
