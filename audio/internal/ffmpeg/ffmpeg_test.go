package ffmpeg

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	rate  = 48000
	noise = " -f lavfi -i anoisesrc=duration=1:sample_rate=48000:seed=1 "
)

func read(t *testing.T, content []byte) (audio.Block, []string) {
	t.Helper()
	f, err := Probe(t.Context(), audiotest.Save(t, "upload", content))
	if err != nil {
		t.Fatal(err)
	}
	r := f.NewReader(t.Context())
	all, err := audiotest.Drain(t, r)
	if err != nil {
		t.Fatal(err)
	}
	return all, r.Notes()
}

// tones returns half a second of a tone for each channel, low enough for a subwoofer's.
func tones(channels int) audio.Block {
	b := audio.NewBlock(channels, rate/2)
	for c := range b {
		for i := range b[c] {
			b[c][i] = float32(0.3 * math.Sin(2*math.Pi*float64((40+8*c)*i)/rate))
		}
	}
	return b
}

func wantTones(t *testing.T, form string, content []byte, channels int) {
	t.Helper()
	got, _ := read(t, content)
	for c, tone := range tones(channels) {
		wrong := slices.Clone(tone[:rate/3])
		vec.MulAdd(wrong, got[c], -1)
		if db := 10 * math.Log10(float64(vec.Dot(wrong, wrong)/vec.Dot(tone[:rate/3], tone))); !(db < -20) {
			t.Errorf("%s: channel %d is wrong by %.1f dB", form, c+1, db)
		}
	}
}

func TestChannelsAreNeitherMixedNorMoved(t *testing.T) {
	const ffmpeg = "ffmpeg -f s16le -ar 48000 -ch_layout "
	encode := func(command string, channels int) []byte {
		return audiotest.Make(t, command, audiotest.Bytes(tones(channels), audio.Int16))
	}
	for command, channels := range map[string]int{
		ffmpeg + "quad -i - -f ogg FILE":                     4,
		ffmpeg + "3.0 -i - -f ogg FILE":                      3,
		ffmpeg + "7.1(wide) -i - -c:a pcm_s16le -f mov FILE": 8,
		"sox -t s16 -r 48000 -c 7 - -t ogg FILE":             7,
	} {
		wantTones(t, command, encode(command, channels), channels)
	}

	const familyAt, ambisonic = 18, 2 // In Opus's header.
	opus := encode(ffmpeg+"quad -i - -c:a libopus -mapping_family 255 -write_crc32 0 -f matroska FILE", 4)
	opus[bytes.Index(opus, []byte("OpusHead"))+familyAt] = ambisonic
	wantTones(t, "ambisonic Opus", opus, 4)
}

func TestAStreamThatCannotBeDecodedIsLeftOut(t *testing.T) {
	for which, codecs := range []string{"-c:a:0 pcm_s16le -c:a:1 alac", "-c:a:0 alac -c:a:1 pcm_s16le"} {
		movie := audiotest.Make(t, "ffmpeg"+noise+"-map 0 -map 0 "+codecs+" -f mov FILE", nil)
		copy(movie[bytes.LastIndex(movie, []byte("sowt")):], "apac")
		got, notes := read(t, movie)
		if len(got) != 1 || got.Frames() != rate || len(notes) != 1 || !strings.Contains(notes[0], fmt.Sprintf("stream %d of 2 is left out", which+1)) {
			t.Errorf("%d channels of %d frames, with %q", len(got), got.Frames(), notes)
		}
	}
}

func TestLateStartsInATransportStreamAreKept(t *testing.T) {
	got, notes := read(t, audiotest.Make(t, "ffmpeg -f lavfi -i color=size=16x16:duration=14 -itsoffset 0.5"+noise+"-itsoffset 12"+noise+
		"-map 0 -map 1 -map 2 -c:a aac -f mpegts FILE", nil))
	if len(got) != 2 || notes != nil {
		t.Fatalf("%d channels, with %q", len(got), notes)
	}
	for c, want := range []float64{0.5, 12} {
		if start := float64(slices.IndexFunc(got[c], func(x float32) bool { return x > 0.5 })) / rate; math.Abs(start-want) > 0.005 {
			t.Errorf("stream %d starts at %.3f s, want %g", c+1, start, want)
		}
	}
}

func TestAChangeOfChannelsAddsNoTime(t *testing.T) {
	stereo, surround := audiotest.Make(t, "ffmpeg"+noise+"-ac 2 -f ac3 FILE", nil), audiotest.Make(t, "ffmpeg"+noise+"-ac 6 -f ac3 FILE", nil)
	if got, _ := read(t, slices.Concat(stereo, surround)); math.Abs(float64(got.Frames())/rate-2) > 0.1 {
		t.Errorf("2 s became %d frames", got.Frames())
	}
}

func TestOnlyACutMP3IsSaidToBeTruncated(t *testing.T) {
	whole := audiotest.Make(t, "ffmpeg"+noise+"-f mp3 FILE", nil)
	if _, notes := read(t, whole[:len(whole)/2]); len(notes) != 1 || !strings.HasPrefix(notes[0], "truncated: read the 0.4") {
		t.Errorf("half of it gave %q", notes)
	}
	// Its length is guessed from the bit rate of its quiet start, and so is far too long.
	headless := audiotest.Make(t, "ffmpeg"+noise+"-af adelay=2000 -q:a 0 -write_xing 0 -f mp3 FILE", nil)
	for _, content := range [][]byte{whole, headless} {
		if _, notes := read(t, content); notes != nil {
			t.Errorf("a whole file gave %q", notes)
		}
	}
}

func TestAPlaylistIsNotAudio(t *testing.T) {
	t.Chdir(t.TempDir())
	audiotest.Run(t, "ffmpeg"+noise+"FILE", "other.mp3", nil)
	const hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\nother.mp3\n"
	for name, text := range map[string]string{
		"upload.wav": hls + "#EXT-X-ENDLIST\n", "endless.m3u8": hls, "list.wav": "ffconcat version 1.0\nfile other.mp3\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Probe(t.Context(), name); err == nil || !strings.Contains(err.Error(), "playlist") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestAnErrorGivesItsCause(t *testing.T) {
	movie := audiotest.Make(t, "ffmpeg"+noise+"-f mp4 FILE", nil)
	if _, err := Probe(t.Context(), audiotest.Save(t, "cut.m4a", movie[:len(movie)/2])); err == nil || !strings.HasSuffix(err.Error(), "it: moov atom not found") {
		t.Errorf("got %v", err)
	}
}

func TestAnMP3IsDescribedAsFFprobeDoes(t *testing.T) {
	for _, form := range []string{"-ac 1", "-ac 2 -ar 44100 -q:a 2", "-ac 2 -ar 32000", "-ac 1 -ar 22050", "-ac 2 -ar 16000", "-ac 1 -ar 8000"} {
		content := audiotest.Make(t, "ffmpeg"+noise+form+" -id3v2_version 0 -f mp3 FILE", nil)
		path, size := audiotest.Save(t, "upload", content), int64(len(content))
		want, err := Probe(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		// Later versions of ffprobe leave the encoder's padding out.
		if got := DescribeMP3(path, content, size); got == nil || got.format != want.format || math.Abs(got.seconds-want.seconds) > lengthDoubt {
			t.Errorf("%s: got %+v, want %+v", form, got, want)
		}
		if DescribeMP3(path, content, size/2) != nil || DescribeMP3(path, content, 2*size) != nil {
			t.Errorf("%s: a cut or joined file was taken at its word", form)
		}
	}
}
