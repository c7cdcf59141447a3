// Package icadata makes mixtures of known sources, for the tests and the documentation of package ica.
package icadata

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A Mixture has Channels = Sources·Mixingᵀ, with a row per sample.
type Mixture struct {
	Sources, Mixing, Channels *mat.Dense
}

// Mix fills a column of sources from each function of the sample's index, and mixes them.
// mixing has a row per channel, in row-major order.
func Mix(samples int, mixing []float64, sources ...func(i int) float64) Mixture {
	m := Mixture{
		Sources:  mat.NewDense(samples, len(sources), nil),
		Mixing:   mat.NewDense(len(mixing)/len(sources), len(sources), mixing),
		Channels: new(mat.Dense),
	}
	m.Sources.Apply(func(i, k int, _ float64) float64 { return sources[k](i) }, m.Sources)
	m.Channels.Mul(m.Sources, m.Mixing.T())
	return m
}

// Uniform is two sources, uniform between -1 and 1, on two channels.
func Uniform() Mixture {
	random := rand.New(rand.NewPCG(1, 0))
	uniform := func(int) float64 { return 2*random.Float64() - 1 }
	return Mix(3000, []float64{2, 1, 0.5, 1.5}, uniform, uniform)
}

// Waves is a sine, a sawtooth and a square wave of unit variance, on three channels.
// The first two share a period, so they are not independent.
func Waves() Mixture {
	const samples = 2000
	wave := func(f func(t float64) float64) func(int) float64 {
		values := floats.Span(make([]float64, samples), 0, 8*math.Pi)
		for i, t := range values {
			values[i] = f(t)
		}
		deviation := stat.PopStdDev(values, nil)
		return func(i int) float64 { return values[i] / deviation }
	}
	return Mix(samples, []float64{1, 1, 1, 0.5, 2, 1, 1.5, 1, 2},
		wave(math.Sin),
		wave(func(t float64) float64 { return math.Mod(t, 2*math.Pi)/math.Pi - 1 }),
		wave(func(t float64) float64 { return math.Copysign(min(t*samples, 1), math.Sin(2.5*t)) }))
}

// EEGRate is the sample rate of EEG, in Hz.
const EEGRate = 500

// EEG is 6 s of a 10 Hz rhythm, a 6 Hz rhythm, four eye blinks and white noise, on four channels.
func EEG() Mixture {
	random := rand.New(rand.NewPCG(2, 0))
	rhythm := func(hertz, height float64) func(int) float64 {
		return func(i int) float64 { return height * math.Sin(2*math.Pi*hertz*float64(i)/EEGRate) }
	}
	blinks := func(i int) (sum float64) {
		for _, at := range []int{500, 1200, 2100, 2700} {
			sum += 3 * math.Exp(-math.Pow(float64(i-at)/30, 2)/2)
		}
		return sum
	}
	return Mix(6*EEGRate, []float64{1, 0.8, 2, 0.5, 0.7, 1, 1.5, 0.8, 0.5, 0.6, 1, 0.3, 0.9, 0.4, 0.8, 1},
		rhythm(10, 0.5), rhythm(6, 0.3), blinks, func(int) float64 { return 0.2 * random.NormFloat64() })
}

// Laplace is as many Laplacian sources as channels, under a random mixing matrix.
func Laplace(samples, channels int, seed uint64) Mixture {
	random := rand.New(rand.NewPCG(seed, 0))
	mixing, sources := make([]float64, channels*channels), make([]func(int) float64, channels)
	for i := range mixing {
		mixing[i] = random.NormFloat64()
	}
	for k := range sources {
		sources[k] = func(int) float64 { return random.ExpFloat64() - random.ExpFloat64() }
	}
	return Mix(samples, mixing, sources...)
}
