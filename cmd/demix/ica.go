package main

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icareport"
	"github.com/demix-audio/demix/ica"
)

var icaMethods = map[string]ica.Method{"fastica": ica.Symmetric, "infomax": ica.Infomax, "sobi": ica.SOBI, "pca": ica.PCA}

type icaFlags struct {
	job                          analysis.Job
	method, remove, keep, header string
	summary                      string
	highPass                     float64
	footer                       int
}

func newICACommand() *cobra.Command {
	var f icaFlags
	cmd := &cobra.Command{
		Use:   "ica FILE -o DIR",
		Short: "Find the independent components of EEG and other sensor data",
		Long: `Find the independent components of an EDF, BDF, CSV, WAV or FLAC file, and remove some of them.
Times, labels, markers, counters and a recording's other channels are carried through and not separated.

It prints each component's kurtosis, negentropy and share of variance, and writes the results in the
input's format. The sensors must pick up each source at the same instant: for microphones in a room,
use "demix separate".`,
		Example: `  demix ica night.edf -o clean --remove blinks,heart --report
  demix ica eeg.csv -o clean --remove blinks --rate 256
  demix ica sensors.csv -o out --channels 2-9 --remove artifact
  demix ica returns.csv -o out --method sobi --components 3`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "output" {
			name = "out"
		}
		return pflag.NormalizedName(name)
	})
	flags.StringVarP(&f.job.Dir, "out", "o", "", "`DIR` for the results")
	flags.StringVar(&f.remove, "remove", "", "write the channels without this `LIST` of components: "+
		"numbers such as 1,3, blinks, heart, or artifact for the one of largest absolute kurtosis")
	flags.StringVar(&f.keep, "keep", "", "keep this `LIST` of numbered components, even if --remove takes them for blinks, heart or artifact")
	flags.StringVar(&f.summary, "summary", "", "write the components, what each is taken for and what is removed to `FILE` or -, as JSON")
	flags.BoolVar(&f.job.Report, "report", false, "also write report.html, which shows each component and why it was or was not removed")
	flags.StringVar(&f.job.Channels, "channels", "", "separate only this `LIST` of names, numbers and ranges, such as Fp1,Fp2 or 2-9")
	flags.Float64Var(&f.highPass, "highpass", 0, "fit on a copy that is high-passed at `HZ`, or 0 for none (default 1 for EDF, BDF, blinks and heart)")
	flags.Float64Var(&f.job.Rate, "rate", 0, "a table has `HZ` samples per second (default: as it states, or from its column of times)")
	flags.StringVar(&f.method, "method", "", "fastica, infomax, sobi (for Gaussian sources with different spectra) or pca "+
		"(default infomax for EEG and with --highpass, else fastica)")
	flags.IntVar(&f.job.Components, "components", 0, "reduce to `N` components (default one per channel)")
	flags.IntVar(&f.job.Iterations, "iterations", ica.DefaultMaxIterations, "give up converging after `N` iterations")
	flags.Uint64Var(&f.job.Seed, "seed", 0, "choose another random start for fastica or infomax")
	flags.StringVar(&f.header, "header", "", "`yes` or no: whether a table's first row of numbers holds the columns' names")
	flags.IntVar(&f.footer, "footer", 0, "a table's last `N` rows are not samples (default: its totals and notes)")
	flags.BoolVar(&f.job.Force, "force", false, "replace the output of an earlier run")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func (f *icaFlags) run(cmd *cobra.Command, path string) error {
	if err := f.check(cmd.Flags().Changed); err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	bar := console.StartProgress(stderr)
	f.job.Input, f.job.Progress = path, bar.Set
	f.job.Command = f.command(cmd, path)
	summary, err := analysis.Run(cmd.Context(), f.job)
	bar.Stop()
	if err != nil {
		return err
	}
	console.Notes(stderr, summary.Notes)
	for _, warning := range summary.Warnings {
		printf(stderr, "Warning: %s.\n", warning)
	}
	if f.summary == session.Piped {
		return cmp.Or(printComponents(stderr, summary), summary.WriteJSON(cmd.OutOrStdout()))
	}
	return printComponents(cmd.OutOrStdout(), summary)
}

// command spells out this run for the report.
func (f *icaFlags) command(cmd *cobra.Command, path string) icareport.Command {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	r := f.job.Remove
	c := icareport.Command{Start: append(strings.Fields(cmd.CommandPath()), path, "-o", f.job.Dir), Remove: r.Components, Keep: r.Keep, Force: f.job.Force}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "out", "remove", "keep", "force":
		case "report":
			c.Start = append(c.Start, "--report")
		default:
			c.Start = append(c.Start, "--"+flag.Name, flag.Value.String())
		}
	})
	for word, asked := range kindsOf(&r) {
		if *asked {
			c.Kinds = append(c.Kinds, word)
		}
	}
	slices.Sort(c.Kinds)
	return c
}

