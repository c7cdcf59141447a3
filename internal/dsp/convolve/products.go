package convolve

import "github.com/demix-audio/demix/internal/kernel/vec"

//go:generate go run gen.go

// Multiplying spectra takes as long as reading them does. So they are kept as [strip][partition][input] cells,
// which is the order of their use. A cell is the real parts of a strip of bins, and then the imaginary ones.
const stripBins, cellSize = 16, 2 * 16

// mostShared is how many outputs can share one reading of the inputs.
const mostShared = 3

var productsVector = [mostShared]func(sums []float32, filters [][]float32, ring []float32, bins, stride, newest, beforeWrap, afterWrap int){
	products1Vector, products2Vector, products3Vector,
}

// scatter copies a spectrum to one cell of each strip of dst.
func scatter(dst []float32, cell int, spectrum []float32) {
	bins := len(spectrum) / 2
	re, im, stride := spectrum[:bins], spectrum[bins:], len(dst)/(bins/stripBins)
	dst = dst[cell*cellSize : len(dst)-stride+(cell+1)*cellSize : len(dst)]
	if vec.Vectorized() {
		scatterVector(re, im, dst, stride)
		return
	}
	for strip := range bins / stripBins {
		copy(dst[strip*stride:][:stripBins], re[strip*stripBins:])
		copy(dst[strip*stride+stripBins:][:stripBins], im[strip*stripBins:])
	}
}

// sumProducts sets a spectrum in sums for each of up to mostShared filters of one length, which is at most the ring's.
// Their cells meet those of the ring from newest on.
func sumProducts(sums []float32, filters [][]float32, ring []float32, newest int) {
	bins := len(sums) / len(filters) / 2
	strips := bins / stripBins
	stride, length := len(ring)/strips, len(filters[0])/strips
	newest *= cellSize
	beforeWrap := min(length, stride-newest)
	if vec.Vectorized() {
		productsVector[len(filters)-1](sums, filters, ring, bins, stride, newest, beforeWrap/cellSize, (length-beforeWrap)/cellSize)
	}
	for k, filter := range filters {
		re, im := sums[2*k*bins:][:bins], sums[(2*k+1)*bins:][:bins]
		if !vec.Vectorized() {
			for strip := range strips {
				a, b := filter[strip*length:][:length], ring[strip*stride:]
				var sum [cellSize]float32
				addProducts(&sum, a[:beforeWrap], b[newest:])
				addProducts(&sum, a[beforeWrap:], b)
				copy(re[strip*stripBins:], sum[:stripBins])
				copy(im[strip*stripBins:], sum[stripBins:])
			}
		}
		dc, nyquist := edgeProducts(filter[:beforeWrap], ring[newest:])
		moreDC, moreNyquist := edgeProducts(filter[beforeWrap:length], ring)
		re[0], im[0] = dc+moreDC, nyquist+moreNyquist
	}
}

// addProducts adds the product of each cell in a with its partner in b.
func addProducts(sum *[cellSize]float32, a, b []float32) {
	for at := 0; at < len(a); at += cellSize {
		x, y := (*[cellSize]float32)(a[at:]), (*[cellSize]float32)(b[at:])
		for re := range stripBins {
			im := re + stripBins
			sum[re] += x[re]*y[re] - x[im]*y[im]
			sum[im] += x[re]*y[im] + x[im]*y[re]
		}
	}
}

// edgeProducts is addProducts for bin 0, which packs two real numbers.
func edgeProducts(a, b []float32) (dc, nyquist float32) {
	b = b[:len(a)]
	for im := stripBins; im < len(a); im += cellSize {
		dc += a[im-stripBins] * b[im-stripBins]
		nyquist += a[im] * b[im]
	}
	return dc, nyquist
}
