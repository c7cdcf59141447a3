//go:build (!amd64 && !arm64) || noasm

package vec

const assembled = false

func floatControl() uint64 { return 0 }

func setFloatControl(uint64) {}
