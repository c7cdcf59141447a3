//go:build unix

package process

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime returns the user and system time of the whole process so far.
func CPUTime() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // Only bad arguments make it fail.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// InForeground reports whether the process may read a terminal. The system stops a background job
// that tries.
func InForeground(terminal *os.File) bool {
	owner, errOwner := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	group, errGroup := unix.Getpgid(0)
	return errOwner == nil && errGroup == nil && owner == group
}

// IsClosedPipe reports whether a write failed because its reader has left.
func IsClosedPipe(err error) bool {
	return errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET)
}
