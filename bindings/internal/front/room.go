package front

import (
	"errors"
	"io"

	"github.com/demix-audio/demix/internal/job"
)

// LoadRoom starts a stream from a file that SaveRoom or the command's --room wrote.
func (f *Front) LoadRoom(path string) error {
	if f.options.config.Offline {
		return errors.New("an offline separator takes its room as an option")
	}
	if err := f.takeAudio(); err != nil {
		return err
	}
	defer f.audio.Unlock()
	if f.stage != fresh {
		return errors.New("a room can be loaded only before the first block")
	}
	return job.LoadRoom(f.separator, path)
}

// SaveRoom replaces a file, all at once, by what has been learned. Only its owner can read a new one.
func (f *Front) SaveRoom(path string) error {
	f.news.Lock()
	separator := f.separator
	f.news.Unlock()
	if separator == nil {
		return errNothingYet
	}
	return job.SaveRoom(separator, path)
}

// openRoom keeps other runs from the room of the options, and loads it if it exists. One that it refuses is never replaced.
func (f *Front) openRoom() (err error) {
	path := f.options.room
	if path == "" {
		return nil
	}
	if err := f.separator.SaveRoom(io.Discard); err != nil {
		return err
	}
	if f.room, err = job.ClaimRoom(path, nil); err != nil {
		return err
	}
	if err := f.room.Load(f.separator); err != nil {
		f.abandonRoom()
		return err
	}
	return nil
}

func (f *Front) closeRoom() error {
	if f.room == nil {
		return nil
	}
	defer f.abandonRoom()
	return f.room.Save(f.separator)
}

func (f *Front) abandonRoom() {
	if f.room != nil {
		f.room.Release()
		f.room = nil
	}
}
