package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/internal/vec"
)

// release also names the packages that make dist builds.
const release = "0.1.0"

// version describes this build.
func version() string {
	return fmt.Sprintf("%s (%s/%s, %s kernels, %s)", release, runtime.GOOS, runtime.GOARCH, vec.Kernels(), runtime.Version())
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, the system and the kernels in use",
		Example: "  demix version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { printf(cmd.OutOrStdout(), "demix version %s\n", version()) },
	}
}
