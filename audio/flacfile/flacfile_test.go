package flacfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
)

const (
	sox    = "sox -t s16 -r 8000 -c 2 - -t flac "
	ffmpeg = "ffmpeg -f s16le -ar 8000 -ac 2 -i - -f flac "
	encode = "flac --force-raw-format --endian=little --sign=signed --channels=2 --sample-rate=8000 --no-padding -b 1000 "
)

var samples = audiotest.Noise(2, 4500)

func build(tb testing.TB, command string) []byte {
	tb.Helper()
	return audiotest.Make(tb, command, audiotest.Bytes(samples, audio.Int16))
}

func open(t *testing.T, content []byte) *Reader {
	t.Helper()
	r, err := NewReader(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReadsWhatToolsWrite(t *testing.T) {
	for command, want := range map[string]audio.Encoding{
		sox + "FILE": audio.Int16, sox + "-b 8 FILE": audio.Int16, sox + "-b 24 FILE": audio.Int24,
		ffmpeg + "-": audio.Int16, ffmpeg + "-sample_fmt s32 -ch_mode mid_side FILE": audio.Int24,
		encode + "--bps=16 -8 -o FILE -": audio.Int16,
	} {
		content := build(t, command)
		r := open(t, content)
		audiotest.Expect(t, r, audiotest.Decode(t, "ffmpeg", audiotest.Save(t, "a.flac", content), 2))
		if r.Format() != (audio.Format{Rate: 8000, Channels: 2, Encoding: want}) || r.Notes() != nil {
			t.Errorf("%s: format %v, notes %q", command, r.Format(), r.Notes())
		}
	}
}

func TestTruncatedFileGivesItsWholeFrames(t *testing.T) {
	for _, output := range []string{"-o FILE -", "-c -"} {
		content := build(t, encode+"--bps=16 "+output)
		cut := content[:len(content)*3/4]
		for _, content := range [][]byte{cut, slices.Concat(cut, make([]byte, 9000))} {
			r := open(t, content)
			audiotest.Expect(t, r, samples.Slice(nil, 0, 3000))
			if notes := strings.Join(r.Notes(), ""); !strings.Contains(notes, "truncated: read the 0.375 s") {
				t.Errorf("notes are %q", notes)
			}
		}
	}
}

func TestAStreamOfUnknownLengthIsWholeWhateverTrailsIt(t *testing.T) {
	corrections := bytes.Repeat([]byte{0x5A}, 27)
	r := open(t, slices.Concat(build(t, encode+"--bps=16 -c -"), corrections))
	audiotest.Expect(t, r, samples)
	if r.Notes() != nil {
		t.Errorf("notes are %q", r.Notes())
	}
}

func TestTrailingTagIsIgnored(t *testing.T) {
	r := open(t, slices.Concat(build(t, sox+"FILE"), []byte("TAG"), make([]byte, 125)))
	audiotest.Expect(t, r, samples)
	if r.Notes() != nil {
		t.Errorf("notes are %q", r.Notes())
	}
}

func TestDamageIsAnError(t *testing.T) {
	content := build(t, encode+"--bps=16 -o FILE -")
	content[len(content)/3] ^= 4
	if _, err := audiotest.Drain(t, open(t, content)); err == nil || !strings.Contains(err.Error(), "at 0.125 s") {
		t.Errorf("got %v", err)
	}
}

func TestLyingHeadersAreRefused(t *testing.T) {
	content := build(t, sox+"FILE")
	for name, at := range map[string]int{"block type": 4, "rate": 18, "channels": 20} {
		lie := slices.Clone(content)
		lie[at] ^= 4
		if _, err := NewReader(bytes.NewReader(lie)); err == nil {
			t.Errorf("a wrong %s was accepted", name)
		}
	}
}

func Test32BitsAreUnsupported(t *testing.T) {
	if _, err := NewReader(bytes.NewReader(build(t, encode+"--bps=32 -o FILE -"))); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestReadsRatesAndDepthsThatAHeaderSpellsOut(t *testing.T) {
	for _, rate := range []string{"24000", "11000", "11025", "70010", "96001"} {
		audiotest.Expect(t, open(t, build(t, strings.Replace(encode, "8000", rate, 1)+"--lax --bps=16 -o FILE -")), samples)
	}
	wav := audiotest.Make(t, "sox -t s16 -r 8000 -c 2 - -b 24 -t wav FILE", audiotest.Bytes(samples, audio.Int16))
	wav[bytes.Index(wav, []byte("fmt "))+26] = 20 // The valid bits.
	r := open(t, audiotest.Make(t, "flac -o FILE -", wav))
	if audiotest.Expect(t, r, samples); r.depth != 20 {
		t.Errorf("the file has %d bits", r.depth)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(audiotest.Make(f, "sox -n -r 8000 -c 2 -b 16 -t flac FILE synth 0.02 sine 300", nil))
	f.Add([]byte("fLaC\x86\x00\x00\x20"))
	f.Fuzz(func(t *testing.T, content []byte) {
		r, err := NewReader(bytes.NewReader(content))
		if err != nil {
			return
		}
		claimed := r.Frames()
		if got, err := audiotest.Drain(t, r); err == nil && int64(got.Frames()) < claimed && r.Notes() == nil {
			t.Errorf("read %d of %d frames without a note", got.Frames(), claimed)
		}
	})
}
