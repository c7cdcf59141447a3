package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
)

func newDevicesCommand() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the sound devices",
		Long: `Devices lists what --input and --output can name, by number or by any part of the name, with the
most channels that each takes. A device that another program holds is listed as busy. A sound
server's own sources come last. One that claims 32 or more channels, such as "default", usually
leads to one of them, and 'demix live' then uses that source as it is.`,
		Example: `  demix devices
  demix live --input 2 -o tracks`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !verbose {
				device.Quiet()
			}
			return listDevices(cmd)
		},
	}
	cmd.Flags().BoolVar(&verbose, "verbose", false, "show the sound drivers' own messages")
	return cmd
}

func listDevices(cmd *cobra.Command) error {
	devices, err := device.List(cmd.Context())
	if err != nil {
		return err
	}
	if len(devices) == 0 {
		return errors.New("found no sound devices: plug one in, or add --verbose to see why")
	}
	count := func(channels int, busy, isDefault bool) string {
		text := strconv.Itoa(channels)
		if busy {
			text = "busy"
		}
		if isDefault {
			text += " (default)"
		}
		return text
	}
	t := console.NewTable(cmd.OutOrStdout())
	t.Row("number\tname\tinputs\toutputs\trate\tsystem")
	for i, d := range devices {
		t.Row("%d\t%s\t%s\t%s\t%d\t%s", i+1, d.Name,
			count(d.Inputs, d.InputBusy, d.DefaultInput), count(d.Outputs, d.OutputBusy, d.DefaultOutput), d.Rate, d.Host)
	}
	return t.Flush()
}
