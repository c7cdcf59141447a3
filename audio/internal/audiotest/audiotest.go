// Package audiotest helps to test file formats against sox and ffmpeg.
package audiotest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// Noise returns the same noise on every call, in steps that 16 bits hold exactly.
func Noise(channels, frames int) audio.Block {
	random := rand.New(rand.NewPCG(1, 2))
	b := audio.NewBlock(channels, frames)
	for _, channel := range b {
		for i := range channel {
			channel[i] = float32(random.IntN(60000)-30000) / 32768
		}
	}
	return b
}

// Bytes returns b as raw little-endian samples.
func Bytes(b audio.Block, e audio.Encoding) []byte {
	raw := make([]byte, len(b)*b.Frames()*pcm.Size(e))
	pcm.Encode(raw, b, e)
	return raw
}

// Drain reads source to its end in blocks of varied length, and checks each Read against audio.Source's rules.
func Drain(tb testing.TB, source audio.Source) (audio.Block, error) {
	tb.Helper()
	all := make(audio.Block, source.Format().Channels)
	block := audio.NewBlock(len(all), 1000)
	for size := 1; ; size = size*7%block.Frames() + 1 {
		n, err := source.Read(block.Slice(nil, 0, size))
		if (n > 0) == (err != nil) || n > size {
			tb.Fatalf("Read of %d frames returned %d and %v", size, n, err)
		}
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return all, err
		}
		for c := range all {
			all[c] = append(all[c], block[c][:n]...)
		}
	}
}

// Expect fails the test unless source yields exactly want.
func Expect(tb testing.TB, source audio.Source, want audio.Block) {
	tb.Helper()
	got, err := Drain(tb, source)
	if err != nil {
		tb.Fatal(err)
	}
	Equal(tb, got, want)
}

// Equal fails the test unless the blocks are the same.
func Equal(tb testing.TB, got, want audio.Block) {
	tb.Helper()
	if len(got) != len(want) || got.Frames() != want.Frames() {
		tb.Fatalf("got %d channels of %d frames, want %d of %d", len(got), got.Frames(), len(want), want.Frames())
	}
	for c := range want {
		for i, x := range want[c] {
			if got[c][i] != x {
				tb.Fatalf("channel %d, frame %d is %g, want %g", c, i, got[c][i], x)
			}
		}
	}
}

// Run returns the output of a command, in which each word FILE stands for path.
func Run(tb testing.TB, command, path string, input []byte) []byte {
	tb.Helper()
	words := strings.Fields(command)
	for i, word := range words {
		if word == "FILE" {
			words[i] = path
		}
	}
	var messages bytes.Buffer
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &messages
	output, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", command, err, &messages)
	}
	return output
}

// Make returns what a command writes, to FILE or else to a pipe.
func Make(tb testing.TB, command string, input []byte) []byte {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "made")
	if output := Run(tb, command, path, input); len(output) > 0 {
		return output
	}
	return Load(tb, path)
}

// Decode returns the samples that "sox" or "ffmpeg" finds in a file.
func Decode(tb testing.TB, program, path string, channels int) audio.Block {
	tb.Helper()
	command := map[string]string{"sox": "sox FILE -L -t f64 -", "ffmpeg": "ffmpeg -i FILE -f f64le -"}[program]
	raw := Run(tb, command, path, nil)
	b := audio.NewBlock(channels, len(raw)/8/channels)
	pcm.Decode(b, raw, audio.Float64)
	return b
}

// Save writes a temporary file and returns its path.
func Save(tb testing.TB, name string, content []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, content, 0o666); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Load returns a file's content.
func Load(tb testing.TB, path string) []byte {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}
