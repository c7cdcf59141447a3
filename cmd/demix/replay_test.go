package main

import (
	"bytes"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// pannedMix moves to a new folder that holds mix.wav: two voices panned apart, in 16 bits at 16 kHz.
func pannedMix(t *testing.T, seconds float64) roomtest.Recording {
	t.Helper()
	t.Chdir(t.TempDir())
	rec := roomtest.Render(t, room.Instantaneous([][]float64{{1, 0.6}, {0.5, 1}}, seconds))
	saveWAV(t, "mix.wav", rec.Mix, audio.Int16)
	return rec
}

func saveWAV(t *testing.T, path string, samples audio.Block, encoding audio.Encoding) {
	t.Helper()
	must(t, wavfile.WriteFile(path, samples, audio.Format{Rate: 16000, Channels: len(samples), Encoding: encoding}, false))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// channelsOf returns the channels of all files that fit a pattern.
func channelsOf(t *testing.T, pattern string) (channels audio.Block) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("there is no %s", pattern)
	}
	for _, c := range mustReadClips(t, paths...) {
		channels = append(channels, c.samples...)
	}
	return channels
}

func sameAudio(a, b audio.Block) bool { return slices.EqualFunc(a, b, slices.Equal) }

func asS16(b audio.Block) []byte {
	raw := make([]byte, 2*len(b)*b.Frames())
	pcm.Encode(raw, b, audio.Int16)
	return raw
}

// folderContents maps each path under the working folder to what it holds.
func folderContents(t *testing.T) map[string]string {
	t.Helper()
	contents := make(map[string]string)
	must(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // A folder holds nothing.
		contents[path] = string(data)
		return err
	}))
	return contents
}

func (o outcome) mentions(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.stderr, phrase) {
			t.Errorf("standard error lacks %q:\n%s", phrase, o.stderr)
		}
	}
}

func TestFileCommandsWriteAlignedTracks(t *testing.T) {
	rec := pannedMix(t, 8)
	for command, from := range map[string]float64{"replay": 4, "separate": 0} {
		demix(t, command, "mix.wav", "--engine", "fastica", "-o", command).succeeds(t).
			mentions(t, "Separated 8s from 2 microphones", filepath.Join(command, "track-2.wav"), "track 2: active")
		tracks := channelsOf(t, command+"/*")
		if len(tracks) != 2 || tracks.Frames() != rec.Mix.Frames() {
			t.Fatalf("%s wrote %d tracks of %d frames", command, len(tracks), tracks.Frames())
		}
		if snr := rec.SNR(tracks, from, 0); snr < 20 {
			t.Errorf("%s reaches an SNR of %.1f dB from %v s, want 20", command, snr, from)
		}
	}
}

func TestEveryWayInAndOutGivesTheSameTracks(t *testing.T) {
	pannedMix(t, 3)
	mix := channelsOf(t, "mix.wav")
	saveWAV(t, "left.wav", mix[:1], audio.Int16)
	saveWAV(t, "right.wav", mix[1:], audio.Int16)
	saveWAV(t, "wide.wav", audio.Block{mix[1], make([]float32, mix.Frames()), mix[0]}, audio.Int16)
	wav, err := os.ReadFile("mix.wav")
	must(t, err)
	demix(t, "replay", "mix.wav", "-o", "want").succeeds(t)
	want := channelsOf(t, "want/*")

	demix(t, "replay", "left.wav", "right.wav", "-o", "files").succeeds(t)
	demix(t, "replay", "wide.wav", "--channels", "3,1", "-o", "picked").succeeds(t)
	must(t, os.WriteFile("piped.wav", []byte(demixWithInput(t, wav, "replay", "-", "-o", "-").succeeds(t).stdout), 0o600))
	for _, pattern := range []string{"files/*", "picked/*", "piped.wav"} {
		if !sameAudio(channelsOf(t, pattern), want) {
			t.Errorf("%s holds other tracks", pattern)
		}
	}

	raw := demixWithInput(t, append(asS16(mix), 0), strings.Fields("replay - --raw s16le --rate 16000 --mics 2 --track 2 -o -")...).succeeds(t)
	raw.mentions(t, "check --raw and --mics")
	if !bytes.Equal([]byte(raw.stdout), asS16(want[1:])) {
		t.Error("the raw pipe holds something other than track 2")
	}
}

func TestTracksTakeTheInputsFormatOrTheFlags(t *testing.T) {
	rec := pannedMix(t, 1)
	saveWAV(t, "phone.wav", rec.Mix, audio.MuLaw)
	saveWAV(t, "studio.wav", rec.Mix, audio.Int24)
	for line, want := range map[string]audio.Encoding{"phone.wav": audio.Int16, "studio.wav": audio.Int24, "mix.wav --format f32": audio.Float32} {
		demix(t, strings.Fields("replay --force --track loudest -o out "+line)...).succeeds(t)
		if got := mustReadClips(t, "out/track-loudest.wav")[0].encoding; got != want {
			t.Errorf("%s gave %s, want %s", line, pcm.Name(got), pcm.Name(want))
		}
	}
}

