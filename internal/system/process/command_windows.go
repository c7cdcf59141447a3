package process

import (
	"context"
	"os/exec"
	"syscall"
)

// Command is exec.CommandContext for a program that serves this one. Ctrl-C does not reach it, so it
// does not seem to fail when the user stops the run. The end of ctx kills it.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd
}
