package output

import (
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
)

// Each path has more names. They are fixed, so that runs which are killed pile up nothing.
const (
	partialSuffix = ".partial-demix" // The new file, until it takes the path.
	olderSuffix   = ".older-demix"   // The earlier file, once a new one that is unfinished has its path.
	draftSuffix   = ".new-demix"     // Content that is about to take the place of a whole file.
)

var errLocked = errors.New("locked")

// A claim is one path that a run writes or clears.
//
// The run holds a lock on its new file, under either name. So whoever has locked the partial name, and
// then finds no lock at the path, has the path alone.
type claim struct {
	File
	stale bool // What was at the path goes even if nothing replaces it.

	state state
	aside bool      // This run has given the earlier file its older name.
	file  *os.File  // The new one, while it is open.
	sum   hash.Hash // Of what was written, unless that is audio.

	earlier fs.FileInfo // What was at the path when it was first locked, or nil.
}

// A state says how far the new file has come.
type state int

const (
	absent  state = iota
	checked       // There is none, and no lock. No other run had the path when it was claimed.
	locked        // It is empty, under the partial name.
	created       // It is being written, under the partial name.
	placed        // It has the path.
)

func (c *claim) lock() error {
	file, err := createLocked(c.Path+partialSuffix, c.Path)
	if err == nil {
		c.file, c.state = file, locked
		if info, unknown := file.Stat(); unknown != nil || info.Size() > 0 { // ext4 flushes a truncated file as it is closed.
			err = file.Truncate(0)
		}
		if isLocked(c.Path) {
			err = errLocked
		}
		if c.earlier == nil {
			c.earlier = regularFile(c.Path)
		}
	}
	switch {
	case errors.Is(err, errLocked):
		return fmt.Errorf("another run of demix is writing %s: wait for it to end, or choose another place for the output", c.Path)
	case err != nil:
		return fmt.Errorf("cannot create %s: %w: choose another folder", c.Path, err)
	}
	return nil
}

// check is lock for a path that another of the run's locks guards from then on. There can be more of
// those than a process may have files open.
func (c *claim) check() error {
	err := errors.Join(c.lock(), c.release())
	c.state = checked
	return err
}

// current returns where the new file is.
func (c *claim) current() string {
	if c.state == placed {
		return c.Path
	}
	return c.Path + partialSuffix
}

// close ends the new file, and with it the lock.
func (c *claim) close() (err error) {
	if c.file != nil {
		inherit(c.file, c.earlier, 0)
		err, c.file = c.file.Close(), nil
	}
	return err
}

// setAside frees the path. If an unfinished run has left an older file too, the larger one stays, so
// that a service which keeps crashing does not wear a long recording away.
func (c *claim) setAside() error {
	earlier, err := os.Lstat(c.Path)
	if err != nil {
		return nil //nolint:nilerr // The path is free.
	}
	if older, missing := os.Lstat(c.Path + olderSuffix); missing == nil && older.Size() > earlier.Size() {
		err = os.Remove(c.Path)
	} else {
		err = os.Rename(c.Path, c.Path+olderSuffix)
	}
	c.aside = err == nil
	return err
}

// place gives the new file its path, in one step with the end of any file that is still there.
func (c *claim) place() error {
	err := os.Rename(c.Path+partialSuffix, c.Path)
	if err == nil {
		c.state = placed
	}
	return err
}

// release gives up the path. A new file that never took it is deleted.
func (c *claim) release() (err error) {
	if c.state == locked || c.state == created {
		err = os.Remove(c.Path + partialSuffix)
	}
	return errors.Join(err, c.close())
}
