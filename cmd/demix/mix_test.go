package main

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/scenefile"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/testdata"
)

// dryVoices moves to a new folder that holds ann.wav, 3 s of mono at 16 kHz, and bob.wav, 2 s of
// stereo at 8 kHz.
func dryVoices(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	bob := resample.Block(audio.Block{testdata.Voice(1)[:32000]}, 16000, 8000)[0]
	saveWAV(t, "ann.wav", audio.Block{testdata.Voice(0)[:48000]}, audio.Int16)
	saveWAV(t, "silence.wav", audio.NewBlock(1, 100), audio.Int16)
	must(t, wavfile.WriteFile("bob.wav", audio.Block{bob, bob}, audio.Format{Rate: 8000, Channels: 2}, false))
}

// A clip is a whole audio file in memory.
type clip struct {
	path     string
	samples  audio.Block
	rate     int
	encoding audio.Encoding
}

func mustReadClips(t *testing.T, paths ...string) (clips []clip) {
	t.Helper()
	for _, path := range paths {
		file, err := recording.Open(path)
		must(t, err)
		samples, err := recording.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		clips = append(clips, clip{path, samples, file.Format().Rate, file.Format().Encoding})
	}
	return clips
}

// decodeJSON runs a command with --json.
func decodeJSON[Report any](t *testing.T, args ...string) (report Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(demix(t, append(args, "--json")...).succeeds(t).stdout), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestMixTakesTheHighestRateAndGreatestLength(t *testing.T) {
	dryVoices(t)
	demix(t, "mix", "bob.wav", "ann.wav", "-o", "scene", "--mics", "3", "--angles", "0,90").succeeds(t)
	for _, c := range mustReadClips(t, "scene/mix.wav", "scene/source-1.wav", "scene/source-2.wav") {
		if len(c.samples) != 3 || c.samples.Frames() != 48000 || c.rate != 16000 {
			t.Errorf("%s has %d channels of %d frames at %d Hz", c.path, len(c.samples), c.samples.Frames(), c.rate)
		}
	}
}

func TestMixKeepsLevelsAndAppliesTheMatrix(t *testing.T) {
	dryVoices(t)
	demix(t, "mix", "ann.wav", "bob.wav", "-o", "scene", "--matrix", "1, 0.1; 0 1;").succeeds(t)
	gap := room.Level(testdata.Voice(0)[:48000]) - room.Level(testdata.Voice(1)[:32000]) + 10*math.Log10(1.5)
	report := decodeJSON[scenefile.Result](t, "score", "scene", "scene/mix.wav")
	if ann, bob := report.Sources[0], report.Sources[1]; math.Abs(ann.SNR-20-gap) > 0.2 || bob.SDR < 80 {
		t.Errorf("got %+v, want an SNR of %.1f dB and then a perfect SDR", report.Sources, 20+gap)
	}
}

func TestMixOverwritesOnlyWithForceAndNeverAnInput(t *testing.T) {
	dryVoices(t)
	demix(t, "mix", "ann.wav", "-o", "scene").succeeds(t)
	demix(t, "mix", "ann.wav", "bob.wav", "-o", "scene").fails(t, exitFailure, "--force")
	demix(t, "mix", "scene/source-1.wav", "bob.wav", "-o", "scene", "--force").fails(t, exitFailure, "input")
	if left, _ := filepath.Glob("scene/*"); len(left) != 2 {
		t.Errorf("refused runs left %q", left)
	}
	demix(t, "mix", "ann.wav", "bob.wav", "-o", "scene", "--force").succeeds(t)
}

func TestMixRefusesBadInputAndWritesNothing(t *testing.T) {
	dryVoices(t)
	for _, c := range []struct {
		code  int
		words string
		args  []string
	}{
		{exitUsage, "--matrix", []string{"--matrix", "1 2"}},
		{exitUsage, "--angles", []string{"--angles", "1,2"}},
		{exitUsage, "--room", []string{"--room", "big"}},
		{exitUsage, "--mics", []string{"--mics", "17"}},
		{exitUsage, "outside the room", []string{"--spacing", "16"}},
		{exitUsage, "RT60", []string{"--rt60", "1h"}},
		{exitUsage, "side of the room", []string{"--room", "1x1x1"}},
		{exitUsage, "--snr", []string{"--snr", "nan"}},
		{exitUsage, "not finite", []string{"--matrix", "nan; 1"}},
		{exitFailure, "silence.wav is silent", []string{"silence.wav"}},
		{exitFailure, "absent.wav", []string{"absent.wav"}},
	} {
		demix(t, append([]string{"mix", "ann.wav", "-o", "scene"}, c.args...)...).fails(t, c.code, c.words)
	}
	if _, err := os.Stat("scene"); err == nil {
		t.Error("a refused run made the folder")
	}
}
