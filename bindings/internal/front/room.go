package front

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/demix-audio/demix/internal/system/output"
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
	return f.loadRoom(path)
}

func (f *Front) loadRoom(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.separator.LoadRoom(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// SaveRoom replaces a file, all at once, by what has been learned. Only its owner can read a new one.
func (f *Front) SaveRoom(path string) error {
	f.news.Lock()
	separator := f.separator
	f.news.Unlock()
	if separator == nil {
		return errNothingYet
	}
	return output.ReplacePrivate(resolve(path), separator.SaveRoom)
}

// resolve keeps a link from being replaced.
func resolve(path string) string {
	target, _ := filepath.EvalSymlinks(path) // It fails if there is no file yet.
	return cmp.Or(target, path)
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
	if f.roomClaim, err = output.Claim(output.Plan{Files: []output.File{{Path: resolve(path)}}}); err != nil {
		return err
	}
	if err := f.loadRoom(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.abandonRoom()
		return err
	}
	return nil
}

// closeRoom leaves the earlier file if there has been nothing to learn from.
func (f *Front) closeRoom() error {
	defer f.abandonRoom()
	if stats := f.separator.Stats(); f.roomClaim == nil || stats.Frames == 0 || stats.Identical {
		return nil
	}
	return f.SaveRoom(f.options.room)
}

func (f *Front) abandonRoom() {
	if f.roomClaim != nil {
		_ = f.roomClaim.Undo() // It has created nothing of worth.
		f.roomClaim = nil
	}
}
