package fca_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

// roomHeader is the length of what package stream puts before the engine's data. It ends in a checksum.
const roomHeader = 24

func saved(t *testing.T, s *stream.Separator) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := s.SaveRoom(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// The sample was saved after Person(0) and then Person(1) had spoken at a Pair. Every release must open it.
func TestARoomOfVersion1PutsTalkersOnTheirTracksFromTheFirstWord(t *testing.T) {
	file, err := os.ReadFile("testdata/version-1.room")
	if err != nil {
		t.Fatal(err)
	}
	rec := roomtest.Render(t, room.Gathering(room.Pair(), 4, room.Person(0, 1.5, 4), room.Person(1, 0, 2)))
	s := start(t, live, 2)
	if err := s.LoadRoom(bytes.NewReader(file)); err != nil {
		t.Fatal(err)
	}
	if got := rec.Turns(finish(s, rec.Mix), 0, 0); !slices.Equal(got.Tracks, []int{0, 1}) || got.SDR < 9 {
		t.Errorf("got %+v", got)
	}
}

// This sample has late echoes and a background too, and a part is saved again only if it was understood.
func TestEveryPartOfAVersion1RoomIsKept(t *testing.T) {
	file, err := os.ReadFile("testdata/version-1-full.room")
	if err != nil {
		t.Fatal(err)
	}
	s := start(t, stream.Config{Rate: 8000}, 3)
	if err := s.LoadRoom(bytes.NewReader(file)); err != nil {
		t.Fatal(err)
	}
	const background = 8*9 + 2 + 12*512*4 // It is learned again, since it may have been a person.
	if again := saved(t, s); len(again) < len(file)-background {
		t.Errorf("%d bytes were saved as %d", len(file), len(again))
	}
}

func TestARoomFromAFinishedRecordingServesALiveRun(t *testing.T) {
	roomtest.SkipUnderRace(t)
	_, first := separate(t, offline, roomtest.Render(t, room.Gathering(room.Pair(), 8, room.Person(0, 0.3, 4), room.Person(1, 4, 8))).Mix)
	rec, s := roomtest.Render(t, room.Gathering(room.Pair(), 4, room.Person(0, 1.5, 4), room.Person(1, 0, 2))), start(t, live, 2)
	if err := s.LoadRoom(bytes.NewReader(saved(t, first))); err != nil {
		t.Fatal(err)
	}
	if got := rec.Turns(finish(s, rec.Mix), 0, 0); !slices.Equal(got.Tracks, []int{0, 1}) || got.SDR < 9 {
		t.Errorf("got %+v", got)
	}
}

func TestLoudspeakersKeepTheirTracksAcrossARestartAndTheChangeOfFilter(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const restart, end = 12 * rate, 22 * rate
	for seed := range uint64(3) {
		scene := room.Talkers(2, room.Pair(), end/rate)
		scene.Seed = seed
		mix := roomtest.Render(t, scene).Mix
		unbroken, restarted := start(t, live, 2), start(t, live, 2)
		unbroken.Process(audio.NewBlock(unbroken.Tracks(), restart), mix.Slice(nil, 0, restart))
		if err := restarted.LoadRoom(bytes.NewReader(saved(t, unbroken))); err != nil {
			t.Fatal(err)
		}
		want, got := finish(unbroken, mix.Slice(nil, restart, end)), finish(restarted, mix.Slice(nil, restart, end))
		for k := range 2 {
			for from := 0.0; from < 10; from += 5 {
				miss := slices.Clone(got[k])
				vec.MulAdd(miss, want[k], -1)
				if under := level(want[k], from, from+5) - level(miss, from, from+5); under < 6 {
					t.Errorf("seed %d, track %d, from %g s: the runs differ by only %.1f dB less than the signal", seed, k, from, under)
				}
			}
		}
	}
}

func TestTheLargestRoomIsUnder4MB(t *testing.T) {
	const mics, sources = stream.MaxMics, 2 + stream.MaxSources
	const lateEchoes = mics * 512 * (4 + 16*2*2) // A room that has heard nothing lacks these.
	if size := len(saved(t, start(t, stream.Config{Rate: 22050, Offline: true}, mics)))/2*sources + lateEchoes; size > 4e6 {
		t.Errorf("it has %d bytes", size)
	}
}

func TestImpossibleDataIsRefusedWhateverItsChecksum(t *testing.T) {
	whole := saved(t, start(t, live, 2))
	for name, spoil := range map[string]func([]byte) []byte{
		"cut short":        func(file []byte) []byte { return file[:len(file)-1] },
		"other bins":       func(file []byte) []byte { file[roomHeader+1]++; return file },
		"too many talkers": func(file []byte) []byte { file[roomHeader+2] = 99; return file },
		"no number":        func(file []byte) []byte { binary.LittleEndian.PutUint32(file[roomHeader+4:], 0x7fc00000); return file },
		"no microphone":    func(file []byte) []byte { file[roomHeader+4+4*512] = 2; return file },
	} {
		file := spoil(slices.Clone(whole))
		binary.LittleEndian.PutUint32(file[roomHeader-8:], uint32(len(file)-roomHeader))
		binary.LittleEndian.PutUint32(file[roomHeader-4:], crc32.ChecksumIEEE(file[roomHeader:]))
		if err := start(t, live, 2).LoadRoom(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), "cannot be used") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
