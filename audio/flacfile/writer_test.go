package flacfile

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/testdata"
)

// varied returns stretches of silence, tones and noise up to beyond full scale, and the same as the format holds them.
func varied(random *rand.Rand, format audio.Format, frames int) (samples, rounded audio.Block) {
	samples, rounded = audio.NewBlock(format.Channels, frames), audio.NewBlock(format.Channels, frames)
	for _, x := range samples {
		var tone, noise float64
		for i := range x {
			if i == 0 || random.IntN(5000) == 0 {
				tone, noise = float64(random.IntN(2)), []float64{0, 0, 1e-4, 2}[random.IntN(4)]
			}
			x[i] = float32(tone*math.Sin(0.05*float64(i)) + noise*random.NormFloat64())
		}
	}
	pcm.Decode(rounded, audiotest.Bytes(samples, format.Encoding), format.Encoding)
	return samples, rounded
}

func TestWhatIsWrittenPassesFlacsOwnTestAndReadsBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, frames := range []int{1, 2, 5, 4096, 4097, 4111, 30000, 50000} {
		format := audio.Format{Rate: []int{8000, 44100, 192000, 96001}[i/2], Channels: 1 + i%3, Encoding: []audio.Encoding{audio.Int16, audio.Int24}[i%2]}
		samples, want := varied(random, format, frames)
		file, err := os.Create(filepath.Join(t.TempDir(), "a.flac"))
		if err != nil {
			t.Fatal(err)
		}
		w, err := NewWriter(file, format, "mine\x00\x00", [][2]string{{"TITLE", "Zoë"}})
		if err != nil {
			t.Fatal(err)
		}
		cut := random.IntN(frames)
		if err := cmp.Or(w.Write(samples.Slice(nil, 0, cut)), w.Write(samples.Slice(nil, cut, frames)), w.Close(), file.Close()); err != nil {
			t.Fatal(err)
		}
		if said, err := exec.CommandContext(t.Context(), "flac", "--test", "--silent", "--warnings-as-errors", file.Name()).CombinedOutput(); err != nil || len(said) > 0 {
			t.Errorf("%d frames of %v: %v: %s", frames, format, err, said)
		}
		content, _ := os.ReadFile(file.Name())
		r := open(t, content)
		if r.Format() != format || r.Frames() != int64(frames) || Label(content) != "mine" || !bytes.Contains(content, []byte("TITLE=Zoë")) {
			t.Errorf("%d frames of %v came back as %d of %v, with the label %q", frames, format, r.Frames(), r.Format(), Label(content))
		}
		audiotest.Expect(t, r, want)
	}
}

func TestAnUnfinishedFileHoldsItsFullBlocksAndSpeechShrinks(t *testing.T) {
	speech, format := audio.Block{testdata.Voice(0)[:20*blockFrames+9]}, audio.Format{Rate: 16000, Channels: 1, Encoding: audio.Int16}
	var file bytes.Buffer
	w, err := NewWriter(&file, format, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Write(speech); err != nil {
		t.Fatal(err)
	}
	decoded := audiotest.Decode(t, "ffmpeg", audiotest.Save(t, "a.flac", file.Bytes()), 1)
	if share := float64(file.Len()) / (2 * 20 * blockFrames); decoded.Frames() != 20*blockFrames || share > 0.7 || Label(file.Bytes()) != "" {
		t.Errorf("ffmpeg finds %d frames, in %.2f of their size", decoded.Frames(), share)
	}
}

func TestLongSilenceKeepsWhatFollowsInItsPlace(t *testing.T) {
	const silence = mostSummedSilence + 1000
	file, err := os.Create(filepath.Join(t.TempDir(), "a.flac"))
	if err != nil {
		t.Fatal(err)
	}
	w, err := NewWriter(file, audio.Format{Rate: 48000, Channels: 1, Encoding: audio.Int16}, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(w.Write(audio.Block{{0.25}}), w.WriteSilence(silence), w.Write(audio.Block{{0.5}}), w.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	end, err := exec.CommandContext(t.Context(), "flac", "-dcs", "--force-raw-format", "--endian=big", "--sign=signed", fmt.Sprint("--skip=", silence), file.Name()).Output()
	if content, _ := os.ReadFile(file.Name()); err != nil || string(end) != "\x00\x00\x40\x00" || open(t, content).Frames() != silence+2 {
		t.Errorf("the file ends in %x: %v", end, err)
	}
	if said, err := exec.CommandContext(t.Context(), "flac", "--test", "--silent", file.Name()).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, said)
	}
}

func TestFrameNumbersAreCodedAsUTF8(t *testing.T) {
	for _, number := range []rune{0, 0x7F, 0x80, 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF} {
		if got := appendNumber(nil, int64(number)); string(got) != string(number) {
			t.Errorf("%#x became %x", number, got)
		}
	}
}
