//go:build unix

package output

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// createLocked opens or makes the file at path, which its errors will call name. The lock stays with
// the file when it is renamed, and ends when it is closed or the process dies. On a file system that
// has no locks, runs go unguarded.
func createLocked(path, name string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	held := errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
	opened, errOpened := file.Stat()
	there, errThere := os.Lstat(path)
	if held || errOpened != nil || errThere != nil || !os.SameFile(opened, there) { // Its holder may have just moved it.
		_ = file.Close()
		return nil, errLocked
	}
	return file, nil
}

func isLocked(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}
