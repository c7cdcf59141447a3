package pcm

import (
	"unsafe"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

//go:generate go run gen.go

// The kernels convert turn samples at a time, and touch up to spill samples more.
const turn, spill = 8, 4

// An order says which byte goes to each place in a run of four samples.
type order [16]byte

// For each size of sample: to the top of 32 bits, and back from their bottom.
var widening, narrowing = func() (widening, narrowing [5]order) {
	for size := 2; size <= 4; size++ {
		for i := range widening[size] {
			widening[size][i] = 0xff
		}
		for i := range 4 * size {
			sample, part := i/size, i%size
			widening[size][4*sample+4-size+part], narrowing[size][i] = byte(i), byte(4*sample+part)
		}
	}
	return widening, narrowing
}()

// vectorSamples returns how many of n samples the kernels can take.
func vectorSamples(n int, e audio.Encoding) int {
	if !vec.Vectorized() || e != audio.Int16 && e != audio.Int24 && e != audio.Int32 {
		return 0
	}
	return max(0, n-spill) / turn * turn
}

// isNative reports whether samples need only be copied. Every CPU with kernels is little-endian.
func isNative(e audio.Encoding) bool { return e == audio.Float32 && vec.Vectorized() }

func bytesOf(samples []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(samples))), 4*len(samples))
}

// widen decodes as much of the start of dst as a kernel can, and returns that number of samples.
func widen(dst []float32, src []byte, e audio.Encoding) int {
	if isNative(e) {
		copy(bytesOf(dst), src[:4*len(dst)])
		return len(dst)
	}
	n, size := vectorSamples(len(dst), e), Size(e)
	if n > 0 {
		widenVector(dst[:n], src[:len(dst)*size], widening[size][:], size)
	}
	return n
}

// narrow is the reverse of widen. It leaves alone samples among which some clip or are NaN.
func narrow(dst []byte, src []float32, e audio.Encoding) int {
	if isNative(e) {
		copy(dst[:4*len(src)], bytesOf(src))
		return len(src)
	}
	n, size := vectorSamples(len(src), e), Size(e)
	if n == 0 || !(vec.Peak(src) <= 1-0x1p-15) {
		return 0
	}
	narrowVector(dst[:len(src)*size], src[:n], narrowing[size][:], size, float32(int64(1)<<(8*size-1)))
	return n
}
