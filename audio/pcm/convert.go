package pcm

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
)

var le = binary.LittleEndian

// Decode fills dst from interleaved little-endian samples.
// It panics if src holds fewer frames than dst.
func Decode(dst audio.Block, src []byte, e audio.Encoding) {
	size := Size(e)
	stride := size * len(dst)
	for c, out := range dst {
		at := c * size
		switch e {
		case audio.Int16:
			for i := range out {
				out[i] = float32(int16(le.Uint16(src[at:at+2]))) * 0x1p-15
				at += stride
			}
		case audio.Int24:
			for i := range out {
				s := src[at : at+3]
				out[i] = float32(int32(le.Uint16(s))|int32(int8(s[2]))<<16) * 0x1p-23
				at += stride
			}
		case audio.Int32:
			for i := range out {
				out[i] = float32(int32(le.Uint32(src[at:at+4]))) * 0x1p-31
				at += stride
			}
		case audio.Float32:
			for i := range out {
				out[i] = math.Float32frombits(le.Uint32(src[at : at+4]))
				at += stride
			}
		case audio.Float64:
			for i := range out {
				out[i] = float32(math.Float64frombits(le.Uint64(src[at : at+8])))
				at += stride
			}
		case audio.Uint8, audio.MuLaw, audio.ALaw:
			levels := byteLevels[e]
			for i := range out {
				out[i] = levels[src[at]]
				at += stride
			}
		}
	}
}

// Encode stores src in dst as interleaved little-endian samples. Integer encodings round to the
// nearest step, clip at full scale and store NaN as silence; float encodings keep every value.
// It panics if dst has room for fewer frames than src.
func Encode(dst []byte, src audio.Block, e audio.Encoding) {
	size := Size(e)
	stride := size * len(src)
	for c, in := range src {
		at := c * size
		switch e {
		case audio.Int16:
			for _, x := range in {
				le.PutUint16(dst[at:at+2], uint16(quantize(x, 0x1p15)))
				at += stride
			}
		case audio.Int24:
			for _, x := range in {
				v, d := quantize(x, 0x1p23), dst[at:at+3]
				le.PutUint16(d, uint16(v))
				d[2] = byte(v >> 16)
				at += stride
			}
		case audio.Int32:
			for _, x := range in {
				le.PutUint32(dst[at:at+4], uint32(quantize(x, 0x1p31)))
				at += stride
			}
		case audio.Float32:
			for _, x := range in {
				le.PutUint32(dst[at:at+4], math.Float32bits(x))
				at += stride
			}
		case audio.Float64:
			for _, x := range in {
				le.PutUint64(dst[at:at+8], math.Float64bits(float64(x)))
				at += stride
			}
		case audio.Uint8:
			for i, x := range in {
				dst[at+i*stride] = byte(quantize(x, 0x1p7) + 128)
			}
		case audio.MuLaw:
			for i, x := range in {
				dst[at+i*stride] = compressMuLaw(quantize(x, 0x1p15))
			}
		case audio.ALaw:
			for i, x := range in {
				dst[at+i*stride] = compressALaw(quantize(x, 0x1p15))
			}
		}
	}
}

// quantize rounds x*fullScale to an integer from -fullScale to fullScale-1.
func quantize(x float32, fullScale float64) int32 {
	// Adding 1.5·2⁵² leaves the rounded integer in the low bits of the mantissa.
	const rounder = 0x1.8p52
	switch v := float64(x) * fullScale; {
	case v > fullScale-1:
		return int32(fullScale - 1)
	case v >= -fullScale:
		return int32(math.Float64bits(v + rounder))
	case v < 0:
		return int32(-fullScale)
	}
	return 0 // NaN fails every comparison.
}

// swapBytes changes the byte order of each sample.
func swapBytes(samples []byte, size int) {
	for ; len(samples) >= size; samples = samples[size:] {
		slices.Reverse(samples[:size])
	}
}
