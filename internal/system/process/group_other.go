//go:build !unix && !windows

package process

import "os/exec"

// A group is the program alone, on a system without groups. In WebAssembly, starting it fails.
type group struct{ program *exec.Cmd }

func (g *group) start(program *exec.Cmd) error {
	g.program = program
	return program.Start()
}

func (g *group) kill() error { return g.program.Process.Kill() }

func (g *group) close() {}
