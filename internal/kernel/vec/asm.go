//go:build (amd64 || arm64) && !noasm

package vec

const assembled = true

// floatControl returns the thread's MXCSR or FPCR.
func floatControl() uint64

func setFloatControl(bits uint64)
