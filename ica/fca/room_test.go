package fca_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/stream"
)

// roomHeader is the length of what package stream puts before the engine's data. It ends in a checksum.
const roomHeader = 20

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

func TestTheLargestRoomIsUnder4MB(t *testing.T) {
	const mics, sources = stream.MaxMics, 2 + stream.MaxSources
	if size := len(saved(t, start(t, stream.Config{Rate: 22050}, mics))) / 2 * sources; size > 4e6 {
		t.Errorf("it has %d bytes", size)
	}
}

func TestDamageThatPassesTheChecksumIsRefusedOrHarmless(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Pair(), 3, room.Person(0, 0.2, 3)))
	_, s := separate(t, live, rec.Mix)
	whole, random, refused := saved(t, s), rand.New(rand.NewPCG(3, 3)), 0
	for range 30 {
		file := slices.Clone(whole[:len(whole)-random.IntN(2)*random.IntN(99)])
		for range 5 {
			file[roomHeader+random.IntN(len(file)-roomHeader)] = byte(random.Uint32())
		}
		binary.LittleEndian.PutUint32(file[roomHeader-4:], crc32.ChecksumIEEE(file[roomHeader:]))
		s := start(t, live, 2)
		if err := s.LoadRoom(bytes.NewReader(file)); err != nil {
			if refused++; !strings.Contains(err.Error(), "room file") {
				t.Errorf("got %v", err)
			}
		}
		if got := rec.Turns(finish(s, rec.Mix), 1, 0); got.Lost > 10 {
			t.Errorf("got %+v", got)
		}
	}
	if refused == 0 || refused == 30 {
		t.Errorf("%d of 30 were refused", refused)
	}
}
