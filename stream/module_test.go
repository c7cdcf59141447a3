package stream_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
)

// outsideModule returns a new module that holds the manual's program. It keeps this module's
// requirements, so that it builds from the module cache alone.
func outsideModule(t *testing.T) (dir string) {
	t.Helper()
	const module = "github.com/demix-audio/demix"
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	_, program, _ := strings.Cut(read("docs/library.md"), "```go")
	program, _, _ = strings.Cut(program, "```")
	dir = t.TempDir()
	for name, text := range map[string]string{
		"main.go": program,
		"go.sum":  read("go.sum"),
		"go.mod": strings.Replace(read("go.mod"), module, "example.com/outside", 1) +
			fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTheManualsProgramSeparatesFromAnotherModule(t *testing.T) {
	roomtest.SkipUnderRace(t)
	dir, scene := outsideModule(t), roomtest.Render(t, room.Talkers(2, room.Pair(), 12))
	format := audio.Format{Rate: testRate, Channels: 2, Encoding: audio.Float32}
	if err := wavfile.WriteFile(filepath.Join(dir, "mix.wav"), scene.Mix, format, false); err != nil {
		t.Fatal(err)
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".", "mix.wav", "tracks.wav")
	run.Dir, run.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off", "GOWORK=off")
	if output, err := run.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	file, err := recording.Open(filepath.Join(dir, "tracks.wav"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	tracks, err := recording.ReadAll(file)
	if err != nil {
		t.Fatal(err)
	}
	if sdr := scene.SDR(tracks, 0, 0); sdr < 12 {
		t.Errorf("the tracks have an SDR of %.1f dB, want 12", sdr)
	}
}
