package pcm_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/audio/pcm"
)

func TestAUFromAPipeIsRead(t *testing.T) {
	noise := audiotest.Noise(3, 2000)
	for _, codec := range []string{"s16be", "s24be", "s32be", "f32be", "f64be"} {
		au := audiotest.Run(t, "ffmpeg -f f32le -ar 16000 -ac 3 -i - -c:a pcm_"+codec+" -f au -", "", audiotest.Bytes(noise, audio.Float32))
		r, err := pcm.NewAUReader(iotest.OneByteReader(bytes.NewReader(au)))
		if err != nil || !pcm.DetectAU(au) || r.Format().Rate != 16000 || r.Frames() != -1 {
			t.Fatalf("%s: %v", codec, err)
		}
		audiotest.Expect(t, r, noise)
	}
}

// littleAU returns a header with the given offset, size, encoding, rate and channels.
func littleAU(fields ...uint32) []byte {
	header, _ := binary.Append([]byte("dns."), binary.LittleEndian, fields)
	return header
}

func TestLittleEndianAUKeepsToItsLength(t *testing.T) {
	noise := audiotest.Noise(2, 100)
	for _, claimed := range []int{60, 100, 150} {
		r, err := pcm.NewAUReader(bytes.NewReader(slices.Concat(littleAU(24, uint32(4*claimed), 3, 48000, 2), audiotest.Bytes(noise, audio.Int16))))
		if err != nil {
			t.Fatal(err)
		}
		audiotest.Expect(t, r, noise.Slice(nil, 0, min(claimed, 100)))
		if truncated := r.Notes() != nil; truncated != (claimed > 100) {
			t.Errorf("100 frames of %d gave the notes %q", claimed, r.Notes())
		}
	}
}

func TestDamagedAUIsRefused(t *testing.T) {
	for _, header := range [][]byte{
		littleAU(24, 0), littleAU(8, 0, 3, 16000, 2), littleAU(1<<31, 0, 3, 16000, 2), littleAU(100, 0, 3, 16000, 2),
		littleAU(24, 0, 23, 16000, 2), littleAU(24, 0, 3, 0, 2), littleAU(24, 0, 3, 16000, 0), littleAU(24, 0, 3, 16000, 1<<31),
	} {
		if _, err := pcm.NewAUReader(bytes.NewReader(header)); err == nil {
			t.Errorf("%x was accepted", header)
		}
	}
}

func TestParecsNamesAreKnown(t *testing.T) {
	native, reversed := "le", "be"
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		native, reversed = reversed, native
	}
	for parec, ffmpeg := range map[string]string{
		"float32le": "f32le", "float32be": "f32be", "float32ne": "f32" + native, "float32": "f32le", "s16ne": "s16" + native,
		"s32re": "s32" + reversed, "s24ne": "s24" + native, "ulaw": "mulaw", "MU_LAW": "mulaw", "A_LAW": "alaw",
	} {
		encoding, order, err := pcm.ParseRaw(parec)
		if wantEncoding, wantOrder, _ := pcm.ParseRaw(ffmpeg); err != nil || encoding != wantEncoding || order != wantOrder {
			t.Errorf("%s is %v in %v: %v", parec, encoding, order, err)
		}
	}
	if _, _, err := pcm.ParseRaw("s24-32le"); err == nil {
		t.Error("padded samples were accepted")
	}
}
