//go:build unix

package process

import (
	"errors"
	"fmt"
	"math"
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

// MostOpenFiles returns how many files the process may have open at once.
func MostOpenFiles() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // Only bad arguments make it fail.
	return int(min(limit.Cur, math.MaxInt32))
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

// OpenInherited returns a copy of a descriptor that the process was given to write to. Opening its path
// would fail on a socket, and could reach a file of the process's own.
func OpenInherited(number int) (*os.File, error) {
	onExec, err := unix.FcntlInt(uintptr(number), unix.F_GETFD, 0)
	mode, _ := unix.FcntlInt(uintptr(number), unix.F_GETFL, 0)
	if err != nil || onExec&unix.FD_CLOEXEC != 0 || mode&unix.O_ACCMODE == unix.O_RDONLY { // Go sets the flag on all that it opens.
		return nil, fmt.Errorf("it is not open for writing: start demix with %d>FILE or a pipe there", number)
	}
	copied, err := unix.FcntlInt(uintptr(number), unix.F_DUPFD_CLOEXEC, 0)
	return os.NewFile(uintptr(copied), fmt.Sprint("/dev/fd/", number)), err
}
