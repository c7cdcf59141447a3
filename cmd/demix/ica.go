package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/ica"
)

var icaMethods = map[string]ica.Method{"fastica": ica.Symmetric, "sobi": ica.SOBI, "pca": ica.PCA}

type icaFlags struct {
	config              ica.Config
	dir, method, remove string
	force               bool
}

func newICACommand() *cobra.Command {
	var f icaFlags
	cmd := &cobra.Command{
		Use:   "ica FILE -o DIR",
		Short: "Find the independent components of sensor data",
		Long: `Find the independent components of a CSV, WAV or FLAC file with a column or channel per sensor.
Time, date and label columns are carried through and not separated.

It writes the components, the mixing matrix and pictures, and prints each component's kurtosis,
negentropy and share of variance. The sensors must pick up each source at the same instant:
for microphones in a room, use "demix separate".`,
		Example: `  demix ica eeg.csv -o out
  demix ica eeg.csv -o out --remove artifact
  demix ica returns.csv -o out --method sobi --components 3`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.dir, "output", "o", "", "write the results into `DIR`")
	flags.IntVar(&f.config.Components, "components", 0, "reduce to `N` components (default one per channel)")
	flags.StringVar(&f.method, "method", "fastica", "fastica, sobi (for Gaussian sources with different spectra) or pca")
	flags.StringVar(&f.remove, "remove", "",
		"also write the channels without this `LIST` of components, such as 1,3; artifact is the one of largest absolute kurtosis")
	flags.IntVar(&f.config.MaxIterations, "iterations", ica.DefaultMaxIterations, "give up converging after `N` iterations")
	flags.Uint64Var(&f.config.Seed, "seed", 0, "choose another random start for fastica")
	flags.BoolVar(&f.force, "force", false, "replace the output of an earlier run")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (f *icaFlags) run(cmd *cobra.Command, path string) error {
	var known bool
	switch f.config.Method, known = icaMethods[strings.ToLower(f.method)]; {
	case !known:
		return usagef("--method is %q, but must be fastica, sobi or pca", f.method)
	case f.dir == "":
		return usagef("-o needs a folder")
	case f.config.Components < 1 && cmd.Flags().Changed("components"), f.config.MaxIterations < 1:
		return usagef("--components and --iterations must be at least 1")
	}
	remove, err := parseRemovals(f.remove)
	if err != nil {
		return err
	}
	data, err := readSensors(path, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	a, err := analyse(cmd.Context(), data, f.config, remove)
	if err != nil {
		return fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "ica: "))
	}
	notes, err := a.save(cmd.Context(), f.dir, path, f.force)
	if err != nil {
		return interruptedFails(err)
	}
	printNotes(cmd.ErrOrStderr(), notes)
	for _, warning := range a.model.Warnings() {
		printf(cmd.ErrOrStderr(), "Warning: %s.\n", warning)
	}
	return a.print(cmd.OutOrStdout())
}

// artifact stands in a list of components for the one of largest absolute kurtosis.
const artifact = -1

// parseRemovals returns components that count from 0.
func parseRemovals(list string) ([]int, error) {
	var components []int
	for _, word := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		n, err := strconv.Atoi(word)
		switch {
		case strings.EqualFold(word, "artifact"):
			components = append(components, artifact)
		case err != nil || n < 1:
			return nil, usagef("--remove has %q, but takes component numbers from 1, such as 1,3, or artifact", word)
		default:
			components = append(components, n-1)
		}
	}
	return components, nil
}

// An analysis is all that the ica command found.
type analysis struct {
	data       sensors
	method     ica.Method
	model      *ica.Model
	components [][]float64
	kurtosis   []float64
	removed    []int
	cleaned    [][]float64 // Nil unless components were removed.
}

func analyse(ctx context.Context, data sensors, config ica.Config, remove []int) (*analysis, error) {
	model, err := ica.Fit(ctx, data.matrix, config)
	if errors.Is(err, context.Canceled) {
		return nil, errors.New("interrupted before anything was written")
	}
	if err != nil {
		return nil, err
	}
	components, err := model.Transform(data.matrix)
	if err != nil {
		return nil, err
	}
	a := &analysis{data: data, method: config.Method, model: model, components: columnsOf(components)}
	var sizes []float64
	for _, component := range a.components {
		kurtosis := ica.Kurtosis(component)
		a.kurtosis, sizes = append(a.kurtosis, kurtosis), append(sizes, math.Abs(kurtosis))
	}
	for _, k := range remove {
		if k == artifact {
			k = floats.MaxIdx(sizes)
		}
		if k >= len(sizes) {
			return nil, fmt.Errorf("--remove names component %d, but the last is %d", k+1, len(sizes))
		}
		a.removed = append(a.removed, k)
	}
	if a.removed != nil {
		cleaned, err := model.Remove(data.matrix, a.removed...)
		if err != nil {
			return nil, err
		}
		a.cleaned = columnsOf(cleaned)
	}
	return a, nil
}

func columnsOf(m *mat.Dense) [][]float64 {
	columns := make([][]float64, m.RawMatrix().Cols)
	for c := range columns {
		columns[c] = mat.Col(nil, c, m)
	}
	return columns
}

func (a *analysis) print(w io.Writer) error {
	samples, channels := a.data.matrix.Dims()
	printf(w, "%d samples of %d channels", samples, channels)
	if a.method != ica.PCA {
		printf(w, ", %d iterations", a.model.Iterations)
	}
	printf(w, "\n")
	for _, column := range a.data.carried() {
		printf(w, "Column %q is carried through and not separated\n", column.Name)
	}
	t := newTable(w, "component\tkurtosis\tnegentropy\tvariance")
	for k, component := range a.components {
		var remarks string
		if slices.Contains(a.model.Ambiguous, k) {
			remarks += "  ambiguous"
		}
		if slices.Contains(a.removed, k) {
			remarks += "  removed"
		}
		t.row("%d\t%8.2f\t%10.4f\t%7.1f%%%s", k+1, a.kurtosis[k], ica.Negentropy(component), 100*a.model.Share[k], remarks)
	}
	return t.Flush()
}
