package wavfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-audio/wav"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func create(tb testing.TB, format audio.Format) (*Writer, string) {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "out.wav")
	w, err := Create(path, format, false)
	must(tb, err)
	tb.Cleanup(func() { _ = w.Close() })
	return w, path
}

// expectEverywhere checks that this package, sox and ffmpeg all find want in the file.
func expectEverywhere(t *testing.T, path string, want audio.Block) {
	t.Helper()
	expect(t, audiotest.Load(t, path), want, "")
	for _, program := range []string{"sox", "ffmpeg"} {
		audiotest.Equal(t, audiotest.Decode(t, program, path, len(want)), want)
	}
}

func TestWriteSilenceEqualsWritingZeros(t *testing.T) {
	sound := audiotest.Noise(1, 101)
	for _, encoding := range []audio.Encoding{audio.Int16, audio.Int24, audio.Float32, audio.Uint8, audio.ALaw} {
		for _, frames := range []int{0, 1, 20000} {
			format := audio.Format{Rate: 8000, Channels: 1, Encoding: encoding}
			quick, quickPath := create(t, format)
			plain, plainPath := create(t, format)
			must(t, errors.Join(quick.Write(sound), quick.WriteSilence(int64(frames)), quick.Write(sound), quick.WriteSilence(1), quick.Close()))
			must(t, errors.Join(plain.Write(sound), plain.Write(audio.NewBlock(1, frames)), plain.Write(sound), plain.Write(audio.NewBlock(1, 1)), plain.Close()))
			if !bytes.Equal(audiotest.Load(t, quickPath), audiotest.Load(t, plainPath)) {
				t.Errorf("%d frames of %s differ", frames, pcm.Name(encoding))
			}
		}
	}
}

func TestLabelComesBackAndLeavesTheAudioAlone(t *testing.T) {
	for _, label := range []string{"", "a", "four", "demix tracks Zoë.wav"} {
		path := filepath.Join(t.TempDir(), "a.wav")
		file, err := os.Create(path)
		must(t, err)
		w, err := NewWriter(file, audio.Format{Rate: 8000, Channels: 1, Encoding: audio.Float32}, label, Metadata{})
		must(t, err)
		must(t, errors.Join(w.Write(audio.NewBlock(1, 7)), w.Close()))
		data := audiotest.Load(t, path)
		r, err := NewReader(bytes.NewReader(data))
		if err != nil || r.Frames() != 7 || Label(data) != label || int(le.Uint32(data[4:]))+8 != len(data) {
			t.Errorf("%q came back as %q: %v", label, Label(data), err)
		}
	}
}

func TestToolsReadEveryEncoding(t *testing.T) {
	for e := range audio.Encoding(len(tags)) {
		for _, channels := range []int{1, 5} {
			t.Run(fmt.Sprint(pcm.Name(e), "x", channels), func(t *testing.T) {
				t.Parallel()
				in, want := audiotest.Noise(channels, 9001), audio.NewBlock(channels, 9001)
				pcm.Decode(want, audiotest.Bytes(in, e), e)
				path := filepath.Join(t.TempDir(), "out.wav")
				must(t, WriteFile(path, in, audio.Format{Rate: 8002, Channels: channels, Encoding: e}, false))
				expectEverywhere(t, path, want)
				if content := audiotest.Load(t, path); int(le.Uint32(content[4:])) != len(content)-8 || len(content)%2 == 1 {
					t.Errorf("the RIFF size is %d in a file of %d bytes", le.Uint32(content[4:]), len(content))
				}
			})
		}
	}
}

func TestGoAudioReadsIntegerFiles(t *testing.T) {
	in := audiotest.Noise(4, 100)
	for _, e := range []audio.Encoding{audio.Int16, audio.Int24, audio.Int32} {
		w, path := create(t, audio.Format{Rate: 44100, Channels: 4, Encoding: e})
		must(t, errors.Join(w.Write(in), w.Close()))
		decoded, err := wav.NewDecoder(bytes.NewReader(audiotest.Load(t, path))).FullPCMBuffer()
		must(t, err)
		if decoded.Format.SampleRate != 44100 {
			t.Errorf("the rate is %d", decoded.Format.SampleRate)
		}
		got := make(audio.Block, decoded.Format.NumChannels)
		for i, v := range decoded.Data {
			got[i%len(got)] = append(got[i%len(got)], float32(v)/float32(int64(1)<<(decoded.SourceBitDepth-1)))
		}
		audiotest.Equal(t, got, in)
	}
}

func TestUnclosedFileLacksAtMostHalfASecond(t *testing.T) {
	in := audiotest.Noise(1, 15000)
	w, path := create(t, audio.Format{Rate: 8002, Channels: 1, Encoding: audio.Int24})
	saved := 0
	for end := 500; end <= in.Frames(); end += 500 {
		must(t, w.Write(in.Slice(nil, end-500, end)))
		r, err := NewReader(bytes.NewReader(audiotest.Load(t, path)))
		must(t, err)
		saved = int(r.Frames())
		if end-saved > 4001 {
			t.Fatalf("%d of %d frames are in the file", saved, end)
		}
	}
	expectEverywhere(t, path, in.Slice(nil, 0, saved))
}

