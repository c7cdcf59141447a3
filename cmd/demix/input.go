package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/recording"
)

// inputFlags describe audio that has no header.
type inputFlags struct {
	raw        string
	rate, mics int
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.raw, "raw", "", "read samples without a header, in a `FORM` such as s16le or f32le")
	flags.IntVar(&f.rate, "rate", 0, "sample rate of --raw input, in `HZ`")
	flags.IntVar(&f.mics, "mics", 0, "number of channels in --raw input")
}

// An input is the files or the pipe that a command line names.
type input struct {
	origin
	files []fs.FileInfo
	close func() error
}

// open gives up when ctx ends, since a pipe can be slow to start and long files to align.
func (f *inputFlags) open(ctx context.Context, paths []string, stdin io.Reader) (in input, err error) {
	switch {
	case len(paths) > 1 && (f.raw != "" || slices.Contains(paths, "-")):
		return in, usagef("standard input and --raw take one input that holds all the microphones")
	case (f.raw != "") != (f.rate != 0) || (f.raw != "") != (f.mics != 0):
		return in, usagef("--raw, --rate and --mics go together, to describe input that has no header")
	case paths[0] == "-" && isTerminal(stdin):
		return in, usagef("- reads audio from standard input: pipe a recording into demix")
	}
	open := openRecording
	if f.raw != "" {
		open = f.openRaw
	}
	var opened input
	done := make(chan error, 1)
	go func() {
		var err error
		opened, err = open(paths, stdin)
		done <- err
	}()
	select {
	case err := <-done:
		opened.identify(paths, stdin)
		return opened, err
	case <-ctx.Done():
		return in, ctx.Err()
	}
}

func openRecording(paths []string, stdin io.Reader) (input, error) {
	var r *recording.Recording
	var err error
	if paths[0] == "-" {
		r, err = recording.OpenReader(stdin, "standard input")
	} else {
		r, err = recording.Open(paths...)
	}
	if err != nil {
		return input{}, err
	}
	return input{origin: origin{Source: r, frames: r.Frames(), notes: r.Notes}, close: r.Close}, nil
}

func (f *inputFlags) openRaw(paths []string, stdin io.Reader) (input, error) {
	encoding, order, err := pcm.ParseRaw(f.raw)
	format := audio.Format{Rate: f.rate, Channels: f.mics, Encoding: encoding}
	if err == nil {
		err = pcm.Check(format)
	}
	if err != nil {
		return input{}, usageError{err}
	}
	file := io.NopCloser(stdin)
	if paths[0] != "-" {
		if file, err = os.Open(paths[0]); err != nil {
			return input{}, err
		}
	}
	r := pcm.NewReader(file, format, order)
	notes := func() []string {
		if r.Leftover() == 0 {
			return nil
		}
		return []string{fmt.Sprintf("the input ends %d bytes into a frame: check --raw and --mics", r.Leftover())}
	}
	return input{origin: origin{Source: r, frames: -1, raw: order, notes: notes}, close: file.Close}, nil
}

// identify notes which files must not be overwritten, and whether their audio could be read again.
func (in *input) identify(paths []string, stdin io.Reader) {
	for _, path := range paths {
		stat := func() (fs.FileInfo, error) { return os.Stat(path) }
		if path == "-" {
			file, ok := stdin.(*os.File)
			if !ok {
				in.realTime = true
				return
			}
			stat = file.Stat
		}
		if info, err := stat(); err == nil {
			in.files = append(in.files, info)
			in.realTime = in.realTime || !info.Mode().IsRegular()
		}
	}
}
