package pcm

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

var le = binary.LittleEndian

// chunkSamples is how many samples are converted at once, on the stack. It holds four frames of MaxChannels.
const chunkSamples = 1024

// Decode fills dst, of at most MaxChannels, from interleaved little-endian samples.
// It panics if src holds fewer frames than dst.
func Decode(dst audio.Block, src []byte, e audio.Encoding) {
	if len(dst) == 1 {
		decode(dst[0], src[:len(dst[0])*Size(e):len(src)], e)
		return
	}
	var chunk [chunkSamples]float32
	for from := 0; from < dst.Frames(); {
		n := min(dst.Frames()-from, max(1, chunkSamples/len(dst)))
		samples := chunk[:n*len(dst)]
		decode(samples, src[:len(samples)*Size(e):len(src)], e)
		vec.Deinterleave(dst, from, samples)
		from, src = from+n, src[len(samples)*Size(e):]
	}
}

func decode(dst []float32, src []byte, e audio.Encoding) {
	done := widen(dst, src, e)
	dst, src = dst[done:], src[done*Size(e):]
	switch e {
	case audio.Int16:
		for i := range dst {
			dst[i] = float32(int16(le.Uint16(src[2*i:2*i+2]))) * 0x1p-15
		}
	case audio.Int24:
		for i := range dst {
			s := src[3*i : 3*i+3]
			dst[i] = float32(int32(le.Uint16(s))|int32(int8(s[2]))<<16) * 0x1p-23
		}
	case audio.Int32:
		for i := range dst {
			dst[i] = float32(int32(le.Uint32(src[4*i:4*i+4]))) * 0x1p-31
		}
	case audio.Float32:
		for i := range dst {
			dst[i] = math.Float32frombits(le.Uint32(src[4*i : 4*i+4]))
		}
	case audio.Float64:
		for i := range dst {
			dst[i] = float32(math.Float64frombits(le.Uint64(src[8*i : 8*i+8])))
		}
	case audio.Uint8, audio.MuLaw, audio.ALaw:
		levels := byteLevels[e]
		for i := range dst {
			dst[i] = levels[src[i]]
		}
	}
}

// Encode stores src in dst as interleaved little-endian samples. Integer encodings round to the
// nearest step, clip at full scale and store NaN as silence; float encodings keep every value.
// It panics if dst has room for fewer frames than src.
func Encode(dst []byte, src audio.Block, e audio.Encoding) {
	var chunk [chunkSamples]float32
	for from := 0; from < src.Frames(); {
		n := min(src.Frames()-from, max(1, chunkSamples/len(src)))
		samples := chunk[:n*len(src)]
		vec.Interleave(samples, src, from)
		encode(dst[:len(samples)*Size(e):len(dst)], samples, e)
		from, dst = from+n, dst[len(samples)*Size(e):]
	}
}

func encode(dst []byte, src []float32, e audio.Encoding) {
	done := narrow(dst, src, e)
	dst, src = dst[done*Size(e):], src[done:]
	switch e {
	case audio.Int16:
		for i, x := range src {
			le.PutUint16(dst[2*i:2*i+2], uint16(quantize(x, 0x1p15)))
		}
	case audio.Int24:
		for i, x := range src {
			v, d := quantize(x, 0x1p23), dst[3*i:3*i+3]
			le.PutUint16(d, uint16(v))
			d[2] = byte(v >> 16)
		}
	case audio.Int32:
		for i, x := range src {
			le.PutUint32(dst[4*i:4*i+4], uint32(quantize(x, 0x1p31)))
		}
	case audio.Float32:
		for i, x := range src {
			le.PutUint32(dst[4*i:4*i+4], math.Float32bits(x))
		}
	case audio.Float64:
		for i, x := range src {
			le.PutUint64(dst[8*i:8*i+8], math.Float64bits(float64(x)))
		}
	case audio.Uint8:
		for i, x := range src {
			dst[i] = byte(quantize(x, 0x1p7) + 128)
		}
	case audio.MuLaw:
		for i, x := range src {
			dst[i] = compressMuLaw(quantize(x, 0x1p15))
		}
	case audio.ALaw:
		for i, x := range src {
			dst[i] = compressALaw(quantize(x, 0x1p15))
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
