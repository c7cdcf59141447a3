package wavfile

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
)

// expect reads content both as a file and as a pipe that delivers one byte at a time.
// The file must give a note containing note, or none if that is "".
func expect(t *testing.T, content []byte, want audio.Block, note string) {
	t.Helper()
	file, err := NewReader(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	if file.Frames() != int64(want.Frames()) {
		t.Errorf("Frames is %d, want %d", file.Frames(), want.Frames())
	}
	audiotest.Expect(t, file, want)
	if notes := strings.Join(file.Notes(), "\n"); !strings.Contains(notes, note) || note == "" && notes != "" {
		t.Errorf("notes are %q, want %q", notes, note)
	}
	audiotest.Expect(t, openPipe(t, content), want)
}

func openPipe(t *testing.T, content []byte) *Reader {
	t.Helper()
	r, err := NewReader(iotest.OneByteReader(bytes.NewReader(content)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReadsWhatToolsWrite(t *testing.T) {
	const (
		sox    = "sox -t s16 -r 8000 -c 3 - -t wav "
		ffmpeg = "ffmpeg -f s16le -ar 8000 -ac 3 -i - -f wav "
	)
	commands := []string{
		sox + "-", sox + "-b 24 -", sox + "-t wavpcm -b 24 FILE",
		ffmpeg + "-", ffmpeg + "-c:a pcm_f32le -", ffmpeg + "-rf64 always -c:a pcm_s24le FILE",
		ffmpeg + "-write_bext 1 -write_peak on -metadata title=odd FILE",
	}
	for _, form := range []string{"-b 8", "-b 16", "-b 24", "-b 32", "-e float -b 32", "-e float -b 64", "-e mu-law", "-e a-law"} {
		commands = append(commands, sox+form+" FILE", sox+"-B "+form+" FILE")
	}
	for _, codec := range strings.Fields("u8 s16le s24le s32le f32le f64le mulaw alaw") {
		commands = append(commands, ffmpeg+"-c:a pcm_"+codec+" FILE")
	}
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			want := audiotest.Noise(3, 1001)
			content := audiotest.Make(t, command, audiotest.Bytes(want, audio.Int16))
			if strings.Contains(command, "law") || strings.Contains(command, "8 FILE") { // These lose bits.
				want = audiotest.Decode(t, strings.Fields(command)[0], audiotest.Save(t, "a.wav", content), 3)
			}
			if !strings.HasSuffix(command, " -") {
				expect(t, content, want, "")
				return
			}
			expect(t, content, want, "unfinished header")
			pipe := openPipe(t, content)
			audiotest.Expect(t, pipe, want)
			if pipe.Notes() != nil {
				t.Errorf("a pipe's unknown length gave the note %q", pipe.Notes())
			}
		})
	}
}

func chunk(id string, body []byte) []byte {
	return slices.Concat(appendChunkHeader(nil, id, int64(len(body))), body, make([]byte, len(body)%2))
}

func riff(chunks ...[]byte) []byte {
	return chunk("RIFF", append([]byte("WAVE"), slices.Concat(chunks...)...))
}

func formatChunk(tag, channels uint16, rate uint32, blockAlign, bits uint16) []byte {
	b := le.AppendUint16(le.AppendUint16(nil, tag), channels)
	b = le.AppendUint32(le.AppendUint32(b, rate), rate*uint32(blockAlign))
	return chunk("fmt ", le.AppendUint16(le.AppendUint16(b, blockAlign), bits))
}

// withSize returns content with the size of its first chunk called id replaced.
func withSize(content []byte, id string, size uint32) []byte {
	content = slices.Clone(content)
	le.PutUint32(content[bytes.Index(content, []byte(id))+4:], size)
	return content
}

var (
	samples    = audiotest.Noise(2, 100)
	stereo     = formatChunk(tagPCM, 2, 8000, 4, 16)
	stereoData = chunk("data", audiotest.Bytes(samples, audio.Int16))
	plainFile  = riff(stereo, stereoData)
	oddChunk   = chunk("note", []byte("odd"))
	emptyDS64  = chunk("ds64", make([]byte, ds64Size))
)

// oddFiles all hold samples.
var oddFiles = map[string]struct {
	content []byte
	note    string
}{
	"12 bits":           {riff(formatChunk(tagPCM, 2, 8000, 4, 12), stereoData), ""},
	"20 bits":           {riff(formatChunk(tagPCM, 2, 8000, 6, 20), chunk("data", audiotest.Bytes(samples, audio.Int24))), ""},
	"chunks all around": {riff(oddChunk, stereo, oddChunk, stereoData, oddChunk), ""},
	"no pad byte":       {riff(stereo, oddChunk[:11], stereoData), ""},
	"lying INFO size":   {riff(chunk("LIST", []byte("INFOINAM\xf0\xff\xff\xff")), stereo, stereoData), ""},
	"appended tag":      {slices.Concat(plainFile, []byte("TAG"), make([]byte, 125)), ""},
	"cut in metadata":   {riff(stereo, stereoData, chunk("axml", make([]byte, 99)))[:len(plainFile)+20], ""},
	"wrong RIFF size":   {withSize(plainFile, "RIFF", 0), ""},
	"size 0":            {withSize(withSize(plainFile, "RIFF", 36), "data", 0), "unfinished header"},
	"size too small":    {withSize(plainFile, "data", 42), "unfinished header"},
	"size too large":    {withSize(plainFile, "data", 32000), "truncated: read the 0.013 s that remain of 1.000 s"},
	"size 3 GiB":        {withSize(plainFile, "data", 3<<30), "truncated"},
	"cut in a frame":    {append(withSize(plainFile, "data", 800), 1, 2, 3), "truncated"},
	"unfinished RF64":   {append([]byte("RF64"), withSize(riff(emptyDS64, stereo, stereoData), "data", unknownSize)[4:]...), "unfinished header"},
}

func TestOddFilesGiveAllTheirAudio(t *testing.T) {
	for name, file := range oddFiles {
		t.Run(name, func(t *testing.T) { expect(t, file.content, samples, file.note) })
	}
}

func TestRepeatedHeadersAreNotAudio(t *testing.T) {
	cutInAFrame := riff(stereo, chunk("data", append(audiotest.Bytes(samples, audio.Int16), 1, 2)))
	want := audio.Block{slices.Repeat(samples[0], 2), slices.Repeat(samples[1], 2)}
	audiotest.Expect(t, openPipe(t, slices.Concat(cutInAFrame, plainFile)), want)

	otherRate := riff(formatChunk(tagPCM, 2, 16000, 4, 16), stereoData)
	if _, err := audiotest.Drain(t, openPipe(t, slices.Concat(plainFile, otherRate))); err == nil {
		t.Error("a change of rate went unnoticed")
	}
}

// badFiles maps part of the error to the file that earns it.
var badFiles = map[string][]byte{
	"not a WAV":           []byte("RIFF\x04\x00\x00\x00AVI "),
	"ends before":         plainFile[:30],
	"more than 64 MiB":    withSize(riff(oddChunk, stereo, stereoData), "note", 0xFFFFFFF0),
	"MiB before":          withSize(plainFile, "fmt ", 0x7FFFFFFF),
	"only 2 bytes":        withSize(plainFile, "fmt ", 2),
	"0 channels":          riff(formatChunk(tagPCM, 0, 8000, 0, 16), stereoData),
	"65535 channels":      riff(formatChunk(tagPCM, 65535, 8000, 65535, 8), stereoData),
	"rate of 0 Hz":        riff(formatChunk(tagPCM, 2, 0, 4, 16), stereoData),
	"rate of 2000000000":  riff(formatChunk(tagPCM, 2, 2e9, 4, 16), stereoData),
	"frames of 6 bytes":   riff(formatChunk(tagPCM, 2, 8000, 6, 16), stereoData),
	"S24_LE":              riff(formatChunk(tagPCM, 2, 8000, 8, 24), stereoData),
	"size of 16 bits":     riff(formatChunk(tagFloat, 2, 8000, 4, 16), stereoData),
	"codec 0x0011":        riff(formatChunk(0x11, 2, 8000, 512, 4), stereoData),
	"names no sub-format": riff(formatChunk(tagExtensible, 2, 8000, 4, 16), stereoData),
	"no format chunk":     riff(stereoData, stereo),
	"two format chunks":   riff(stereo, stereo, stereoData),
}

func TestBadHeadersAreRefusedCheaply(t *testing.T) {
	for want, content := range badFiles {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := NewReader(bytes.NewReader(content))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		if size := after.TotalAlloc - before.TotalAlloc; size > 1<<20 {
			t.Errorf("%q: allocated %d bytes", want, size)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessHeaderIsRefused(t *testing.T) {
	_, err := NewReader(io.MultiReader(bytes.NewReader(riff()), zeros{}))
	if err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestReadErrorIsNotTheEnd(t *testing.T) {
	broken := errors.New("broken")
	for _, length := range []int{100, len(plainFile)} {
		r, err := NewReader(io.MultiReader(bytes.NewReader(plainFile[:length]), iotest.ErrReader(broken)))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := audiotest.Drain(t, r); !errors.Is(err, broken) {
			t.Errorf("after %d bytes: got %v", length, err)
		}
	}
}

// FuzzReader checks that Frames foretells what Read yields, and that a pipe gives what a file does.
func FuzzReader(f *testing.F) {
	for _, file := range oddFiles {
		f.Add(file.content)
	}
	for _, content := range badFiles {
		f.Add(content)
	}
	f.Add(slices.Concat(plainFile, plainFile))
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := NewReader(bytes.NewReader(content))
		if err != nil {
			return
		}
		got, err := audiotest.Drain(t, file)
		if file.Frames() >= 0 && (err != nil || file.Frames() != int64(got.Frames())) {
			t.Errorf("read %d frames of %d: %v", got.Frames(), file.Frames(), err)
		}
		piped, _ := audiotest.Drain(t, openPipe(t, content))
		if !bytes.Equal(audiotest.Bytes(piped, audio.Float32), audiotest.Bytes(got, audio.Float32)) {
			t.Error("a pipe gave other samples")
		}
	})
}
