package recording

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/testdata"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, paths ...string) *Recording {
	tb.Helper()
	r, err := Open(paths...)
	must(tb, err)
	tb.Cleanup(func() { must(tb, r.Close()) })
	return r
}

// save writes samples to a temporary WAV file and returns its path.
func save(tb testing.TB, samples audio.Block, rate int, e audio.Encoding) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "mic.wav")
	must(tb, wavfile.WriteFile(path, samples, audio.Format{Rate: rate, Channels: len(samples), Encoding: e}, false))
	return path
}

var noise = audiotest.Noise(2, 5000)

// encode returns noise in the form that ffmpeg's options name.
func encode(t *testing.T, options string) []byte {
	t.Helper()
	return audiotest.Make(t, "ffmpeg -f s16le -ar 16000 -ac 2 -i - "+options+" FILE", audiotest.Bytes(noise, audio.Int16))
}

func TestFormatIsToldByContent(t *testing.T) {
	id3 := append([]byte("ID3\x04\x00\x00\x00\x00\x40\x01"), make([]byte, 0x40<<7+1)...)
	wav, flac := encode(t, "-f wav"), encode(t, "-f flac")
	for _, content := range [][]byte{wav, flac, slices.Concat(id3, wav), slices.Concat(id3, flac)} {
		file := open(t, audiotest.Save(t, "misnamed.mp3", content))
		if file.Frames() != 5000 || file.Format() != (audio.Format{Rate: 16000, Channels: 2}) {
			t.Errorf("%d frames of %v", file.Frames(), file.Format())
		}
		all, err := ReadAll(file)
		must(t, err)
		audiotest.Equal(t, all, noise)

		stream, err := OpenReader(bytes.NewBuffer(content), "standard input")
		must(t, err)
		audiotest.Expect(t, stream, noise)
	}
}

func TestBadInputGetsOneClearLine(t *testing.T) {
	good := save(t, noise, 16000, audio.Int16)
	for want, path := range map[string]string{
		"missing.wav: ":      filepath.Join(t.TempDir(), "missing.wav"),
		"is a folder":        t.TempDir(),
		"is empty":           audiotest.Save(t, "a.wav", nil),
		"ffmpeg cannot read": audiotest.Save(t, "a.wav", []byte("some words")),
		"but no audio":       save(t, audio.NewBlock(2, 0), 16000, audio.Int16),
		"damaged WAV header": audiotest.Save(t, "a.wav", audiotest.Load(t, good)[:20]),
		"damaged FLAC":       audiotest.Save(t, "a.flac", []byte("fLaC")),
	} {
		for _, paths := range [][]string{{path}, {good, path}} {
			_, err := Open(paths...)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path+": ") ||
				strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v, want one line with the name and %q", err, want)
			}
		}
	}
}

func TestOtherFormatsAreReadInTime(t *testing.T) {
	voice := audio.Block{testdata.Voice(0)[:3*rate], testdata.Voice(1)[:3*rate]}
	for name, c := range map[string]struct {
		options  string
		encoding audio.Encoding
	}{
		"-y it's $(a) `b`.mp3": {"-f mp3", audio.Float32},
		"concat:take 12.aiff":  {"-f aiff", audio.Int16},
		"two\nlines.m4a":       {"-f mp4", audio.Float32},
		"adpcm.wav":            {"-c:a adpcm_ms -f wav", audio.Int16},
		"a.w64":                {"-c:a pcm_s24le -f w64", audio.Int24},
		"a.ogg":                {"-c:a libvorbis -f ogg", audio.Float32},
		"a.opus":               {"-c:a libopus -f opus", audio.Float32},
	} {
		t.Chdir(t.TempDir())
		content := audiotest.Make(t, "ffmpeg -f s16le -ar 16000 -ac 2 -i - "+c.options+" FILE", audiotest.Bytes(voice, audio.Int16))
		must(t, os.WriteFile(name, content, 0o666))
		r := open(t, name)
		all, err := ReadAll(r)
		must(t, errors.Join(err, r.Rewind()))
		again, err := ReadAll(r)
		must(t, err)
		audiotest.Equal(t, again, all)
		got := resample.Block(all, r.Format().Rate, rate)
		if db := snr(got[1][:3*rate], voice[1]); db < 10 || r.Format().Encoding != c.encoding || r.Frames() != int64(all.Frames()) || r.Notes() != nil {
			t.Errorf("%q is within %.1f dB, with %d frames of %v", name, db, r.Frames(), r.Format())
		}
	}
}

