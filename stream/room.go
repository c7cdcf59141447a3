package stream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/demix-audio/demix/stream/engine"
)

const (
	roomVersion = 2
	mostRoom    = 8 << 20 // Bytes. No engine's is as large.
)

var roomMagic = [8]byte([]byte("demixROM"))

// ErrNoRooms is what SaveRoom and LoadRoom return for an engine that cannot keep what it has learned.
var ErrNoRooms = errors.New("only the engine fca can remember a room")

// A roomHeader starts a room file, in little-endian order. The engine's own data follows. Version 1 then
// says which tracks sounded all the time, which is ignored: that was often a person.
type roomHeader struct {
	Magic         [8]byte
	Version, Mics uint16
	Rate          uint32
	EngineBytes   uint32
	Checksum      uint32 // IEEE CRC-32 of all that follows.
}

// SaveRoom writes what has been learned of the room, its talkers and the background, as of the last second or so.
// That holds no audio, but it holds voices by which people can be identified.
func (s *Separator) SaveRoom(w io.Writer) error {
	keeper, can := s.handover.learner.trainer.(engine.Keeper)
	if !can {
		return ErrNoRooms
	}
	data, err := keeper.MarshalBinary()
	if err != nil {
		return err
	}
	header := roomHeader{roomMagic, roomVersion, uint16(s.spec.Mics), uint32(s.spec.Rate), uint32(len(data)), crc32.ChecksumIEEE(data)}
	if err := binary.Write(w, binary.LittleEndian, header); err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

// LoadRoom starts from what SaveRoom wrote for the same microphones and rate, so that each talker has the
// same track from their first word. Call it before Survey, Process or Run. After an error nothing has changed.
func (s *Separator) LoadRoom(r io.Reader) error {
	keeper, can := s.handover.learner.trainer.(engine.Keeper)
	if !can {
		return ErrNoRooms
	}
	file, err := io.ReadAll(io.LimitReader(r, mostRoom))
	if err != nil {
		return err
	}
	var header roomHeader
	n, err := binary.Decode(file, binary.LittleEndian, &header)
	switch {
	case !bytes.HasPrefix(file, roomMagic[:]):
		return errors.New("it is not a room file")
	case header.Version > roomVersion:
		return fmt.Errorf("the room file is version %d, and this release reads up to %d: upgrade demix", header.Version, roomVersion)
	case err != nil || header.Version == 0 || int64(header.EngineBytes) > int64(len(file)-n) || crc32.ChecksumIEEE(file[n:]) != header.Checksum:
		return errors.New("the room file is damaged")
	case int(header.Mics) != s.spec.Mics || int(header.Rate) != s.spec.Rate:
		return fmt.Errorf("the room file is from another array: %d microphones at %d Hz, not %d at %d Hz",
			header.Mics, header.Rate, s.spec.Mics, s.spec.Rate)
	}
	if err := keeper.UnmarshalBinary(file[n:][:header.EngineBytes]); err != nil {
		return fmt.Errorf("the room file cannot be used: %w", err)
	}
	return nil
}
