package convolve

import "github.com/demix-audio/demix/internal/kernel/vec"

//go:generate go run gen.go

// Spectra share one pass over the sum in twos, or as many as lie within this many values. More would
// defeat the prefetcher.
const nearValues = 2048

// addProducts adds to the spectrum sum the product of each spectrum in a with its partner in b.
// Spectra have a multiple of MinPeriod bins.
func addProducts(sum, a, b []float32) {
	size, bins := len(sum), len(sum)/2
	b = b[:len(a)]
	dc, nyquist := sum[0], sum[bins] // Bin 0 packs two real numbers.
	if vec.Vectorized() {
		together := max(2, nearValues/size)
		for at := 0; at < len(a); at += together * size {
			addProductsVector(sum, a[at:], b[at:], bins, min(together, (len(a)-at)/size))
		}
	} else {
		for at := 0; at < len(a); at += size {
			vec.ComplexMulAdd(sum[:bins], sum[bins:], a[at:], a[at+bins:], b[at:], b[at+bins:])
		}
	}
	for at := 0; at < len(a); at += size {
		dc += a[at] * b[at]
		nyquist += a[at+bins] * b[at+bins]
	}
	sum[0], sum[bins] = dc, nyquist
}
