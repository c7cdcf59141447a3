package pcm_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

var rawNames = strings.Fields("s16le s16be s24le s24be s32le s32be f32le f32be f64le f64be u8 mulaw alaw")

func TestRawFormatsMatchFFmpeg(t *testing.T) {
	for _, name := range rawNames {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, order, err := pcm.ParseRaw(name)
			if err != nil {
				t.Fatal(err)
			}
			format := audio.Format{Rate: 8000, Channels: 3, Encoding: e}
			var raw bytes.Buffer
			if err := pcm.NewWriter(&raw, format, order).Write(audiotest.Noise(3, 12000)); err != nil {
				t.Fatal(err)
			}
			decoded := audiotest.Run(t, "ffmpeg -f "+name+" -ac 3 -i - -f f32le -", "", raw.Bytes())
			want := audio.NewBlock(3, 12000)
			pcm.Decode(want, decoded, audio.Float32)
			if pcm.Size(e) > 1 {
				audiotest.Equal(t, want, audiotest.Noise(3, 12000))
			}
			audiotest.Expect(t, pcm.NewReader(bytes.NewReader(raw.Bytes()), format, order), want)
			audiotest.Expect(t, pcm.NewReader(iotest.OneByteReader(&raw), format, order), want)
		})
	}
}

func roundTrip(b audio.Block, e audio.Encoding) audio.Block {
	out := audio.NewBlock(len(b), b.Frames())
	pcm.Decode(out, audiotest.Bytes(b, e), e)
	return out
}

func TestIntegersRoundAndClip(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	for e, step := range map[audio.Encoding]float32{
		audio.Uint8: 0x1p-7, audio.Int16: 0x1p-15, audio.Int24: 0x1p-23, audio.Int32: 0x1p-31,
	} {
		in := audio.Block{{1, 1.5, 1e30, inf, -1, -1.5, -inf, nan, 0.4 * step, 0.6 * step, -0.4 * step, -2.6 * step}}
		top := 1 - step
		audiotest.Equal(t, roundTrip(in, e), audio.Block{{top, top, top, top, -1, -1, -1, 0, 0, step, 0, -3 * step}})
	}
}

func TestKernelsConvertAsPlainGoDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	defer vec.UsePlain(false)
	for _, e := range []audio.Encoding{audio.Int16, audio.Int24, audio.Int32} {
		for trial := range 200 {
			in := audio.NewBlock(1+trial%5, 1+rng.IntN(8<<(trial%8)))
			for _, x := range in {
				for i := range x { // Many lie halfway between two steps.
					x[i] = float32(rng.IntN(1<<17-5)-(1<<16-2)) * []float32{0x1p-16, 0x1p-24, 0x1p-32, 1.4e-5}[rng.IntN(4)]
				}
			}
			if trial%3 == 0 {
				in[0][rng.IntN(in.Frames())] = []float32{1, -1.5, float32(math.NaN())}[rng.IntN(3)]
			}
			size := len(in) * in.Frames() * pcm.Size(e)
			convert := func(plain bool) ([]byte, audio.Block) {
				vec.UsePlain(plain)
				raw, out := bytes.Repeat([]byte{0xa5}, size+16), audio.NewBlock(len(in), in.Frames())
				pcm.Encode(raw, in, e)
				pcm.Decode(out, raw, e)
				return raw, out
			}
			raw, out := convert(false)
			wantRaw, want := convert(true)
			if !bytes.Equal(raw, wantRaw) {
				t.Fatalf("%s: the bytes of %d channels and %d frames differ", pcm.Name(e), len(in), in.Frames())
			}
			audiotest.Equal(t, out, want)
		}
	}
}

func TestCompandersStayCloseAndClip(t *testing.T) {
	ramp := audio.NewBlock(1, 1<<17)
	for i := range ramp[0] {
		ramp[0][i] = float32(i)/(1<<15) - 2
	}
	for _, e := range []audio.Encoding{audio.MuLaw, audio.ALaw} {
		for i, got := range roundTrip(ramp, e)[0] {
			want := min(1, max(-1, float64(ramp[0][i])))
			if math.Abs(float64(got)-want) > math.Abs(want)/32+0x1p-12 {
				t.Fatalf("%s turns %g into %g", pcm.Name(e), ramp[0][i], got)
			}
		}
	}
}

func TestReadReturnsWhatIsReady(t *testing.T) {
	want := audiotest.Noise(2, 3)
	raw := audiotest.Bytes(want, audio.Int24)
	pieces := io.MultiReader(bytes.NewReader(raw[:14]), bytes.NewReader(raw[14:]), strings.NewReader("ab"))
	r := pcm.NewReader(pieces, audio.Format{Rate: 8000, Channels: 2, Encoding: audio.Int24}, binary.LittleEndian)
	if n, err := r.Read(audio.NewBlock(2, 100)); n != 2 || err != nil {
		t.Fatalf("first Read returned %d and %v, want the 2 frames of the first piece", n, err)
	}
	audiotest.Expect(t, r, want.Slice(nil, 2, 3))
	if r.Leftover() != 2 {
		t.Errorf("%d bytes left over, want 2", r.Leftover())
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]audio.Encoding{
		"s16": audio.Int16, "S16_LE": audio.Int16, "S24_3LE": audio.Int24, "s24le": audio.Int24,
		"FLOAT_LE": audio.Float32, "FLOAT64_LE": audio.Float64, "MU_LAW": audio.MuLaw, "A_LAW": audio.ALaw,
	} {
		if got, err := pcm.ParseEncoding(name); got != want || err != nil {
			t.Errorf("%s is %s (%v), want %s", name, pcm.Name(got), err, pcm.Name(want))
		}
	}
	if _, err := pcm.ParseEncoding("s16be"); err == nil {
		t.Error("s16be was accepted for WAV")
	}
	for _, name := range []string{"", "mp3", "s8", "S24_LE"} {
		if _, _, err := pcm.ParseRaw(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

// loop returns a function that reads and writes one second of 16 kHz stereo.
func loop(tb testing.TB, name string) func() {
	e, order, err := pcm.ParseRaw(name)
	if err != nil {
		tb.Fatal(err)
	}
	format, block := audio.Format{Rate: 16000, Channels: 2, Encoding: e}, audio.NewBlock(2, 1000)
	var pipe bytes.Buffer
	r, w := pcm.NewReader(&pipe, format, order), pcm.NewWriter(&pipe, format, order)
	noise := audiotest.Noise(2, 1000)
	return func() {
		for range 16 {
			if err := w.Write(noise); err != nil {
				tb.Fatal(err)
			}
			if _, err := r.Read(block); err != nil {
				tb.Fatal(err)
			}
		}
	}
}

func TestStreamsDoNotAllocate(t *testing.T) {
	for _, name := range rawNames {
		if n := alloctest.Count(loop(t, name)); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkWriteAndReadOneSecond(b *testing.B) {
	for _, name := range []string{"s16le", "s24le", "f32le"} {
		b.Run(name, func(b *testing.B) {
			second := loop(b, name)
			for b.Loop() {
				second()
			}
		})
	}
}
