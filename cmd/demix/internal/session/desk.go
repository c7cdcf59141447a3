package session

import (
	"context"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

// inspect looks at what the files' channels hold. Unless the user has chosen the microphones, it chooses
// them among the channels of a desk.
func (in *input) inspect(ctx context.Context, c *Config) error {
	references, err := job.ReferenceChannels(c.References, in.Format().Channels)
	if err != nil {
		return err
	}
	progress := console.StartProgress(c.Stderr)
	defer progress.Stop()
	// One file may be the recording of a call between the others. Too many are refused without being read.
	if files := len(in.paths); files > 2 && files <= stream.MaxMics+1 && c.Channels == "" {
		if err := in.align(ctx, progress); err != nil {
			return err
		}
	}
	uses, err := in.recording.Inspect(ctx, func(done float64) { progress.Set("Checking the channels", done) })
	if err != nil || c.Channels != "" {
		return err
	}
	pipeOfAll := c.Out == Piped && c.Track == job.NoTrack
	in.layout = job.NewLayout(uses, job.Request{
		Files: len(in.paths), References: references, Sources: c.Separation.Sources, Named: c.Names != nil,
		AllInOne: c.Track.IsSelection() || pipeOfAll, FixedWidth: pipeOfAll && c.Separation.Sources == 0,
	})
	c.Channels = in.layout.Mics()
	return nil
}
