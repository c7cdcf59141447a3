package vec

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

var (
	supported = assembled && (runtime.GOARCH == "arm64" || cpu.X86.HasAVX2 && cpu.X86.HasFMA)
	plain     atomic.Bool
)

// Vectorized reports whether assembly kernels are in use. Packages with kernels of their own ask it
// before each call.
func Vectorized() bool {
	return supported && !plain.Load()
}

// UsePlain turns the assembly kernels of the whole process off, or back on where the CPU has them.
// The build tag noasm leaves them out altogether.
func UsePlain(on bool) {
	plain.Store(on)
}

// Kernels names the kernel set in use: "avx2", "neon" or "plain".
func Kernels() string {
	switch {
	case !Vectorized():
		return "plain"
	case runtime.GOARCH == "arm64":
		return "neon"
	default:
		return "avx2"
	}
}
