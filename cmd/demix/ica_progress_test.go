//go:build portaudio && linux

package main

import (
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestICAShowsABarWhileItFitsAndLeavesNothingIfInterrupted(t *testing.T) {
	t.Chdir(t.TempDir())
	// Gaussian noise has no solution, so FastICA wanders on.
	random := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(1500, 120, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	path := sensorCSV(t, "", x)
	term := openTerminal(t)
	term.start("./demix ica " + path + " -o out --iterations 100000000")
	term.await(`Fitting +\d+% \|`)
	term.press("C-c", "interrupted before there was a result")
	if _, err := os.Stat("out"); err == nil {
		t.Error("the folder is still there")
	}
}
