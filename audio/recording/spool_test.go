package recording

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
)

func TestPassesShareOneDecodingAndNeedNoRoom(t *testing.T) {
	for _, c := range []struct {
		options        string
		room, decoders int
	}{{"-f flac", 1 << 20, 0}, {"-f mp3", 1 << 20, 0}, {"-f flac -seekable 0", 18000, 2}, {"-f flac", 100, 2}} {
		path, folder := audiotest.Save(t, "a", encode(t, c.options)), t.TempDir()
		t.Setenv("TMPDIR", folder)
		want, err := ReadAll(open(t, path))
		must(t, err)
		f, decoders := open(t, path).files[0], 0
		decode := f.decode
		f.decode = func(ctx context.Context) (decoder, error) { decoders++; return decode(ctx) }
		f.startSpool(t.Context(), int64(c.room))

		slow, err := f.reopen(t.Context())
		must(t, err)
		begun, err := slow.Read(audio.NewBlock(2, 777))
		must(t, err)
		later, err := f.reopen(t.Context())
		must(t, err)
		for i, pass := range []*file{f, slow, later} {
			got, err := ReadAll(pass)
			if from := []int{0, begun, 0}[i]; err != nil || !slices.EqualFunc(got, want.Slice(nil, from, want.Frames()), slices.Equal) {
				t.Errorf("%v: pass %d differs: %v", c, i, err)
			}
		}
		if left, _ := os.ReadDir(folder); decoders != c.decoders || len(left) > 0 {
			t.Errorf("%v: %d more decoders, and the files %v", c, decoders, left)
		}
	}
}
