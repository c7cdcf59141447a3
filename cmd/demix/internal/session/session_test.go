package session

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const testRate = 16000

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bursts returns a second of noise that comes and goes, and is unlike that of any other seed.
func bursts(seed uint64) []float32 {
	random, x := rand.New(rand.NewPCG(seed, 0)), make([]float32, testRate)
	for burst := range slices.Chunk(x, testRate/20) {
		gain := 0.002 + 0.1*random.Float64()*random.Float64()
		for i := range burst {
			burst[i] = float32(gain * random.NormFloat64())
		}
	}
	return x
}

func mixOf(channels ...[]float32) []float32 {
	mix := make([]float32, testRate)
	for _, x := range channels {
		vec.MulAdd(mix, x, 0.5)
	}
	return mix
}

// saved writes a file into the working directory, and returns its name.
func saved(t *testing.T, name string, channels ...[]float32) string {
	t.Helper()
	must(t, wavfile.WriteFile(name, channels, audio.Format{Rate: testRate, Channels: len(channels), Encoding: audio.Int24}, true))
	return name
}

func opened(t *testing.T, paths ...string) input {
	t.Helper()
	in, err := Files{Paths: paths}.open(nil)
	must(t, err)
	t.Cleanup(func() { must(t, in.close()) })
	return in
}

func sessionOn(t *testing.T, c Config, paths ...string) *session {
	t.Helper()
	c.Separation.Engine = iva.Engine
	s, err := newSession(c, opened(t, paths...))
	must(t, err)
	t.Cleanup(func() { s.separator.Close() })
	return s
}

// A recorder is a sink that keeps its first channel.
type recorder struct{ samples []float32 }

func (r *recorder) Write(src audio.Block) error {
	r.samples = append(r.samples, src[0]...)
	return nil
}

func TestOnlyACompleteRunReplacesEarlierFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	saved(t, "in.wav", bursts(1), bursts(2))
	for name, c := range map[string]struct {
		earlier     bool
		stopAfter   int // Frames, or -1 for never.
		said, files string
		replaced    bool
	}{
		"complete":           {true, -1, "Separated 1s from 2 microphones into", "track-1.wav track-2.wav", true},
		"stopped at the end": {true, testRate, "Separated 1s", "track-1.wav track-2.wav", true},
		"stopped at once":    {true, 0, nothingSaved, "track-1.wav", false},
		"stopped":            {true, testRate / 2, "the earlier files are as they were", "track-1.wav", false},
		"stopped, and first": {false, testRate / 2, "of 1s from 2 microphones into", "track-1.wav track-2.wav", true},
	} {
		var said bytes.Buffer
		out := t.TempDir()
		if c.earlier {
			saved(t, out+"/track-1.wav", bursts(3)[:100])
		}
		before, _ := os.ReadFile(out + "/track-1.wav")
		s := sessionOn(t, Config{Out: out, Force: true, Stderr: &said}, "in.wav")
		ctx, stop := context.WithCancel(t.Context())
		s.job.Source = &stoppingSource{Source: s.job.Source, left: c.stopAfter, stop: stop}
		must(t, s.runAndSummarise(ctx))
		stop()
		after, _ := os.ReadFile(out + "/track-1.wav")
		if files := wavsIn(t, out); !strings.Contains(said.String(), c.said) || files != c.files || bytes.Equal(before, after) == c.replaced {
			t.Errorf("%s: there are %s, track 1 went from %d to %d bytes, and it said: %s", name, files, len(before), len(after), &said)
		}
	}
}

// A stoppingSource ends, and stops its run, once no frames are left.
type stoppingSource struct {
	audio.Source
	left int
	stop func()
}

func (s *stoppingSource) Read(dst audio.Block) (int, error) {
	if s.left == 0 {
		s.stop()
		return 0, io.EOF
	}
	if s.left > 0 {
		dst = dst.Slice(nil, 0, min(s.left, dst.Frames()))
	}
	n, err := s.Source.Read(dst)
	s.left -= n
	return n, err
}

func wavsIn(t *testing.T, folder string) string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".wav") {
			names = append(names, entry.Name())
		}
	}
	return strings.Join(names, " ")
}

func TestOnlyATrackThatExistsCanBeChosen(t *testing.T) {
	t.Chdir(t.TempDir())
	s := sessionOn(t, Config{Out: Piped}, saved(t, "in.wav", bursts(1), bursts(2)))
	for track, exists := range map[job.Track]bool{2: true, 3: false, job.Loudest: true, job.NoTrack: true} {
		if err := s.checkTrack("--track", track); (err == nil) != exists {
			t.Errorf("track %v: %v", track, err)
		}
	}
}
