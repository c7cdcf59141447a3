package process

import (
	"context"
	"os/exec"
)

// A Cmd is a program that serves this one. Ctrl-C does not reach it, so it does not seem to fail when the
// user stops the run. All that it starts ends with it, and it ends with this process, even if that is killed.
//
// Of the methods of exec.Cmd, use only the three that a Cmd has itself.
type Cmd struct {
	*exec.Cmd
	group group
}

// Command returns a program that the end of ctx kills.
func Command(ctx context.Context, name string, args ...string) *Cmd {
	c := &Cmd{Cmd: exec.CommandContext(ctx, name, args...)}
	c.Cancel = c.group.kill
	return c
}

// Start starts the program. Unless it fails, Wait must follow.
func (c *Cmd) Start() error { return c.group.start(c.Cmd) }

// Wait waits for the program to end, and kills whatever it has left running.
func (c *Cmd) Wait() error {
	defer c.group.close()
	return c.Cmd.Wait()
}

// Run is Start and then Wait.
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}
