package pcm

import (
	"math/bits"

	"github.com/demix-audio/demix/audio"
)

// ITU-T G.711 stores a sign, a 3-bit exponent and a 4-bit mantissa, with some bits inverted.
const (
	signBit     = 0x80
	muLawBias   = 0x84 // Puts the edges of µ-law's segments on powers of two.
	aLawToggles = 0x55
)

// byteLevels holds the value of every code of the one-byte encodings.
var byteLevels = [...]*[256]float32{
	audio.Uint8: tabulate(func(code byte) int32 { return (int32(code) - 128) << 8 }),
	audio.MuLaw: tabulate(expandMuLaw),
	audio.ALaw:  tabulate(expandALaw),
}

func tabulate(toInt16 func(code byte) int32) *[256]float32 {
	var levels [256]float32
	for code := range levels {
		levels[code] = float32(toInt16(byte(code))) * 0x1p-15
	}
	return &levels
}

func expandMuLaw(code byte) int32 {
	code = ^code
	v := (int32(code&15)<<3+muLawBias)<<(code>>4&7) - muLawBias
	if code&signBit != 0 {
		return -v
	}
	return v
}

func compressMuLaw(v int32) byte {
	var sign byte
	if v < 0 {
		v, sign = -v, signBit
	}
	v = min(v+muLawBias, 1<<15-1)
	exponent := bits.Len32(uint32(v)) - 8
	return ^(sign | byte(exponent<<4) | byte(v>>(exponent+3)&15))
}

func expandALaw(code byte) int32 {
	code ^= aLawToggles
	v := int32(code&15)<<4 + 8
	if exponent := code >> 4 & 7; exponent > 0 {
		v = (v + 256) << (exponent - 1)
	}
	if code&signBit == 0 {
		return -v
	}
	return v
}

func compressALaw(v int32) byte {
	var sign byte = signBit
	if v < 0 {
		v, sign = ^v, 0
	}
	exponent := bits.Len32(uint32(v >> 8))
	return (sign | byte(exponent<<4) | byte(v>>(max(exponent, 1)+3)&15)) ^ aLawToggles
}
