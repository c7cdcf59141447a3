package bench

import (
	"os"
	"time"

	"golang.org/x/sys/windows"
)

func cpuName() string { return os.Getenv("PROCESSOR_IDENTIFIER") }

// cpuTime returns the user and system time of the whole process so far.
func cpuTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // A process may always ask of itself.
	ticks := (int64(kernel.HighDateTime)+int64(user.HighDateTime))<<32 + int64(kernel.LowDateTime) + int64(user.LowDateTime)
	return time.Duration(ticks) * 100 * time.Nanosecond
}
