package fft

//go:generate go run gen.go

// Between vector passes, points lie in blocks: a vector of real parts, and then one of imaginary parts. A pass
// so touches half as many places at once as it would with two arrays.

// The least sizes, in points, that fill the vectors of every pass.
const minVectorSize, minWideSize = 64, 256

// forwardVector takes a window, or nil.
func (r *Real) forwardVector(re, im, x, window []float32) {
	n := len(x)
	if window == nil {
		firstPass(r.lanes, r.a, x, r.first, n/4)
	} else {
		firstPassWindowed(r.lanes, r.a, x, r.first, n/4, window)
	}
	src, z := r.innerPasses()
	zRe, zIm := z[:n/2], z[n/2:]
	lastPassSplit(r.lanes, zRe, zIm, n/8, src, n/4)
	untangleForward(r.lanes, re, im, zRe, zIm, r.untangle)
	re[0], im[0] = zRe[0]+zIm[0], zRe[0]-zIm[0]
}

func (r *Real) inverseVector(x, re, im []float32) {
	n := len(x)
	r.b[0], r.b[1] = re[0]+im[0], re[0]-im[0]
	untangleInverse(r.lanes, r.b, re, im, r.untangle)
	firstPass(r.lanes, r.a, r.b, r.first, n/4)
	src, _ := r.innerPasses()
	lastPassInterleaved(r.lanes, x, n/4, src, n/4)
}

// innerPasses runs all passes but the first and the last, on r.a. It returns the scratch that holds the result, and the other.
func (r *Real) innerPasses() (result, spare []float32) {
	n := len(r.a)
	if r.secondRadix == 2 {
		secondPass2(r.b, r.a, r.second, n/2)
	} else {
		secondPass4(r.lanes, r.b, r.a, r.second, n/4)
	}
	result, spare = r.b, r.a
	for i := range r.middle {
		if p := &r.middle[i]; p.radix == 2 {
			middlePass2(r.lanes, spare, result, p.twiddles, n/2, 2*p.run, p.blocks)
		} else {
			middlePass4(r.lanes, spare, result, p.twiddles, n/4, 2*p.run, p.blocks)
		}
		result, spare = spare, result
	}
	return result, spare
}