func TestEveryStreamOfAVideoBecomesChannels(t *testing.T) {
	stereo, mono := save(t, noise, rate, audio.Int16), save(t, audio.Block{noise[1][:1000]}, rate, audio.Int16)
	video := audiotest.Make(t, "ffmpeg -f lavfi -i color=size=16x16:duration=1 -itsoffset 0.25 -i "+mono+" -i "+stereo+
		" -map 0 -map 1 -map 2 -c:v ffv1 -c:a pcm_s16le -f matroska FILE", nil)
	got, err := ReadAll(open(t, audiotest.Save(t, "a.mkv", video)))
	must(t, err)
	audiotest.Equal(t, got, audio.Block{slices.Concat(make([]float32, rate/4), noise[1][:1000]), noise[0], noise[1]})
}

func TestFilesWithoutSoundAreErrors(t *testing.T) {
	_, err := Open(audiotest.Save(t, "a.mkv", audiotest.Make(t, "ffmpeg -f lavfi -i color=size=16x16:duration=1 -c:v ffv1 -f matroska FILE", nil)))
	if err == nil || !strings.Contains(err.Error(), "holds no audio") {
		t.Errorf("a silent film gave %v", err)
	}
	if _, err := ReadAll(open(t, audiotest.Save(t, "a.aiff", encode(t, "-t 0 -f aiff")))); err == nil || !strings.Contains(err.Error(), "to nothing") {
		t.Errorf("an empty stream gave %v", err)
	}
}

func TestWithoutFFmpegOneMessageNamesAllThatNeedIt(t *testing.T) {
	mp3, ogg := audiotest.Save(t, "a.mp3", encode(t, "-f mp3")), audiotest.Save(t, "b.ogg", encode(t, "-f ogg"))
	t.Setenv("PATH", t.TempDir())
	_, err := Open(mp3, save(t, noise, rate, audio.Int16), ogg)
	if err == nil || !strings.HasPrefix(err.Error(), mp3+", "+ogg+": ") || !strings.Contains(err.Error(), "install ffmpeg") {
		t.Errorf("got %v", err)
	}
}

func TestSuggestedPipeConvertsTheStream(t *testing.T) {
	aiff := encode(t, "-f aiff")
	_, err := OpenReader(bytes.NewBuffer(aiff), "standard input")
	if err == nil {
		t.Fatal("AIFF was accepted")
	}
	_, command, _ := strings.Cut(err.Error(), "pipe it through: ")
	r, err := OpenReader(bytes.NewBuffer(audiotest.Run(t, command, "", aiff)), "standard input")
	must(t, err)
	audiotest.Expect(t, r, noise)
}

func TestTruncationIsNotedOnce(t *testing.T) {
	first := save(t, noise, 16000, audio.Int16)
	content := audiotest.Load(t, first)
	cut := audiotest.Save(t, "cut.wav", content[:len(content)-401])
	for _, paths := range [][]string{{cut}, {first, cut}, {cut, cut}} {
		r := open(t, paths...)
		_, err := ReadAll(r)
		must(t, err)
		if notes := r.Notes(); len(notes) == 0 || !strings.HasPrefix(notes[0], cut+": truncated") {
			t.Errorf("notes are %q", notes)
		}
		if again := r.Notes(); again != nil {
			t.Errorf("notes came again: %q", again)
		}
	}
}

func TestPickedChannels(t *testing.T) {
	six := audiotest.Noise(6, 5000)
	path := save(t, six, 16000, audio.Int16)
	for list, want := range map[string]audio.Block{"2-5": six[1:5], "6, 1,3-4": {six[5], six[0], six[2], six[3]}} {
		channels, err := ParseChannels(list, 6)
		must(t, err)
		audiotest.Expect(t, Pick(open(t, path), channels), want)
	}
	for _, list := range []string{"", "0-3", "7", "5-2", "1,,2", "1-2,2", "-1", "a", "1-99999999999"} {
		if _, err := ParseChannels(list, 6); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}

func TestAStoppedAlignmentBlamesNoFile(t *testing.T) {
	aiff := audiotest.Save(t, "a.aiff", audiotest.Make(t, "ffmpeg -f lavfi -i anoisesrc=duration=60:sample_rate=8000 -f aiff FILE", nil))
	r, err := OpenUnaligned(aiff, aiff)
	must(t, err)
	defer r.Close()
	ctx, stop := context.WithCancel(t.Context())
	if err := r.Align(ctx, func(float64) { stop() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
