package session

import (
	"os"
	"testing"

	"github.com/demix-audio/demix/internal/job"
)

func TestTheForegroundIsAloneOnlyIfNoOtherTrackIsUsed(t *testing.T) {
	for name, c := range map[string]struct {
		Config
		want bool
	}{
		"no output":                    {Config{Track: job.Foreground}, false},
		"written":                      {Config{Out: "out", Track: job.Foreground}, true},
		"written and played":           {Config{Out: "out", Track: job.Foreground, Listen: job.Foreground}, true},
		"another is played":            {Config{Out: "out", Track: job.Foreground, Listen: 1}, false},
		"a virtual microphone":         {Config{VirtualMic: "mic"}, true},
		"that, of another track":       {Config{VirtualMic: "mic", Track: job.Loudest}, false},
		"that, and all tracks written": {Config{VirtualMic: "mic", Out: "out"}, false},
	} {
		if got := c.foregroundOnly(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestEachPipedOutputCounts(t *testing.T) {
	for want, c := range []Config{{Out: "out"}, {RTTM: Piped, Events: "events"}, {Out: Piped, Events: Piped}} {
		if got := c.PipedOutputs(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestOutIsAFileOnlyForOneTrack(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("folder.wav", 0o700))
	for _, c := range []struct {
		out   string
		track job.Track
		want  bool
	}{{"a.WAV", 1, true}, {"a.wav", job.Loudest, true}, {"a.wav", job.NoTrack, false}, {"a", 1, false}, {"folder.wav", 1, false}} {
		if config := (Config{Out: c.out, Track: c.track}); config.OutIsFile() != c.want {
			t.Errorf("%+v is wrong", c)
		}
	}
}
