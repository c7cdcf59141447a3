package main

import (
	"fmt"
	"runtime"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// release also names the packages that make dist builds.
const release = "0.1.0"

// version describes this build.
func version() string {
	return fmt.Sprintf("%s (%s/%s, %s kernels, %s)", release, runtime.GOOS, runtime.GOARCH, vec.Kernels(), runtime.Version())
}
