package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/demix-audio/demix/cmd/demix/internal/session/transcribe"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/shell"
)

// commandLine returns the command as the shell takes it, for a page that may be sent to others.
func commandLine(cmd *cobra.Command) string {
	words := append(strings.Fields(cmd.CommandPath()), cmd.Flags().Args()...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		name, value := "--"+flag.Name, flag.Value.String()
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand
		}
		switch {
		case flag.Name == "transcribe":
			words = append(words, name, transcribe.Discreet(value))
		case flag.NoOptDefVal == "":
			words = append(words, name, value)
		case flag.NoOptDefVal == value:
			words = append(words, name)
		default:
			words = append(words, name+"="+value)
		}
	})
	return shell.Join(words)
}
