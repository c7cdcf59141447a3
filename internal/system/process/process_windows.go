package process

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// CPUTime returns the user and system time of the whole process so far.
func CPUTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // A process may always ask of itself.
	ticks := (int64(kernel.HighDateTime)+int64(user.HighDateTime))<<32 + int64(kernel.LowDateTime) + int64(user.LowDateTime)
	return time.Duration(ticks) * 100 * time.Nanosecond
}

// MostOpenFiles returns how many files the process may have open at once.
func MostOpenFiles() int { return 1 << 24 }

// InForeground reports whether the process may read a terminal. Windows has no background jobs.
func InForeground(*os.File) bool { return true }

// IsClosedPipe reports whether a write failed because its reader has left.
func IsClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

// OpenInherited fails, since Windows does not number a process's open files.
func OpenInherited(int) (*os.File, error) {
	return nil, errors.New("this system has no such paths: use - or a named pipe")
}