// A smallDisk fails in the middle of the write that would pass its size.
type smallDisk struct {
	Storage
	size int64
}

func (d smallDisk) WriteAt(p []byte, at int64) (int, error) {
	n, err := d.Storage.WriteAt(p[:min(int64(len(p)), d.size-at)], at)
	if err == nil && n < len(p) {
		err = syscall.ENOSPC
	}
	return n, err
}

func TestFullDiskLeavesAValidFile(t *testing.T) {
	in := audiotest.Noise(1, 20000)
	w, path := create(t, audio.Format{Rate: 8002, Channels: 1, Encoding: audio.Int24})
	w.file = smallDisk{w.file, 40000}
	for _, err := range []error{w.Write(in), w.Write(in), w.Close()} {
		if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "keeps the first 1.5 s") {
			t.Errorf("got %v", err)
		}
	}
	expectEverywhere(t, path, in.Slice(nil, 0, 3*4001))
}

func TestFileBecomesRF64At4GiB(t *testing.T) {
	const frameSize, before = 8, 1<<32 - 40000
	in := audiotest.Noise(2, 9000)
	w, path := create(t, audio.Format{Rate: 8000, Channels: 2, Encoding: audio.Float32})
	w.saved = before // Leaves a hole, which takes no room on the disk.
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	container := func() string {
		id := make([]byte, 4)
		_, err := file.ReadAt(id, 0)
		must(t, err)
		return string(id)
	}
	must(t, w.Write(in.Slice(nil, 0, 4000)))
	if container() != "RIFF" {
		t.Errorf("under 4 GiB the container is %s", container())
	}
	must(t, errors.Join(w.Write(in.Slice(nil, 4000, 9000)), w.Close()))
	if container() != "RF64" {
		t.Errorf("over 4 GiB the container is %s", container())
	}

	const frames = before/frameSize + 9000
	// Sox is left out, because it takes a minute over the hole.
	probed := audiotest.Run(t, "ffprobe -show_entries stream=duration_ts -of csv=p=0 FILE", path, nil)
	if got := strings.TrimSpace(string(probed)); got != fmt.Sprint(frames) {
		t.Errorf("ffprobe finds %s frames, want %d", got, frames)
	}
	r, err := NewReader(io.NewSectionReader(file, 0, int64(len(w.header))+w.saved))
	must(t, err)
	if r.Frames() != frames || r.data.header.dataSize != frames*frameSize {
		t.Errorf("read back %d frames and a size of %d, want %d frames", r.Frames(), r.data.header.dataSize, frames)
	}
}

func TestCreateOverwritesOnlyIfAsked(t *testing.T) {
	old := bytes.Repeat([]byte("old"), 1000)
	path, format := audiotest.Save(t, "out.wav", old), audio.Format{Rate: 8000, Channels: 2}
	if err := WriteFile(path, samples, format, false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	if err := WriteFile(path, samples, audio.Format{}, true); err == nil {
		t.Error("a format with no channels was accepted")
	}
	if !bytes.Equal(audiotest.Load(t, path), old) {
		t.Error("the file changed")
	}
	must(t, WriteFile(path, samples, format, true))
	expect(t, audiotest.Load(t, path), samples, "")
}

func TestStreamHoldsNothingBack(t *testing.T) {
	for _, e := range []audio.Encoding{audio.Int16, audio.Int24, audio.Float32} {
		var pipe bytes.Buffer
		w, err := NewStreamWriter(&pipe, audio.Format{Rate: 8000, Channels: 2, Encoding: e})
		must(t, err)
		must(t, w.Write(samples))
		audiotest.Expect(t, openPipe(t, pipe.Bytes()), samples)
		for _, command := range []string{"sox -D -t wav - -L -t s16 -", "ffmpeg -i - -f s16le -"} {
			if !bytes.Equal(audiotest.Run(t, command, "", pipe.Bytes()), audiotest.Bytes(samples, audio.Int16)) {
				t.Errorf("%s misread %s", command, pcm.Name(e))
			}
		}
	}
}

func TestWriteDoesNotAllocate(t *testing.T) {
	w, _ := create(t, audio.Format{Rate: 8000, Channels: 2})
	in := audiotest.Noise(2, 8000)
	if n := alloctest.Count(func() {
		for range 30 {
			_ = w.Write(in)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkWriteOneSecond(b *testing.B) {
	w, _ := create(b, audio.Format{Rate: 16000, Channels: 1})
	in := audiotest.Noise(1, 16000)
	for b.Loop() {
		must(b, w.Write(in))
	}
}
