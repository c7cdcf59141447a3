package output

import (
	"cmp"
	"io"
	"io/fs"
	"os"
)

// ownerAccess lets a run read its unfinished file back, and lets the next take over one that was left.
const ownerAccess = 0o600

// Replace leaves the earlier file or all of the new one at a path, even if the power is cut. The
// name of its draft is fixed, so that runs which are killed pile up nothing.
func Replace(path string, write func(io.Writer) error) error { return replace(path, false, write) }

// ReplacePrivate is like Replace, but only its owner can read a new file. One that was there keeps its group's
// permissions, and loses everyone else's.
func ReplacePrivate(path string, write func(io.Writer) error) error {
	return replace(path, true, write)
}

func replace(path string, private bool, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	if private {
		mode = ownerAccess
	}
	draft := path + draftSuffix
	_ = os.Remove(draft) // There is seldom one.
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	earlier := regularFile(path)
	inherit(file, earlier, 0)
	if private && earlier != nil {
		_ = file.Chmod(earlier.Mode().Perm() &^ 0o007) // As in inherit.
	}
	if err = cmp.Or(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// regularFile returns nil if the path holds nothing, or a link or the like.
func regularFile(path string) fs.FileInfo {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return nil
}

// inherit gives a file the owner, group and permissions of the one that it replaces, if there is one, and
// some more permissions. It does what the system allows: a memory card's files, for one, have none of these.
func inherit(file *os.File, earlier fs.FileInfo, more fs.FileMode) {
	if earlier != nil {
		inheritOwner(file, earlier)
		_ = file.Chmod(earlier.Mode().Perm() | more)
	}
}