// check completes the job from the flags.
func (f *icaFlags) check(given func(flag string) bool) (err error) {
	method, knownMethod := icaMethods[strings.ToLower(f.method)]
	header, knownHeader := map[string]bool{"yes": true, "no": false}[strings.ToLower(f.header)]
	switch {
	case given("method") && !knownMethod:
		return usagef("--method is %q, but must be fastica, infomax, sobi or pca", f.method)
	case given("header") && !knownHeader:
		return usagef("--header is %q, but must be yes or no", f.header)
	case f.job.Dir == "":
		return usagef("-o needs a folder")
	case given("summary") && f.summary == "":
		return usagef("--summary needs a file, or - for standard output")
	case given("keep") && f.remove == "":
		return usagef("--keep makes exceptions to --remove, so it needs that too")
	case given("channels") && strings.TrimSpace(f.job.Channels) == "":
		return usagef("--channels needs a list, such as Fp1,Fp2 or 2-9")
	case given("components") && f.job.Components < 1, f.job.Iterations < 1:
		return usagef("--components and --iterations must be at least 1")
	case given("rate") && !(f.job.Rate > 0 && f.job.Rate <= 1e9):
		return usagef("--rate must be above 0, and at most 1e9")
	case f.highPass < 0 || math.IsNaN(f.highPass-f.highPass), f.footer < 0:
		return usagef("--highpass and --footer must be 0 or more")
	case given("rate") && f.highPass >= f.job.Rate/2:
		return usagef("--highpass must be under half of --rate")
	}
	if knownMethod {
		f.job.Method = &method
	}
	if knownHeader {
		f.job.Sheet.Header = &header
	}
	if given("footer") {
		f.job.Sheet.Footer = &f.footer
	}
	if given("highpass") {
		f.job.HighPass = &f.highPass
	}
	f.job.Described = f.summary != ""
	if f.summary != session.Piped {
		f.job.SummaryFile = f.summary
	}
	f.job.Remove, err = parseRemoval(f.remove, f.keep)
	return err
}

// kindsOf returns the field that each word of --remove sets.
func kindsOf(r *analysis.Removal) map[string]*bool {
	return map[string]*bool{"artifact": &r.Artifact, "blinks": &r.Blinks, "heart": &r.Heart}
}

func parseRemoval(remove, keep string) (r analysis.Removal, err error) {
	words := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
	for _, word := range words(remove) {
		asked := kindsOf(&r)[strings.ToLower(word)]
		switch n, err := strconv.Atoi(word); {
		case asked != nil:
			*asked = true
		case err != nil || n < 1:
			return r, usagef("--remove has %q, but takes component numbers from 1, such as 1,3, or blinks, heart or artifact", word)
		default:
			r.Components = append(r.Components, n-1)
		}
	}
	for _, word := range words(keep) {
		switch n, err := strconv.Atoi(word); {
		case err != nil || n < 1:
			return r, usagef("--keep has %q, but takes component numbers from 1, such as 1,3", word)
		case slices.Contains(r.Components, n-1):
			return r, usagef("--remove and --keep both name component %d", n)
		default:
			r.Keep = append(r.Keep, n-1)
		}
	}
	return r, nil
}

func printComponents(w io.Writer, s analysis.Summary) error {
	printf(w, "%d samples of %d channels", s.Samples, len(s.Channels))
	if s.Method != ica.PCA {
		printf(w, ", %d iterations", s.Iterations)
	}
	printf(w, "\n")
	for _, fact := range s.Facts {
		printf(w, "%s\n", fact)
	}
	t := console.NewTable(w)
	t.Row("component\tkurtosis\tnegentropy\t%s", "variance")
	for k, c := range s.Components {
		var remarks string
		if c.Ambiguous {
			remarks += "  ambiguous"
		}
		if c.Removed {
			remarks += "  removed"
		} else if c.Kind != "" {
			remarks += "  looks like " + string(c.Kind)
		}
		t.Row("%d\t%8.2f\t%10.4f\t%7.1f%%%s", k+1, c.Kurtosis, c.Negentropy, 100*c.Share, remarks)
	}
	if err := t.Flush(); err != nil {
		return err
	}
	if s.Report != "" {
		printf(w, "Open %s to see them\n", s.Report)
	}
	return nil
}
