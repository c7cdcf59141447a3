//go:build unix

package bench

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// cpuName returns "" if the system does not say.
func cpuName() string {
	if runtime.GOOS == "darwin" {
		name, _ := exec.Command("sysctl", "-n", "machdep.cpu.brand_string").Output()
		return strings.TrimSpace(string(name))
	}
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		key, value, _ := strings.Cut(line, ":")
		// A Raspberry Pi names its board, as "Model", and not its processor.
		key = strings.TrimSpace(key)
		if key == "model name" || key == "Model" {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
