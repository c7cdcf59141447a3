package ica_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/fixture/icadata"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

// assorted has peaky, flat, two-valued, sparse and heavy-tailed sources, and one that is Gaussian.
func assorted(seed uint64) icadata.Mixture {
	random := rand.New(rand.NewPCG(seed, 0))
	sources := []func(int) float64{
		func(int) float64 { return random.ExpFloat64() - random.ExpFloat64() },
		func(int) float64 { return random.Float64() },
		func(i int) float64 { return math.Sin(float64(i) / 3) },
		func(int) float64 { return float64(random.IntN(2)) },
		func(int) float64 { return float64(random.IntN(100)/99) * random.NormFloat64() },
		func(int) float64 { return math.Pow(random.NormFloat64(), 3) },
		smooth(random, 0),
	}
	mixing := make([]float64, len(sources)*len(sources))
	for i := range mixing {
		mixing[i] = random.NormFloat64()
	}
	return icadata.Mix(6000, mixing, sources...)
}

func TestInfomaxSeparatesPeakyAndFlatSourcesFromAnyStart(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for seed := range uint64(15) {
			m := assorted(seed)
			model := fit(t, m.Channels, ica.Config{Method: ica.Infomax, Seed: seed})
			if got := recovery(model, m); got < 0.997 || model.Warnings() != nil || model.Iterations > 80 {
				t.Errorf("seed %d: correlation %.4f after %d iterations, warnings %q", seed, got, model.Iterations, model.Warnings())
			}
			if !mat.EqualApprox(must(model.InverseTransform(must(model.Transform(m.Channels)))), m.Channels, 1e-8) {
				t.Errorf("seed %d: the round trip changed the data", seed)
			}
		}
	})
}

// At a maximum of the likelihood, E[ψ(y) yᵀ] = I once each component has the scale that suits its density.
func TestInfomaxEndsWhereItsLikelihoodIsStationary(t *testing.T) {
	m := assorted(1)
	model := fit(t, m.Channels, ica.Config{Method: ica.Infomax, Tolerance: 1e-10})
	s := must(model.Transform(m.Channels))
	samples, n := s.Dims()
	for i := range n {
		y, least := mat.Col(nil, i, s), math.Inf(1)
		for _, sign := range []float64{1, -1} {
			score, scale := make([]float64, samples), 1.0
			for range 60 {
				for t, v := range y {
					score[t] = scale*v + sign*math.Tanh(scale*v)
				}
				scale /= math.Pow(scale*floats.Dot(score, y)/float64(samples), 0.3)
			}
			var worst float64
			for j := range n {
				if j != i {
					worst = max(worst, math.Abs(floats.Dot(score, mat.Col(nil, j, s)))/float64(samples))
				}
			}
			least = min(least, worst)
		}
		within(t, "gradient", least, 0, 1e-4)
	}
}

func TestRoundingDoesNotCountTowardsTheRank(t *testing.T) {
	const channels = 12
	for name, c := range map[string]struct {
		change func(row []float64)
		rank   int
	}{
		"as recorded":        {func([]float64) {}, channels},
		"average reference":  {func(row []float64) { floats.AddConst(-floats.Sum(row)/channels, row) }, channels - 1},
		"two interpolations": {func(row []float64) { row[0], row[5] = 0.3*row[1]+0.7*row[2], (row[4]+row[6]+row[7])/3 }, channels - 2},
	} {
		for _, step := range []float64{1e-5, 1e-4, 1e-3, 0.01, 0.0137, 0.1} {
			x := icadata.Laplace(4000, channels, 3).Channels
			x.Scale(4, x)
			for r := range 4000 {
				c.change(x.RawRowView(r))
			}
			x.Apply(func(_, _ int, v float64) float64 { return step * math.Round(v/step) }, x)
			if model := fit(t, x, ica.Config{Method: ica.PCA}); model.Rank != c.rank {
				t.Errorf("%s, in steps of %v: rank %d, want %d", name, step, model.Rank, c.rank)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	alike := icadata.Mix(300, []float64{1, 1, 1, 1.0001}, smooth(random, 0), smooth(random, 0))
	within(t, "rank of nearly equal channels that are not rounded", float64(fit(t, alike.Channels, ica.Config{Method: ica.PCA}).Rank), 2, 2)
	bit := func(int) float64 { return float64(random.IntN(2)) }
	switches := icadata.Mix(1000, []float64{10, 11, 11, 12}, bit, bit)
	within(t, "nearly equal mixtures of switches", recovery(fit(t, switches.Channels, ica.Config{}), switches), 0.99, 1)
}

func TestModelMeasuresItsComponents(t *testing.T) {
	m := assorted(2)
	model := fit(t, m.Channels, ica.Config{Method: ica.Infomax})
	for k := range model.Share {
		y := mat.Col(nil, k, must(model.Transform(m.Channels)))
		within(t, "kurtosis", (model.Kurtosis[k]+3)/(ica.Kurtosis(y)+3), 0.9999, 1.0001)
		within(t, "negentropy", model.Negentropy[k]-ica.Negentropy(y), -1e-4, 1e-4)
	}
}

func TestFitIgnoresTheNumberOfCPUsAndReportsProgress(t *testing.T) {
	x := icadata.Laplace(20_000, 32, 1).Channels
	var done []float64
	config := ica.Config{Method: ica.Infomax, MaxIterations: 3, Progress: func(share float64) { done = append(done, share) }}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	several := fit(t, x, config)
	if len(done) == 0 || slices.Min(done) < 0 || slices.Max(done) > 1 || done[len(done)-1] < 0.5 {
		t.Errorf("progress was %v", done)
	}
	runtime.GOMAXPROCS(1)
	if !mat.Equal(fit(t, x, config).Unmixing, several.Unmixing) {
		t.Error("one CPU gave another model")
	}
}
