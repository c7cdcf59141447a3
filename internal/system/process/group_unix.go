//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// A group is a process group. Its leader is a shell that kills the group once its input ends, which
// happens however this process dies. A parent-death signal would miss grandchildren, and only Linux has one.
type group struct {
	leader  *exec.Cmd // Nil on a system without a shell, where the program leads.
	program *exec.Cmd
}

func (g *group) start(program *exec.Cmd) error {
	g.program, program.SysProcAttr = program, &syscall.SysProcAttr{Setpgid: true}
	leader := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil { // The leader's Wait closes it.
		return err
	}
	if err := leader.Start(); err == nil {
		g.leader, program.SysProcAttr.Pgid = leader, leader.Process.Pid
	}
	err := program.Start()
	if err != nil && g.leader != nil {
		g.close()
	}
	return err
}

// kill is for a program that has not been waited for.
func (g *group) kill() error {
	_ = syscall.Kill(-g.program.Process.Pid, syscall.SIGKILL) // It may lead a group of its own, as timeout does.
	if g.leader != nil {
		_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	}
	return nil
}

func (g *group) close() {
	if g.leader != nil {
		_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
		_ = g.leader.Wait()
	}
}
