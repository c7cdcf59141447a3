package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/scenefile"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/stream"
)

// minSNR, in dB, leaves the sources a few bits of the files.
const minSNR = -100

type mixFlags struct {
	dir   string
	force bool

	mics      int
	spacing   float64
	closeMics bool
	size      string
	rt60      time.Duration
	angles    []float64
	matrix    string
	snr       float64
	seed      uint64
}

func newMixCommand() *cobra.Command {
	var f mixFlags
	cmd := &cobra.Command{
		Use:   "mix FILE... -o DIR",
		Short: "Play dry recordings in a simulated room, and keep the true sources",
		Long: `Mix seats each file about a metre from the microphones in a simulated room, or mixes the files
through a matrix. It writes DIR/mix.wav, and DIR/source-1.wav and so on: each source alone, as
every microphone hears it. 'demix score' compares tracks with those.

The files keep their relative levels. Stereo files are averaged to mono. The mix has the highest
rate and the greatest length among them.`,
		Example: `  demix mix ann.wav bob.wav -o scene
  demix mix ann.wav bob.wav radio.flac -o scene --mics 4 --spacing 0.045 --rt60 400ms
  demix mix ann.wav bob.wav -o scene --matrix '1 0.6; 0.5 1'`,
		Args: cobra.RangeArgs(1, room.Seats),
		RunE: f.run,
	}
	office, flags := room.Office(), cmd.Flags()
	flags.StringVarP(&f.dir, "out", "o", "", "`DIR` for the mix and the true sources")
	flags.BoolVar(&f.force, "force", false, "replace the output of an earlier run")
	flags.IntVar(&f.mics, "mics", 0, "microphones in a ring on the table (default one per file, and at least 2)")
	flags.Float64Var(&f.spacing, "spacing", 0.16, "metres between neighbouring microphones")
	flags.BoolVar(&f.closeMics, "close", false, "give each source a close microphone, as in a podcast")
	flags.StringVar(&f.size, "room", fmt.Sprintf("%gx%gx%g", office.Width, office.Depth, office.Height), "width, depth and height in metres")
	flags.DurationVar(&f.rt60, "rt60", time.Duration(office.RT60*float64(time.Second)), "time for echoes to fade by 60 dB, up to 2s")
	flags.Float64SliceVar(&f.angles, "angles", nil, "`LIST` of each source's bearing in degrees, with microphone 1 at 0")
	flags.Lookup("angles").DefValue = "" // The help would show "[]".
	flags.StringVar(&f.matrix, "matrix", "", "mix with these gains and no room: a row per microphone, with ';' between rows")
	flags.Float64Var(&f.snr, "snr", 40, "dB by which microphone noise lies below the mix, or inf; with --matrix, inf unless given")
	flags.Uint64Var(&f.seed, "seed", 0, "picks the noise and the late echoes")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	for _, name := range []string{"mics", "spacing", "angles"} {
		cmd.MarkFlagsMutuallyExclusive("matrix", "close", name)
	}
	cmd.MarkFlagsMutuallyExclusive("matrix", "room")
	cmd.MarkFlagsMutuallyExclusive("matrix", "rt60")
	return cmd
}

func (f *mixFlags) run(cmd *cobra.Command, paths []string) error {
	if f.matrix != "" && !cmd.Flags().Changed("snr") {
		f.snr = math.Inf(1)
	}
	scene, err := f.scene(len(paths))
	if err != nil {
		return err
	}
	if err := scenefile.Check(scene); err != nil {
		return usageError{err}
	}
	mixed, err := scenefile.Mix(cmd.Context(), scene, paths, filepath.Clean(f.dir), f.force)
	if err != nil {
		return err
	}
	printf(cmd.ErrOrStderr(), "Wrote %s (%d microphones, %.1f s at %d Hz) and its true sources.\n",
		filepath.Join(f.dir, scenefile.MixName), mixed.Format.Channels, mixed.Seconds, mixed.Format.Rate)
	console.Notes(cmd.ErrOrStderr(), mixed.Notes)
	return nil
}

// scene returns everything but the sounds, their rate and their length.
func (f *mixFlags) scene(sources int) (room.Scene, error) {
	mics := cmp.Or(f.mics, max(2, sources))
	switch {
	case mics < 1 || mics > stream.MaxMics:
		return room.Scene{}, usagef("--mics is %d, need 1 to %d", mics, stream.MaxMics)
	case !(f.spacing > 0):
		return room.Scene{}, usagef("--spacing is %g, need more than 0 metres", f.spacing)
	case !(f.snr >= minSNR):
		return room.Scene{}, usagef("--snr is %g, need at least %d dB, or inf", f.snr, minSNR)
	case f.angles != nil && len(f.angles) != sources:
		return room.Scene{}, usagef("--angles has %d bearings, need one for each of %d files", len(f.angles), sources)
	}
	scene := room.Talkers(sources, room.Ring(mics, f.spacing/2/math.Sin(math.Pi/float64(max(2, mics)))), 0)
	scene.SNR, scene.Seed = f.snr, f.seed
	if f.closeMics {
		scene.Mics = room.CloseMics(sources)
	}
	for i, degrees := range f.angles {
		scene.Sources[i].Turns[0].Place = room.At(degrees, 1)
	}
	size, err := parseNumbers(f.size, "xX, ")
	if err != nil || len(size) != 3 {
		return scene, usagef("--room is %q, need three lengths in metres, such as 6x4.5x3", f.size)
	}
	scene.Room = room.Room{Width: size[0], Depth: size[1], Height: size[2], RT60: f.rt60.Seconds()}
	if f.matrix != "" {
		scene.Matrix, err = parseMatrix(f.matrix, sources)
	}
	return scene, err
}

func parseMatrix(text string, sources int) ([][]float64, error) {
	var matrix [][]float64
	for row := range strings.SplitSeq(strings.Trim(text, "; "), ";") {
		gains, err := parseNumbers(row, ", ")
		if err != nil || len(gains) != sources {
			return nil, usagef("--matrix has the row %q, need a number for each of %d files, with ';' between rows", row, sources)
		}
		matrix = append(matrix, gains)
	}
	if len(matrix) > stream.MaxMics {
		return nil, usagef("--matrix has %d rows, need at most %d", len(matrix), stream.MaxMics)
	}
	return matrix, nil
}

func parseNumbers(text, separators string) ([]float64, error) {
	var numbers []float64
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}
