package output

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A Set holds the paths of a Plan. Its files may be created, added and written from any goroutine, until
// it ends. No other methods may overlap each other, or Add.
type Set struct {
	creating sync.Mutex
	plan     Plan
	claims   []*claim
	folders  []string // Made by Claim, outermost first.
	foreign  []string // Files of Usual names that demix cannot tell it wrote.
	spared   []string // Outdated files that stay, for lack of Force.
	replaces bool
	unsaved  []AudioFile
	notes    []string
}

// Replaces reports whether Commit will replace or remove any earlier file.
func (s *Set) Replaces() bool { return s.replaces }

// Create starts one of the plan's files. The Set closes it.
func (s *Set) Create(path string) (io.Writer, error) {
	s.creating.Lock()
	defer s.creating.Unlock()
	return s.createSummed(path)
}

func (s *Set) createSummed(path string) (io.Writer, error) {
	c, err := s.create(path)
	if err != nil {
		return nil, err
	}
	c.sum = sha256.New()
	return io.MultiWriter(c.file, c.sum), nil
}

// Add saves a file that could not be planned, in one of the plan's Subfolders. It keeps nothing open, so
// there may be any number of them.
func (s *Set) Add(file File, content []byte) error {
	s.creating.Lock()
	defer s.creating.Unlock()
	if c := s.find(file.Path); c != nil && c.Kind.holds == nil { // It is stale.
		c.File = file
	} else if exists(file.Path) {
		return fmt.Errorf("%s exists, and demix did not write it: remove it, or choose another place for the output", file.Path)
	} else if err := s.add(file); err != nil {
		return err
	}
	w, err := s.createSummed(file.Path)
	if err != nil {
		return err
	}
	c := s.find(file.Path)
	_, err = w.Write(content)
	return cmp.Or(err, s.sync(c), c.close())
}

// sync puts a new file on the disk if an earlier one will go, or a power cut could take both.
func (s *Set) sync(c *claim) error {
	if !s.replaces || c.state < created || c.file == nil {
		return nil
	}
	return c.file.Sync()
}

// ReadBack lets read see what has been written to one of the Set's files. Audio needs a Flush first.
func (s *Set) ReadBack(path string, read func(io.Reader) error) error {
	if c := s.find(path); c != nil && c.state == created {
		path += partialSuffix
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

// admit returns the locked claim of a planned file that may now be written.
func (s *Set) admit(path string) (*claim, error) {
	c := s.find(path)
	if c == nil || c.Kind.holds == nil || c.state >= created {
		return nil, fmt.Errorf("output: %s is not in the plan, or was created before", path)
	}
	if c.state < locked {
		if err := c.lock(); err != nil {
			return nil, err
		}
	}
	if !s.plan.Force && exists(c.Path) {
		return nil, fmt.Errorf("%s has appeared since this run began: choose another place for the output", path)
	}
	return c, nil
}

// placesAtOnce reports whether a new file has its path while it grows.
func (s *Set) placesAtOnce(c *claim) bool { return !s.replaces || s.plan.Live || c.Followed }

func (s *Set) create(path string) (*claim, error) {
	c, err := s.admit(path)
	if err != nil {
		return nil, err
	}
	c.state = created
	inherit(c.file, c.earlier, ownerAccess) // Before it holds anything.
	if !s.placesAtOnce(c) {
		return c, nil
	}
	if err := c.setAside(); err != nil {
		return nil, err
	}
	return c, c.place()
}

// Flush ends the audio files. Commit and Keep do so too.
func (s *Set) Flush() (err error) {
	for _, w := range s.unsaved {
		err = cmp.Or(err, w.Close())
	}
	s.unsaved = nil
	return err
}

// Commit ends a run that is complete: the new files take their paths, and the earlier and stale ones
// are deleted. If the new ones cannot be saved, it fails and leaves the Set to Keep or Undo.
func (s *Set) Commit() error {
	err := s.Flush()
	for _, c := range s.claims {
		err = cmp.Or(err, s.sync(c))
	}
	if err != nil {
		return err
	}
	for _, c := range s.claims {
		switch {
		case c.state == created:
			err = errors.Join(err, c.place())
		case c.state < created && c.stale:
			err = errors.Join(err, removeIfThere(c.Path))
		}
		if s.plan.Force && c.state != absent && err == nil {
			err = removeIfThere(c.Path + olderSuffix)
		}
	}
	return errors.Join(err, s.end())
}

// Keep ends a Live run that was cut short. The new files stay, and so do the earlier ones, at the paths
// that it returns.
func (s *Set) Keep() (older []string, err error) {
	for _, c := range s.claims {
		if c.aside {
			older = append(older, c.Path+olderSuffix)
		}
	}
	return older, errors.Join(s.Flush(), s.end())
}

// Undo deletes the new files and folders, and leaves the earlier files as they were. After another
// end it does nothing.
func (s *Set) Undo() (err error) {
	for _, c := range s.claims {
		if c.aside {
			err = errors.Join(err, os.Rename(c.Path+olderSuffix, c.Path))
		} else if c.state == placed {
			err = errors.Join(err, removeIfThere(c.Path))
		}
	}
	return errors.Join(err, s.release())
}

// Notes returns, after Commit or Keep, lines for the user about files that could be mistaken for this run's.
func (s *Set) Notes() []string { return s.notes }

func (s *Set) end() error {
	left := slices.DeleteFunc(s.foreign, func(path string) bool {
		c := s.find(path)
		return c != nil && c.state == placed
	})
	if len(left) > 0 {
		s.notes = append(s.notes, "this run did not write "+List(left)+", and demix removes only files that it knows as its own")
	}
	s.updateList()
	for _, folder := range s.plan.Subfolders {
		if path := filepath.Join(s.plan.Dir, folder); slices.ContainsFunc(s.claims, func(c *claim) bool { return filepath.Dir(c.Path) == path }) {
			s.folders = append(s.folders, path)
		}
	}
	return s.release()
}

// release gives up every path, and removes those of the run's folders that are empty.
func (s *Set) release() (err error) {
	for _, c := range s.claims {
		err = errors.Join(err, c.release())
	}
	for _, folder := range slices.Backward(s.folders) {
		if entry, err := os.Lstat(folder); err == nil && entry.IsDir() {
			_ = os.Remove(folder) // It fails, rightly, if the folder holds anything.
		}
	}
	s.claims, s.folders, s.foreign, s.unsaved = nil, nil, nil, nil
	return err
}

func removeIfThere(path string) error {
	if !exists(path) {
		return nil
	}
	return os.Remove(path)
}
