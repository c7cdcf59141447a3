package session

import (
	"context"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/ui/console"
)

// A pass reads as much of a recording as it needs, from the start.
type pass func(context.Context) error

// survey lets the engine hear all that it will then separate.
func (s *session) survey(ctx context.Context) error {
	progress := console.StartProgress(s.Stderr)
	defer progress.Stop()
	length := s.input.frames()
	return s.separator.Survey(ctx, &countedSource{Source: s.job.Source, tell: func(frames int64) {
		if length > 0 {
			progress.Set("Finding the talkers", float64(frames)/float64(length))
		}
	}})
}

// A countedSource tells how many frames it has yielded in all, after each Read.
type countedSource struct {
	audio.Source
	frames int64
	tell   func(frames int64)
}

func (c *countedSource) Read(dst audio.Block) (int, error) {
	n, err := c.Source.Read(dst)
	c.frames += int64(n)
	c.tell(c.frames)
	return n, err
}
