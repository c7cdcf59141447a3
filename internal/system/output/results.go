package output

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/demix-audio/demix/audio"
)

// Write claims the plan, and commits what write then creates. If write fails or ctx ends, it undoes that.
// It returns the Set's notes.
func Write(ctx context.Context, plan Plan, write func(*Set) error) (notes []string, err error) {
	s, err := Claim(plan)
	if err != nil {
		return nil, err
	}
	if err = cmp.Or(write(s), ctx.Err()); err == nil {
		err = s.Commit()
	}
	return s.Notes(), errors.Join(err, s.Undo())
}

// A Result is a file with the way to write it.
type Result struct {
	File
	write func(*Set) error
}

// Streamed returns a file of the kind that its extension stands for.
func Streamed(path, group string, write func(io.Writer) error) Result {
	return Result{File{Path: path, Kind: KindOf(path), Group: group}, func(s *Set) error {
		w, err := s.Create(path)
		if err != nil {
			return err
		}
		return write(w)
	}}
}

// Audio returns a WAV file.
func Audio(path, group string, format audio.Format, write func(audio.Sink) error) Result {
	return Result{File{Path: path, Kind: WAV, Group: group}, func(s *Set) error {
		sink, err := s.CreateWAV(path, format)
		if err != nil {
			return err
		}
		return cmp.Or(write(sink), s.Flush())
	}}
}

// WriteAll is Write for results, which it adds to the plan. It saves all of them or none.
func WriteAll(ctx context.Context, plan Plan, results ...Result) (notes []string, err error) {
	for _, r := range results {
		plan.Files = append(plan.Files, r.File)
	}
	return Write(ctx, plan, func(s *Set) error {
		for _, r := range results {
			if err := cmp.Or(r.write(s), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
}
