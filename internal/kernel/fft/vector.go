package fft

//go:generate go run gen.go

// Between vector passes, points lie in blocks of 8 real parts and then 8 imaginary parts. A block
// fills one cache line, so a pass touches half as many lines at once as it would with two arrays.

// minVectorSize is the least size, in points, that fills the vectors of every pass.
const minVectorSize = 64

func (r *Real) forwardVector(re, im, x []float32) {
	n := len(x)
	lastPassSplit(re, im, n/8, r.leadingPasses(x), n/4)
	re[0], im[0] = re[0]+im[0], re[0]-im[0]
	untangleForward(re, im, r.untangle)
}

func (r *Real) inverseVector(x, re, im []float32) {
	r.b[0], r.b[1] = re[0]+im[0], re[0]-im[0]
	untangleInverse(r.b, re, im, r.untangle)
	lastPassInterleaved(x, len(x)/4, r.leadingPasses(r.b), len(x)/4)
}

// leadingPasses runs all passes but the last on interleaved points, and returns the scratch that
// holds the result. x may be r.b.
func (r *Real) leadingPasses(x []float32) []float32 {
	n := len(x)
	firstPass(r.a, x, r.first, n/4)
	if r.secondRadix == 2 {
		secondPass2(r.b, r.a, r.second, n/2)
	} else {
		secondPass4(r.b, r.a, r.second, n/4)
	}
	src, dst, run := r.b, r.a, 4*r.secondRadix
	for _, twiddles := range r.middle {
		middlePass(dst, src, twiddles, n/4, 2*run, run/8)
		src, dst, run = dst, src, 4*run
	}
	return src
}
