package process

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object, which kills its processes when its handle is closed, as at this process's death.
type group struct {
	job     windows.Handle
	program *exec.Cmd
}

func (g *group) start(program *exec.Cmd) (err error) {
	g.program, program.SysProcAttr = program, &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	if g.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err := program.Start(); err != nil {
		g.close()
		return err
	}
	_ = program.Process.WithHandle(func(handle uintptr) {
		_ = windows.AssignProcessToJobObject(g.job, windows.Handle(handle)) // It fails if the program has ended.
	})
	return nil
}

// kill leaves the program's children to close.
func (g *group) kill() error { return g.program.Process.Kill() }

func (g *group) close() { _ = windows.CloseHandle(g.job) }
