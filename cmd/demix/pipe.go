package main

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/wavfile"
)

// pipeGrace is how long a write may take after Ctrl-C.
const pipeGrace = 500 * time.Millisecond

// How the program at the other end of standard output can end a run. Neither is a failure.
var (
	errReaderGone  = errors.New("standard output was closed")
	errReaderStuck = errors.New("standard output was not read after Ctrl-C")
)

func unlessReaderLeft(err error) error {
	if errors.Is(err, errReaderGone) || errors.Is(err, errReaderStuck) {
		return nil
	}
	return err
}

// A rawForm is the byte order of samples without a header, or nil for WAV.
type rawForm binary.ByteOrder

// openPipe returns the sink for -o -.
func openPipe(ctx context.Context, stdout io.Writer, format audio.Format, raw rawForm) (audio.Sink, error) {
	if isTerminal(stdout) {
		return nil, usagef("-o - writes audio to standard output: pipe it into a program or a file")
	}
	w := newPipeWriter(ctx, stdout)
	if raw != nil {
		return pcm.NewWriter(w, format, raw), nil
	}
	return wavfile.NewStreamWriter(w, format)
}

// A pipeWriter lets Ctrl-C end a run whose reader is stuck. It is of no use after an error.
type pipeWriter struct {
	ctx     context.Context
	pipe    io.Writer
	pending []byte // A copy, since the write may outlive the call.
}

func newPipeWriter(ctx context.Context, stdout io.Writer) *pipeWriter {
	signal.Ignore(syscall.SIGPIPE) // It would end the process with its files unfinished.
	return &pipeWriter{ctx: ctx, pipe: stdout}
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	w.pending = append(w.pending[:0], p...)
	written := make(chan error, 1)
	go func() {
		_, err := w.pipe.Write(w.pending)
		written <- err
	}()
	var err error
	select {
	case err = <-written:
	case <-w.ctx.Done():
		select {
		case err = <-written:
		case <-time.After(pipeGrace):
			err = errReaderStuck
		}
	}
	if errors.Is(err, syscall.EPIPE) {
		err = errReaderGone
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
