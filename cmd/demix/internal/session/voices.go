package session

import (
	"context"
	"errors"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

// enrolVoices gives the engine the clips of Config.Voices.
func (s *session) enrolVoices(ctx context.Context) error {
	progress := console.StartProgress(s.Stderr)
	defer progress.Stop()
	voices := job.Voices{Dir: s.Voices, Progress: func(done float64) { progress.Set("Learning the voices", done) }}
	if len(s.input.files) == 1 { // Several are microphones, each of which may be someone's.
		voices.Meeting = s.input.files[0]
	}
	if s.input.device != nil {
		defer discard(s.input)()
	}
	names, clips, err := voices.Enrol(ctx, s.separator)
	if errors.Is(err, stream.ErrNoVoices) {
		return UsageError{err}
	}
	s.candidates, s.plan.Inputs = names, append(s.plan.Inputs, clips...)
	return err
}

// discard reads a device until stop is called. Its audio would otherwise back up, and count as lost.
func discard(source audio.Source) (stop func()) {
	reading, cancel := context.WithCancel(context.Background())
	var reader sync.WaitGroup
	reader.Go(func() {
		for block := audio.NewBlock(source.Format().Channels, 4096); reading.Err() == nil; {
			if _, err := source.Read(block); err != nil {
				return // The run will meet it too.
			}
		}
	})
	return func() {
		cancel()
		reader.Wait()
	}
}
