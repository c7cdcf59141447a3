// Demix separates overlapping voices into one track per talker.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/system/process"
)

// Exit codes.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// commands holds the constructor of each subcommand. The build tag manual adds one, for packaging.
var commands = []func() *cobra.Command{
	newDemoCommand, newSeparateCommand, newReplayCommand, newLiveCommand, newDevicesCommand,
	newICACommand, newMixCommand, newScoreCommand, newBenchCommand,
}

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Catching it would undo nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // It would end the process with its files unfinished.
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// A later Ctrl-C ends the process at once. Not an immediate one: timeout sends its signal twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Cobra's own errors have no type, but they all come before the command starts.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil || process.IsClosedPipe(err) {
		return exitOK
	}
	message, code := oneLine(interruptedFails(err).Error()), exitFailure
	if !started || errors.As(err, new(usageError)) || errors.As(err, new(session.UsageError)) {
		message, code = fmt.Sprintf("%s (see '%s --help')", message, cmd.CommandPath()), exitUsage
	}
	printf(stderr, "demix: %s\n", message)
	return code
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "demix",
		Short: "Separate overlapping voices into one track per talker",
		Long: `Demix takes two or more microphones, live or recorded, and gives one track per talker.
It needs no training, and no knowledge of the room or of where the microphones stand.`,
		Example: `  demix demo
  demix replay meeting.wav -o tracks
  demix live --mics 2 -o tracks`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

// A usageError is a mistake in the command line, whatever the files and devices hold.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

var lineBreaks = strings.NewReplacer("\n\n", "; ", "\n\t", " ", "\n", "; ")

// oneLine flattens joined errors and cobra's suggestions.
func oneLine(message string) string {
	return lineBreaks.Replace(strings.TrimSpace(message))
}

// interruptedFails words Ctrl-C for commands that have no result until they end.
func interruptedFails(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted before there was a result")
	}
	return err
}

func printf(w io.Writer, format string, args ...any) { console.Printf(w, format, args...) }
