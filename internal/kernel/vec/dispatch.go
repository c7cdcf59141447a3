package vec

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

var (
	supported  = assembled && (runtime.GOARCH == "arm64" || cpu.X86.HasAVX2 && cpu.X86.HasFMA)
	vectorized atomic.Bool
	lanes      atomic.Int32
)

func init() {
	UsePlain(false)
	UseNarrow(false)
}

// Vectorized reports whether assembly kernels are in use. Packages with kernels of their own ask it
// before each call.
func Vectorized() bool {
	return assembled && vectorized.Load()
}

// UsePlain turns the assembly kernels of the whole process off, or back on where the CPU has them.
// The build tag noasm leaves them out altogether.
func UsePlain(on bool) {
	vectorized.Store(supported && !on)
}

// UseNarrow turns the AVX-512 kernels of the whole process off, or back on where the CPU has them.
func UseNarrow(on bool) {
	// CPUs from before VBMI2 lower their clock for wide vectors.
	if x := &cpu.X86; !on && supported && x.HasAVX512 && x.HasAVX512DQ && x.HasAVX512VBMI2 && x.HasBMI2 {
		lanes.Store(WideLanes)
	} else {
		lanes.Store(NarrowLanes)
	}
}

// The number of values in a vector.
const (
	NarrowLanes = 8
	WideLanes   = 16
)

// Lanes returns the number of values in the widest vectors that are in use.
func Lanes() int { return int(lanes.Load()) }

// LanesInUse returns where generated assembly finds that number.
func LanesInUse() *atomic.Int32 { return &lanes }

// Kernels names the kernel set in use: "avx512", "avx2", "neon" or "plain".
func Kernels() string {
	switch {
	case !Vectorized():
		return "plain"
	case runtime.GOARCH == "arm64":
		return "neon"
	case Lanes() == WideLanes:
		return "avx512"
	default:
		return "avx2"
	}
}
