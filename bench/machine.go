package bench

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Machine says where figures were measured.
type Machine struct {
	CPU     string `json:"cpu"`
	Cores   int    `json:"cores"` // Those that this process may use.
	Kernels string `json:"kernels"`
	System  string `json:"system"`
	Go      string `json:"go"`
}

// ThisMachine describes the machine that the process runs on.
func ThisMachine() Machine {
	return Machine{
		CPU:     cmp.Or(cpuName(), "unknown CPU"),
		Cores:   runtime.GOMAXPROCS(0),
		Kernels: vec.Kernels(),
		System:  runtime.GOOS + "/" + runtime.GOARCH,
		Go:      runtime.Version(),
	}
}

func (m Machine) String() string {
	return fmt.Sprintf("%s, %d cores, %s kernels, %s, %s", m.CPU, m.Cores, m.Kernels, m.System, m.Go)
}
