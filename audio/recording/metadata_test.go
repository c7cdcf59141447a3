package recording

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
)

func saveDescribed(t *testing.T, x []float32, m wavfile.Metadata) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "mic.wav"))
	must(t, err)
	w, err := wavfile.NewWriter(file, audio.Format{Rate: rate, Channels: 1, Encoding: audio.Float32}, "", m)
	must(t, err)
	must(t, w.Write(audio.Block{x}))
	must(t, w.Close())
	return file.Name()
}

func TestTimecodeAndCuesMoveWithTheAudio(t *testing.T) {
	t.Parallel()
	x := overlapping(t, 12)[0]
	r := open(t,
		saveDescribed(t, x[3*rate:], wavfile.Metadata{Broadcast: &wavfile.Broadcast{Timecode: rate}, Cues: []wavfile.Cue{{Frame: rate, Frames: 10, Label: "cough"}}}),
		saveDescribed(t, x, wavfile.Metadata{Cues: []wavfile.Cue{{Frame: 4 * rate, Frames: 10, Label: "cough"}, {Frame: 5}}}))
	m := r.Metadata(2 * rate)
	if want := int64(secondsPerDay-2) * 2 * rate; m.Broadcast.Timecode != want || !slices.Equal(m.Cues, []wavfile.Cue{{Frame: 10}, {Frame: 8 * rate, Frames: 20, Label: "cough"}}) {
		t.Errorf("the timecode is %d, want %d, and the cues are %v", m.Broadcast.Timecode, want, m.Cues)
	}
}

func TestTimecodeSettlesWhichRepeatIsMeant(t *testing.T) {
	t.Parallel()
	x := overlapping(t, 10)[0]
	at := func(seconds int64) wavfile.Metadata {
		return wavfile.Metadata{Broadcast: &wavfile.Broadcast{Timecode: seconds * rate}}
	}
	r := open(t, saveDescribed(t, x, at(3610)), saveDescribed(t, slices.Concat(x, x), at(3600)))
	if a := r.Alignments()[1]; a.Offset > -9.999 || a.Offset < -10.001 {
		t.Errorf("found %+v", a)
	}
}