func TestFaultsAreNamedByTheUsersChannel(t *testing.T) {
	rec := pannedMix(t, 5)
	silence := make([]float32, rec.Mix.Frames())
	saveWAV(t, "array.wav", audio.Block{silence, rec.Mix[0], silence, rec.Mix[1]}, audio.Int16)
	demix(t, "replay", "array.wav", "--channels", "2-4", "-o", "out").succeeds(t).mentions(t, "channel 3 is silent")
}

func TestCleanInputGetsNoNotes(t *testing.T) {
	pannedMix(t, 5)
	for _, command := range []string{"replay", "separate"} {
		if o := demix(t, command, "mix.wav", "-o", command).succeeds(t); strings.Contains(o.stderr, "Note") {
			t.Errorf("%s says:\n%s", command, o.stderr)
		}
	}
}

func TestTruncatedInputGivesWhatItHolds(t *testing.T) {
	pannedMix(t, 2)
	must(t, os.Truncate("mix.wav", 70000))
	demix(t, "replay", "mix.wav", "-o", "out").succeeds(t).mentions(t, "truncated")
	if got, want := channelsOf(t, "out/*").Frames(), channelsOf(t, "mix.wav").Frames(); got != want {
		t.Errorf("the tracks have %d frames, want %d", got, want)
	}
}

func TestRealtimeTakesAsLongAsTheAudio(t *testing.T) {
	pannedMix(t, 0.5)
	began := time.Now()
	demix(t, "replay", "mix.wav", "--realtime", "-o", "out").succeeds(t)
	if took := time.Since(began); took < 450*time.Millisecond {
		t.Errorf("0.5 s of audio took %v", took)
	}
}

func TestFailureGivesOneLineAndChangesNothing(t *testing.T) {
	rec := pannedMix(t, 1)
	saveWAV(t, "mono.wav", rec.Mix[:1], audio.Int16)
	saveWAV(t, "dual.wav", audio.Block{rec.Mix[0], rec.Mix[0]}, audio.Int16)
	demix(t, "replay", "mix.wav", "-o", "old").succeeds(t)
	for _, path := range []string{"empty.wav", "hard/keep", "soft/keep"} {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, nil, 0o600))
	}
	must(t, os.Link("mix.wav", "hard/track-2.wav"))
	must(t, os.Symlink("../mix.wav", "soft/track-2.wav"))
	before := folderContents(t)

	for _, c := range []struct {
		line  string
		code  int
		words string
	}{
		{"missing.wav -o new", exitFailure, "missing.wav"},
		{"empty.wav -o new", exitFailure, "empty.wav"},
		{"mono.wav -o new", exitFailure, "at least 2 microphones"},
		{"dual.wav -o new/deeper", exitFailure, "cannot be separated"},
		{"dual.wav -o old --force", exitFailure, "cannot be separated"},
		{"mix.wav -o new --sources 3 --engine iva", exitFailure, "3 sources with 2 microphones"},
		{"mix.wav -o new --channels 2-3", exitFailure, "no channel 3"},
		{"mix.wav -o mono.wav/new", exitFailure, "choose another folder"},
		{"mix.wav -o old", exitFailure, "--force"},
		{"mix.wav -o hard --force", exitFailure, "is an input"},
		{"mix.wav -o soft --force", exitFailure, "is an input"},
		{"old/track-1.wav old/track-2.wav -o old --force", exitFailure, "is an input"},
		{"- --raw s16le --rate 16000 --mics 2 -o old --force", exitFailure, "no audio"},
		{"-o new", exitUsage, "name a recording"},
		{"mix.wav", exitUsage, "-o DIR"},
		{"mix.wav -o new --output x", exitUsage, "--listen"},
		{"mix.wav -o new --engine x", exitUsage, "fastica"},
		{"mix.wav -o new --delay 0", exitUsage, "1ms"},
		{"mix.wav -o new --track 3 --sources 2", exitUsage, "1 to 2, or loudest"},
		{"mix.wav -o new --format mp3", exitUsage, "s16"},
		{"mix.wav -o new --rate 8000", exitUsage, "go together"},
		{"mix.wav - -o new", exitUsage, "one input"},
	} {
		demix(t, strings.Fields("replay "+c.line)...).fails(t, c.code, c.words)
		if !maps.Equal(before, folderContents(t)) {
			t.Fatalf("replay %s changed the folder", c.line)
		}
	}
}

func hasSound(x []float32) bool { return vec.Peak(x) > 0 }

// errorLevel returns how far got is from the start of want, in dB relative to want.
func errorLevel(got, want []float32) float64 {
	miss := slices.Clone(got)
	vec.MulAdd(miss, want, -1)
	return 10 * math.Log10(float64(vec.Dot(miss, miss)/vec.Dot(want[:len(got)], want)))
}
