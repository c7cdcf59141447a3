package fca_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/stream"
)

func TestAVersion1RoomThatTookItsUserForBackgroundDoesNotMuteThem(t *testing.T) {
	roomtest.SkipUnderRace(t)
	file, err := os.ReadFile("testdata/version-1.room")
	if err != nil {
		t.Fatal(err)
	}
	// This followed the engine's data, for each track. The first is Person(0)'s.
	marked := struct {
		Share, Seconds float32
		Background     bool
	}{1, 10, true}
	if _, err := binary.Encode(file[roomHeader+binary.LittleEndian.Uint32(file[roomHeader-8:]):], binary.LittleEndian, marked); err != nil {
		t.Fatal(err)
	}
	binary.LittleEndian.PutUint32(file[roomHeader-4:], crc32.ChecksumIEEE(file[roomHeader:]))

	mix := roomtest.Render(t, room.Gathering(room.Pair(), 3, room.Person(0))).Mix
	for _, run := range []string{"first", "next"} {
		s := start(t, stream.Config{ExtraTracks: true, ForegroundOnly: true}, 2)
		if err := s.LoadRoom(bytes.NewReader(file)); err != nil {
			t.Fatal(err)
		}
		out := audio.NewBlock(s.Tracks()+stream.Selections, mix.Frames())
		s.Process(out, mix)
		roomtest.AtLeast(t, "the foreground of the "+run+" run", roomtest.Above(out[s.Tracks()+stream.ForegroundSelection], mix[0]), -3)
		if changes := s.BackgroundChanges(nil); len(changes) > 0 {
			t.Errorf("the %s run has %+v", run, changes)
		}
		file = saved(t, s)
	}
}
