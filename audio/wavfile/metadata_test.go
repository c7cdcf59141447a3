package wavfile

import (
	"bytes"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-audio/wav"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
)

func metadataOf(file []byte) Metadata {
	return ReadMetadata(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
}

// described returns a file with ffmpeg's timecode and tags before the audio, and a recorder's names after it.
func described(t *testing.T) []byte {
	file := audiotest.Make(t, "ffmpeg -f s16le -ar 8000 -ac 2 -i - -write_bext 1 -metadata time_reference=5000000000 -metadata title=Zoë -f wav FILE",
		audiotest.Bytes(audiotest.Noise(2, 101), audio.Int16))
	return appendChunk(file, "iXML", []byte(`<?xml version="1.0" encoding="UTF-8"?><BWFXML><TRACK_LIST>
		<TRACK><CHANNEL_INDEX>5</CHANNEL_INDEX><INTERLEAVE_INDEX>2</INTERLEAVE_INDEX><NAME>Ben &amp; co</NAME></TRACK></TRACK_LIST></BWFXML>`+"\x00"))
}

func TestMetadataIsCarriedOver(t *testing.T) {
	m := metadataOf(described(t))
	if m.Broadcast == nil || m.Broadcast.Timecode != 5e9 || !maps.Equal(m.TrackNames, map[int]string{1: "Ben & co"}) {
		t.Fatalf("read %+v", m)
	}
	m.TrackNames, m.Cues = nil, []Cue{{Frame: 3, Label: "even"}, {Frame: 7, Frames: 20, Label: "odd"}, {Frame: 50}}
	file, err := os.Create(filepath.Join(t.TempDir(), "a.wav"))
	must(t, err)
	w, err := NewWriter(file, audio.Format{Rate: 8000, Channels: 1, Encoding: audio.Int16}, "label", m)
	must(t, err)
	sound := audiotest.Noise(1, 101)
	must(t, w.Write(sound))
	must(t, w.Close())

	written := audiotest.Load(t, file.Name())
	expectEverywhere(t, file.Name(), sound)
	library := wav.NewDecoder(bytes.NewReader(written))
	library.ReadMetadata()
	probed := string(audiotest.Run(t, "ffprobe -v error -show_format -show_chapters FILE", file.Name(), nil))
	if got := metadataOf(written); !reflect.DeepEqual(got, m) || Label(written[:200]) != "label" || library.Metadata.Title != "Zoë" ||
		!strings.Contains(probed, "time_reference=5000000000") || !strings.Contains(probed, "title=odd") {
		t.Errorf("got %+v, want %+v, and ffprobe says\n%s", got, m, probed)
	}
}

func TestDamagedMetadataStaysWithinTheFile(t *testing.T) {
	good := append(described(t), Metadata{Cues: []Cue{{Frame: 7, Frames: 20, Label: "odd"}}}.encode()...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		file := slices.Clone(good[:len(good)-random.IntN(100)])
		for range 8 {
			file[random.IntN(len(file))] = []byte{0, 1, 0x7f, 0xff}[random.IntN(4)]
		}
		if size := len(metadataOf(file).encode()); size > 2*len(file) {
			t.Fatalf("%d bytes of metadata came from a file of %d", size, len(file))
		}
	}
}
