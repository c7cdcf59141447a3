package ica_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/ica"
)

// Two sensors each pick up a sine and a square wave.
func ExampleFit() {
	x := mat.NewDense(2000, 2, nil)
	for i := range 2000 {
		sine := math.Sqrt2 * math.Sin(float64(i)/7)
		square := math.Copysign(1, math.Sin(float64(i)/31))
		x.SetRow(i, []float64{2*sine + square, 0.5*sine + 1.5*square})
	}

	model, err := ica.Fit(context.Background(), x, ica.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Formatted(model.Mixing))
	// Output:
	// ⎡2.0  1.0⎤
	// ⎣0.5  1.5⎦
}

// Spikes spoil two recordings of a rhythm. They land in the component of high kurtosis.
func ExampleModel_Remove() {
	x := mat.NewDense(3000, 2, nil)
	for i := range 3000 {
		rhythm, spike := math.Sin(float64(i)/8), 0.0
		if i%500 == 250 {
			spike = 40
		}
		x.SetRow(i, []float64{rhythm + spike, 0.8*rhythm + 0.3*spike})
	}

	model, err := ica.Fit(context.Background(), x, ica.Config{})
	if err != nil {
		log.Fatal(err)
	}
	components, err := model.Transform(x)
	if err != nil {
		log.Fatal(err)
	}
	var spiky []int
	for k := range model.Share {
		if ica.Kurtosis(mat.Col(nil, k, components)) > 5 {
			spiky = append(spiky, k)
		}
	}
	clean, err := model.Remove(x, spiky...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("peak %.0f before and %.0f after\n", mat.Max(x), mat.Max(clean))
	// Output: peak 40 before and 1 after
}

// FastICA cannot separate Gaussian sources, and says so. SOBI can, if one is smoother than the other.
func ExampleFit_gaussianSources() {
	random := rand.New(rand.NewPCG(1, 2))
	x, sources := mat.NewDense(5000, 2, nil), mat.NewDense(5000, 2, nil)
	var slow float64
	for i := range 5000 {
		slow = 0.9*slow + random.NormFloat64()
		fast := random.NormFloat64()
		sources.SetRow(i, []float64{slow, fast})
		x.SetRow(i, []float64{slow + 2*fast, slow - fast})
	}

	model, err := ica.Fit(context.Background(), x, ica.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("FastICA cannot tell apart", model.Ambiguous)

	model, err = ica.Fit(context.Background(), x, ica.Config{Method: ica.SOBI})
	if err != nil {
		log.Fatal(err)
	}
	components, err := model.Transform(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("SOBI matches the sources to %.2f\n", ica.MatchedCorrelation(components, sources))
	// Output:
	// FastICA cannot tell apart [0 1]
	// SOBI matches the sources to 1.00
}
