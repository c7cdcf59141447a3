package plane

import "github.com/demix-audio/demix/internal/kernel/vec"

// A product says what is done with each term a·b: the conjugate kinds take b's conjugate.
type product int

const (
	realSet product = iota
	realAdd
	complexAdd
	complexSub
	conjugateSet
	conjugateAdd
	conjugateSub
)

// An operand is a run of terms that lie step values apart. With a step of zero, all are the same.
type operand struct {
	data []float32
	step int
}

func (s Set) each(planes int) operand { return operand{s.data, planes * s.stride} }

func (s Set) same() operand { return operand{data: s.data} }

// products combines terms of a and b into dst, one after another. All have the bins and stride of s.
func (s Set) products(kind product, terms int, dst, a, b operand) {
	if terms == 0 {
		return
	}
	span, last := s.bins, terms-1
	if kind >= complexAdd {
		span += s.stride
	}
	if s.bins%Width != 0 || len(dst.data) < last*dst.step+span || len(a.data) < last*a.step+span || len(b.data) < last*b.step+span {
		panic("plane: lengths do not fit")
	}
	if !vec.Vectorized() {
		s.productsPlain(kind, terms, dst, a, b)
		return
	}
	out, dstSkip, aSkip, bSkip := dst.data[:s.bins], dst.step-s.bins, a.step-s.bins, b.step-s.bins
	switch kind {
	case realSet:
		realSetVector(out, a.data, b.data, terms, dstSkip, aSkip, bSkip)
	case realAdd:
		realAddVector(out, a.data, b.data, terms, dstSkip, aSkip, bSkip)
	case complexAdd:
		complexAddVector(out, a.data, b.data, terms, dstSkip, aSkip, bSkip, s.stride)
	case complexSub:
		complexSubVector(out, a.data, b.data, terms, dstSkip, aSkip, bSkip, s.stride)
	case conjugateSet:
		conjugateSetVector(out, a.data, b.data, terms, dstSkip, aSkip, bSkip, s.stride)
	case conjugateAdd:
		conjugateAddVector(out, a.data, b.data, terms, dstSkip, aSkip, bSkip, s.stride)
	case conjugateSub:
		conjugateSubVector(out, a.data, b.data, terms, dstSkip, aSkip, bSkip, s.stride)
	}
}

func (s Set) productsPlain(kind product, terms int, dst, a, b operand) {
	var sign, conjugate float32 = 1, 1
	if kind == complexSub || kind == conjugateSub {
		sign = -1
	}
	if kind >= conjugateSet {
		conjugate = -1
	}
	old := func(v float32) float32 {
		if kind == realSet || kind == conjugateSet {
			return 0
		}
		return v
	}
	for t := range terms {
		d, x, y := dst.data[t*dst.step:], a.data[t*a.step:], b.data[t*b.step:]
		for re := range s.bins {
			if kind < complexAdd {
				d[re] = old(d[re]) + x[re]*y[re]
				continue
			}
			im := re + s.stride
			xRe, xIm, yRe, yIm := sign*x[re], sign*x[im], y[re], conjugate*y[im]
			d[re], d[im] = old(d[re])+xRe*yRe-xIm*yIm, old(d[im])+xIm*yRe+xRe*yIm
		}
	}
}
