package vec

import "math"

// The float32 conversions in this file stop the compiler from fusing some operations and not others.

func mulPlain(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func scalePlain(dst, x []float32, gain float32) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = gain * x[i]
	}
}

func mulAddPlain(dst, x []float32, gain float32) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] += float32(gain * x[i])
	}
}

func flushPlain(dst, x []float32, limit float32) {
	for i, v := range x[:len(dst)] {
		if v*v <= 2*limit*limit && -limit <= v && v <= limit { // The first test is the one that is easy to predict.
			v = 0
		}
		dst[i] = v
	}
}

func dotPlain(a, b []float32) float32 {
	var s0, s1, s2, s3 float32 // Separate sums hide the latency of addition.
	for b = b[:len(a)]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func peakPlain(x []float32) float32 {
	var peak uint32 // Magnitudes order as their bits do, with NaN on top.
	for _, v := range x {
		peak = max(peak, math.Float32bits(v)&^(1<<31))
	}
	return math.Float32frombits(peak)
}

func complexMulAddPlain(dstRe, dstIm, aRe, aIm, bRe, bIm []float32) {
	n := len(dstRe)
	dstIm, aRe, aIm, bRe, bIm = dstIm[:n], aRe[:n], aIm[:n], bRe[:n], bIm[:n]
	for i := range dstRe {
		ar, ai, br, bi := aRe[i], aIm[i], bRe[i], bIm[i]
		dstRe[i] += float32(ar*br) - float32(ai*bi)
		dstIm[i] += float32(ar*bi) + float32(ai*br)
	}
}

func firPlain(dst, x, taps []float32) {
	n := len(taps)
	for ; len(dst) >= 4; dst, x = dst[4:], x[4:] {
		s0, s1, s2, s3 := dst[0], dst[1], dst[2], dst[3]
		for j, tap := range taps {
			w := (*[4]float32)(x[n-1-j:])
			s0 += float32(tap * w[0])
			s1 += float32(tap * w[1])
			s2 += float32(tap * w[2])
			s3 += float32(tap * w[3])
		}
		dst[0], dst[1], dst[2], dst[3] = s0, s1, s2, s3
	}
	for i, sum := range dst {
		for j, tap := range taps {
			sum += float32(tap * x[i+n-1-j])
		}
		dst[i] = sum
	}
}
