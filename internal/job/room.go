package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// A Room is the file that holds what a separator has learned, from one run to the next.
type Room struct {
	Path  string // With links resolved.
	claim *output.Set
}

// ClaimRoom keeps other runs away from a file, which need not exist, until Release. It refuses any of the inputs.
func ClaimRoom(path string, inputs []fs.FileInfo) (*Room, error) {
	path = resolve(path)
	claim, err := output.Claim(output.Plan{Files: []output.File{{Path: path}}, Inputs: inputs})
	if err != nil {
		return nil, err
	}
	return &Room{path, claim}, nil
}

// Load does nothing if there is no file yet. Its errors are those of LoadRoom.
func (r *Room) Load(s *stream.Separator) error {
	if err := LoadRoom(s, r.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Save leaves the earlier file if the separator has had nothing to learn from.
func (r *Room) Save(s *stream.Separator) error {
	if stats := s.Stats(); stats.Frames == 0 || stats.Identical {
		return nil
	}
	return SaveRoom(s, r.Path)
}

// Release gives the file up.
func (r *Room) Release() {
	_ = r.claim.Undo() // It has created nothing of worth.
}

// LoadRoom reads a file that need not be claimed. An error names it, and wraps the cause.
func LoadRoom(s *stream.Separator, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.LoadRoom(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// SaveRoom replaces a file, all at once. Only its owner can read a new one, since it holds voices.
func SaveRoom(s *stream.Separator, path string) error {
	return output.ReplacePrivate(resolve(path), s.SaveRoom)
}

// resolve keeps a link from being replaced.
func resolve(path string) string {
	target, _ := filepath.EvalSymlinks(path) // It fails if there is no file yet.
	return cmp.Or(target, path)
}
