package ica

import "github.com/demix-audio/demix/internal/kernel/vec"

//go:generate go run gen.go

// project runs projectPlain or its vector twin, which checks no lengths.
func project(dst, weights, tile []float32) {
	weights = weights[:len(dst)/tileWidth*(len(tile)/tileWidth)]
	if vec.Vectorized() {
		projectVector(dst, weights, tile, len(tile)/tileWidth)
	} else {
		projectPlain(dst, weights, tile)
	}
}

// correlate runs correlatePlain or its vector twin.
func correlate(sums, left, tile []float32) {
	sums = sums[:len(left)/tileWidth*(len(tile)/tileWidth)*lanes]
	if vec.Vectorized() {
		correlateVector(sums, left, tile)
	} else {
		correlatePlain(sums, left, tile)
	}
}

var contrastKernels = [...]struct{ vector, plain func(rows, sums []float32) }{
	LogCosh: {logCoshVector, logCoshPlain},
	Exp:     {expVector, expPlain},
	Cube:    {cubeVector, cubePlain},
}

// apply runs the contrast's kernel.
func (c Contrast) apply(rows, sums []float32) {
	sums = sums[:len(rows)/tileWidth*lanes]
	if vec.Vectorized() {
		contrastKernels[c].vector(rows, sums)
	} else {
		contrastKernels[c].plain(rows, sums)
	}
}

const (
	shapeSums   = 4
	stepsPerRow = tileWidth - lanes
)

// addShape runs shapePlain or its vector twin.
func addShape(rows, sums []float32) {
	sums = sums[:len(rows)/tileWidth*shapeSums*lanes]
	if vec.Vectorized() {
		shapeVector(rows, sums)
	} else {
		shapePlain(rows, sums)
	}
}
