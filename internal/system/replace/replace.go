// Package replace lets a long job write files under their final names, where they survive a crash,
// and still take everything back if it fails.
package replace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Set holds the paths that one job writes.
type Set struct {
	Force  bool          // Allows existing files to be replaced.
	Inputs []fs.FileInfo // Never replaced, under any name.

	claims  []claim
	folders []string // Made by Claim, outermost first.
}

type claim struct {
	path  string
	older string // Where the file that was at path now is, if there was one.
}

// Claim makes path free to create: it makes the folder, and moves any file there aside.
func (s *Set) Claim(path string) error {
	if slices.ContainsFunc(s.claims, func(c claim) bool { return sameName(c.path, path) }) {
		return fmt.Errorf("%s is named for two outputs: choose another name", path)
	}
	if err := s.makeFolder(filepath.Dir(path)); err != nil {
		return fmt.Errorf("%w: choose another folder", err)
	}
	c := claim{path: path}
	if entry, err := os.Lstat(path); err == nil {
		if err := s.mayReplace(path, entry); err != nil {
			return err
		}
		if c.older, err = moveAside(path); err != nil {
			return fmt.Errorf("cannot replace %s: %w", path, err)
		}
	}
	s.claims = append(s.claims, c)
	return nil
}

func sameName(a, b string) bool {
	folderA, errA := os.Stat(filepath.Dir(a))
	folderB, errB := os.Stat(filepath.Dir(b))
	return filepath.Base(a) == filepath.Base(b) && errA == nil && errB == nil && os.SameFile(folderA, folderB)
}

func (s *Set) mayReplace(path string, entry fs.FileInfo) error {
	target, err := os.Stat(path)
	switch {
	case err == nil && slices.ContainsFunc(s.Inputs, func(input fs.FileInfo) bool { return os.SameFile(input, target) }):
		return fmt.Errorf("%s is an input, and is never overwritten: choose another place for the output", path)
	case !entry.Mode().IsRegular():
		return fmt.Errorf("%s exists and is a link, folder or device: remove it, or choose another place for the output", path)
	case !s.Force:
		return fmt.Errorf("%s exists: add --force to replace it", path)
	}
	return nil
}

func (s *Set) makeFolder(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		if err := s.makeFolder(filepath.Dir(path)); err != nil {
			return err
		}
		s.folders = append(s.folders, path)
	}
	return os.MkdirAll(path, 0o777)
}

func moveAside(path string) (string, error) {
	spare, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".older-*")
	if err != nil {
		return "", err
	}
	if err := errors.Join(spare.Close(), os.Rename(path, spare.Name())); err != nil {
		return "", errors.Join(err, os.Remove(spare.Name()))
	}
	return spare.Name(), nil
}

// Older returns where the replaced files are. They stay there unless Commit or Undo is called.
func (s *Set) Older() (paths []string) {
	for _, c := range s.claims {
		if c.older != "" {
			paths = append(paths, c.older)
		}
	}
	return paths
}

// Commit deletes the replaced files.
func (s *Set) Commit() (err error) {
	for _, path := range s.Older() {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// Undo deletes the new files and folders, and puts the replaced files back.
func (s *Set) Undo() (err error) {
	for _, c := range s.claims {
		_ = os.Remove(c.path) // It may never have been created.
		if c.older != "" {
			err = errors.Join(err, os.Rename(c.older, c.path))
		}
	}
	for _, folder := range slices.Backward(s.folders) {
		if entry, err := os.Lstat(folder); err == nil && entry.IsDir() {
			_ = os.Remove(folder) // It fails, rightly, if someone else has used the folder.
		}
	}
	return err
}
