package flacfile

import (
	"encoding/binary"
	"math/bits"

	"github.com/tphakala/simd/crc"
)

// What the library leaves undone with a frame's header, which section 9.1 of RFC 9639 lays out.

const (
	numberAt      = 4 // After the sync code and the format.
	longestHeader = 16
)

func isSyncCode(b []byte) bool { return len(b) >= 2 && b[0] == 0xFF && b[1]&0xFE == 0xF8 }

// afterNumber and checksumAt return places in a header.
func afterNumber(header []byte) int { return numberAt + max(1, bits.LeadingZeros8(^header[numberAt])) }

func checksumAt(header []byte) int {
	return afterNumber(header) + [16]int{6: 1, 7: 2}[header[2]>>4] + [16]int{12: 1, 13: 2, 14: 2}[header[2]&15]
}

// agrees reports whether a frame has the stream's format. A header that is cut short is left for decoding to refuse.
func agrees(header []byte, rate, channels, depth int) bool {
	if len(header) <= numberAt || len(header) < checksumAt(header) {
		return true
	}
	end := checksumAt(header)
	stated := int(binary.BigEndian.Uint16(header[end-2:]))
	rates := [16]int{rate, 88200, 176400, 192000, 8000, 16000, 22050, 24000, 32000, 44100, 48000, 96000, 1000 * (stated & 0xFF), stated, 10 * stated}
	counts, depths := [16]int{1, 2, 3, 4, 5, 6, 7, 8, 2, 2, 2}, [8]int{depth, 8, 12, 0, 16, 20, 24, 32}
	return rates[header[2]&15] == rate && counts[header[3]>>4] == channels && depths[header[3]>>1&7] == depth
}

// appendNumbered appends a whole frame, with another number.
func appendNumbered(dst, frame []byte, number int64) []byte {
	start, sumAt := len(dst), checksumAt(frame)
	dst = appendNumber(append(dst, frame[:numberAt]...), number)
	dst = append(dst, frame[afterNumber(frame):sumAt]...)
	dst = append(dst, checksum8(dst[start:]))
	dst = append(dst, frame[sumAt+1:len(frame)-2]...)
	return binary.BigEndian.AppendUint16(dst, crc.Checksum16(dst[start:]))
}

// appendNumber codes as UTF-8 did when it had 31 bits.
func appendNumber(dst []byte, number int64) []byte {
	if number < 0x80 {
		return append(dst, byte(number))
	}
	more := (bits.Len64(uint64(number)) - 2) / 5
	dst = append(dst, ^byte(0x7F>>more)|byte(number>>(6*more)))
	for i := more - 1; i >= 0; i-- {
		dst = append(dst, 0x80|byte(number>>(6*i))&0x3F)
	}
	return dst
}

func checksum8(header []byte) (sum byte) {
	for _, b := range header {
		sum ^= b
		for range 8 {
			sum = sum<<1 ^ 7*(sum>>7)
		}
	}
	return sum
}
