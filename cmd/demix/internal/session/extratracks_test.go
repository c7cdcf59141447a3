package session

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

func TestAnExtraTrackShowsOnlyIfItHasSound(t *testing.T) {
	t.Chdir(t.TempDir())
	saved(t, "in.wav", bursts(1), bursts(2))
	for sources, want := range map[int]string{0: "track-1.wav track-2.wav track-4.wav", 4: "track-1.wav track-2.wav track-3.wav track-4.wav"} {
		out := t.TempDir()
		s, err := newSession(Config{Out: out, Separation: stream.Config{Engine: fca.Engine, Sources: sources}}, opened(t, "in.wav"))
		must(t, err)
		s.separator.Close()
		s.watchExtraTracks()
		s.attachTracks(t.Context())
		s.route()
		files, err := output.Claim(s.plan)
		must(t, err)
		for _, open := range s.openers {
			must(t, open(files))
		}
		for _, sample := range []float32{0, 0, 0.5, 0} {
			block := audio.NewBlock(s.separator.Tracks(), 2)
			block[3][1] = sample
			for _, sink := range s.job.Tracks {
				must(t, sink.Write(block))
			}
		}
		must(t, files.Flush())
		must(t, files.Commit())

		var used []string
		for _, k := range s.usedTracks() {
			used = append(used, s.trackFile(k))
		}
		late, err := recording.ReadAll(opened(t, filepath.Join(out, "track-4.wav")))
		must(t, err)
		if got := wavsIn(t, out); got != want || strings.Join(used, " ") != want || !slices.Equal(late[0], []float32{0, 0, 0, 0, 0, 0.5, 0, 0}) {
			t.Errorf("%d sources: the files are %s, those used %s, and track 4 is %v", sources, got, used, late)
		}
	}
}
