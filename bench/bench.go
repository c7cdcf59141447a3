// Package bench measures the separator's latency, speed and quality on simulated rooms.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/stream"
)

// The limits of Job.Length.
const (
	MinLength = 2 * time.Second
	MaxLength = 30 * time.Minute
)

// maxSamples bounds the simulated audio of a Job, to 4 GB.
const maxSamples = 1e9

// Milliseconds is a time in a result, in the unit that tables and JSON show.
type Milliseconds float64

func milliseconds(d time.Duration) Milliseconds {
	return Milliseconds(d) / Milliseconds(time.Millisecond)
}

func framesToMilliseconds(frames, rate int) Milliseconds {
	return 1000 * Milliseconds(frames) / Milliseconds(rate)
}

func toFrames(d time.Duration, rate int) int { return int(math.Round(d.Seconds() * float64(rate))) }

// A Job is a separator, and the simulated audio to run it on: a conversation round a ring of Config.Mics
// microphones. For each of Config.References, a loudspeaker beside them plays music.
type Job struct {
	Config stream.Config
	Length time.Duration

	// People is how many talk. Zero means Config.Sources, or else two.
	People int

	// Instantaneous has them talk at once, with no delays or echoes, for an engine that cannot undo those.
	Instantaneous bool
}

// Talkers returns the number of simulated talkers.
func (j Job) Talkers() int { return cmp.Or(j.People, j.Config.Sources, 2) }

// Check reports whether the job can run, without rendering its audio.
func (j Job) Check() error {
	separator, err := stream.New(j.Config)
	if err != nil {
		return err
	}
	separator.Close()
	switch {
	case j.Talkers() < 1 || j.Talkers() > room.Seats:
		return fmt.Errorf("cannot seat %d talkers: choose 1 to %d", j.Talkers(), room.Seats)
	case j.Instantaneous && j.Config.References > 0:
		return errors.New("an instantaneous mix has no room for a loudspeaker: choose another engine")
	}
	return j.checkLength(MaxLength)
}

func (j Job) checkLength(longest time.Duration) error {
	if j.Length < MinLength || j.Length > longest {
		return fmt.Errorf("the duration is %v: choose %v to %v", j.Length, MinLength, longest)
	}
	return nil
}

func (j Job) render() (*room.Recording, error) { return j.renderWith(j.conversation) }

func (j Job) conversation(mics []room.Point) room.Scene {
	scene := room.Conversation(j.Talkers(), mics, j.Length.Seconds(), 1)
	for i := range j.Config.References {
		scene.Sources = append(scene.Sources, room.Loudspeaker(room.Music(scene.Seconds, j.Config.Rate, uint64(i)), 0))
	}
	scene.MixOnly = true
	return scene
}

// renderWith takes the scene for a job that is not instantaneous.
func (j Job) renderWith(inRoom func(mics []room.Point) room.Scene) (*room.Recording, error) {
	if err := j.Check(); err != nil {
		return nil, err
	}
	blocks := 2*j.Talkers() + j.Config.References + 2 // Each person's late echoes are kept apart.
	if err := j.checkLength(time.Second * time.Duration(maxSamples/(j.Config.Rate*j.Config.Mics*blocks))); err != nil {
		return nil, err
	}
	scene := room.Instantaneous(bleedMatrix(j.Config.Mics, j.Talkers()), j.Length.Seconds())
	if !j.Instantaneous {
		scene = inRoom(room.Ring(j.Config.Mics, 0.08))
	}
	scene.Rate = j.Config.Rate
	return scene.Render()
}

// input returns what a separator hears: the microphones, and then any references.
func input(rec *room.Recording) audio.Block { return slices.Concat(rec.Mix, rec.Reference) }

// bleedMatrix returns gains, as [mic][source], in which source i is loudest at microphone i.
func bleedMatrix(mics, sources int) [][]float64 {
	matrix := make([][]float64, mics)
	for m := range matrix {
		for s := range sources {
			matrix[m] = append(matrix[m], math.Pow(0.7, math.Abs(float64(m-s))))
		}
	}
	return matrix
}

// Separate returns the tracks of a recording, aligned with it. It sets config's Rate, Mics and References.
func Separate(ctx context.Context, config stream.Config, rec *room.Recording) (audio.Block, error) {
	config.Rate, config.Mics, config.References = rec.Rate, len(rec.Mix), len(rec.Reference)
	separator, err := stream.New(config)
	if err != nil {
		return nil, err
	}
	defer separator.Close()
	tracks := &tape{Block: audio.NewBlock(separator.Tracks(), rec.Mix.Frames())}
	return tracks.Block, replay(ctx, separator, rec, tracks)
}

// replay runs the pipeline on a recording, as fast as it can.
func replay(ctx context.Context, separator *stream.Separator, rec *room.Recording, tracks ...audio.Sink) error {
	job := &stream.Job{Source: &tape{Block: input(rec), rate: rec.Rate}, Tracks: tracks}
	return cmp.Or(stream.Run(ctx, separator, job), ctx.Err())
}
