package vec

import "runtime"

// Bits of the floating-point control registers.
const (
	amd64FlushToZero      = 1 << 15
	amd64DenormalsAreZero = 1 << 6
	arm64FlushToZero      = 1 << 24 // Covers inputs and results.
)

// A FloatMode is the state that FlushDenormals replaced.
type FloatMode struct{ control uint64 }

// FlushDenormals makes the calling goroutine's arithmetic, Go and assembly alike, treat denormal
// numbers as zero. Some CPUs are up to a hundred times slower on them. Calls may nest:
//
//	defer vec.FlushDenormals().Restore()
//
// Other goroutines are not affected, even those started meanwhile, so work that must round the same
// wherever it runs needs the call in each. Blocking before Restore is safe, but costs a switch of
// threads. A build without assembly keeps its denormals.
func FlushDenormals() FloatMode {
	// The mode belongs to the thread. Locking keeps this goroutine on it and all others off it, even
	// through preemption, and makes the runtime clone new threads from a clean one. The operating
	// system saves the mode around signal handlers.
	runtime.LockOSThread()
	old := floatControl()
	if runtime.GOARCH == "arm64" {
		setFloatControl(old | arm64FlushToZero)
	} else {
		setFloatControl(old | amd64FlushToZero | amd64DenormalsAreZero)
	}
	return FloatMode{old}
}

// Restore undoes FlushDenormals. The same goroutine must call it, once.
func (m FloatMode) Restore() {
	setFloatControl(m.control)
	runtime.UnlockOSThread()
}
