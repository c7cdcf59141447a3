//go:build unix

package scratch

import (
	"os"

	"golang.org/x/sys/unix"
)

func create(path string) (*os.File, error) {
	file, err := os.OpenFile(path, newFile, 0o600)
	if err == nil {
		_ = os.Remove(path) // Whoever may create a file may remove it.
	}
	return file, err
}

// Room returns the free bytes in os.TempDir, or 0 if they are unknown.
func Room() int64 {
	var disk unix.Statfs_t
	if unix.Statfs(os.TempDir(), &disk) != nil {
		return 0
	}
	return int64(float64(disk.Bavail) * float64(disk.Bsize))
}
