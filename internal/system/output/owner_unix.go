//go:build unix

package output

import (
	"io/fs"
	"os"
	"syscall"
)

// inheritOwner sets the group by itself, since only root may give a file away.
func inheritOwner(file *os.File, earlier fs.FileInfo) {
	if stat, ok := earlier.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(-1, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), -1)
	}
}
