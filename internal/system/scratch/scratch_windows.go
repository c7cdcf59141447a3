package scratch

import (
	"os"

	"golang.org/x/sys/windows"
)

func create(path string) (*os.File, error) {
	return os.OpenFile(path, newFile|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

// Room returns the free bytes in os.TempDir, or 0 if they are unknown.
func Room() int64 {
	var free uint64
	dir, err := windows.UTF16PtrFromString(os.TempDir())
	if err != nil || windows.GetDiskFreeSpaceEx(dir, &free, nil, nil) != nil {
		return 0
	}
	return int64(free)
}
