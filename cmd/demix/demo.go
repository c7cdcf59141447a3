package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

func newDemoCommand() *cobra.Command {
	c := session.Config{Engine: job.DefaultEngine, Separation: stream.Config{Engine: job.Engines[job.DefaultEngine]}}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Separate a built-in conversation in a simulated room",
		Long: `Demo has two synthetic voices take turns, interrupt and sway their heads in a simulated room with
two microphones. It separates them as live would, writes the mix, the true sources and the tracks, and
scores them. It also writes report.html, a page that shows and plays the result.`,
		Example: `  demix demo
  demix demo -o listen --force`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.Out, c.Stdout, c.Stderr = filepath.Clean(c.Out), cmd.OutOrStdout(), cmd.ErrOrStderr()
			if c.Out == session.Piped {
				return usagef("-o needs a folder")
			}
			c.Command = commandLine(cmd)
			return session.Demo(cmd.Context(), c)
		},
	}
	cmd.Flags().StringVarP(&c.Out, "out", "o", "demo", "`DIR` for the files")
	cmd.Flags().BoolVar(&c.Force, "force", false, "replace the output of an earlier run")
	return cmd
}
