package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/cmd/demix/internal/session/transcribe"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/status"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// The names of a transcript's files, in the folder of the tracks.
const vttName, textName, clipsFolder = "transcript.vtt", "transcript.txt", "clips"

// A transcription reads the finished tracks back, for the recogniser and for the clips.
type transcription struct {
	*session
	Texts
	files *output.Set
	turns *timeline.Timeline
}

// An unfinishedTextError says that the transcript or clips failed, or were stopped. The run is then not complete.
type unfinishedTextError struct {
	cause error // Nil if they were stopped.
}

func (unfinishedTextError) Error() string { return "the transcript or clips are unfinished" }

// attachTranscript plans what Texts asks of the turns. The files are optional, since only a run that is
// complete gets them.
func (s *session) attachTranscript(ctx context.Context, turns *timeline.Timeline) {
	t := &transcription{session: s, Texts: s.input.texts, turns: turns}
	for _, name := range []string{vttName, textName} {
		if t.Recogniser != nil {
			s.plan.Files = append(s.plan.Files, output.File{Path: filepath.Join(s.Out, name), Kind: output.Text, Group: transcriptGroup, Optional: true})
		}
	}
	s.plan.Supersedes = append(s.plan.Supersedes, transcriptGroup)
	s.openers = append(s.openers, func(files *output.Set) error {
		t.files = files
		return nil
	})
	s.finishers = append(s.finishers, func() error {
		if !s.results.complete {
			t.note("the run was cut short, so it has no transcript or clips")
			return nil
		}
		return t.run(ctx)
	})
}

// run fails if the tracks cannot be saved, and with an unfinishedTextError if what it lacks would cost earlier
// files. Otherwise, whatever goes wrong must not take the tracks back.
func (t *transcription) run(ctx context.Context) error {
	if err := t.files.Flush(); err != nil {
		return err
	}
	var err error
	if t.Clips {
		err = t.saveClips(ctx)
	}
	if t.Recogniser != nil {
		err = cmp.Or(err, t.transcribe(ctx))
	}
	switch {
	case t.files.Replaces() && (err != nil || ctx.Err() != nil):
		return unfinishedTextError{err}
	case err != nil:
		t.results.failure = fmt.Errorf("the tracks are saved, but %w", err)
	}
	return nil
}

func (t *transcription) saveClips(ctx context.Context) error {
	folder, saved := filepath.Join(t.Out, clipsFolder), 0
	err := t.cut(func(clip transcribe.Clip) error {
		path := filepath.Join(folder, fmt.Sprintf("%09.3f-%s", clip.Start, t.trackFile(clip.Track)))
		if err := t.files.Add(output.File{Path: path, Kind: output.WAV, Group: transcriptGroup}, clip.WAV); err != nil {
			return err
		}
		saved++
		return ctx.Err()
	})
	if saved > 0 {
		t.saved = append(t.saved, "The clips are in "+folder)
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("some clips could not be written: %w", err)
	}
	return nil
}

func (t *transcription) transcribe(ctx context.Context) error {
	progress := console.StartProgress(t.Stderr)
	defer progress.Stop()
	var done float64
	all := talkTime(t.turns.Turns())
	progress.Set("Transcribing", 0)
	transcriber := t.Recogniser.Start(ctx, func(part timeline.Turn) {
		done += part.End - part.Start
		progress.Set("Transcribing", done/all)
	})
	err := t.cut(transcriber.Add)
	result := transcriber.Finish()

	switch failures := result.Failures; {
	case ctx.Err() != nil:
		t.note("the recogniser was stopped, so the transcript lacks some turns")
		err = nil
	case result.Err() != nil:
		return fmt.Errorf("this run has no transcript, since %w", result.Err())
	case failures != nil:
		t.note("the transcript lacks %s: %v", t.describe(failures), failures[0].Err)
	}
	t.results.transcript = result.Lines
	if err := errors.Join(err, t.write(vttName, timeline.WriteVTT), t.write(textName, timeline.WriteText)); err != nil {
		return fmt.Errorf("the transcript could not be written in full: %w", err)
	}
	t.saved = append(t.saved, fmt.Sprintf("The transcript is in %s and %s", filepath.Join(t.Out, vttName), filepath.Join(t.Out, textName)))
	return nil
}

func (t *transcription) describe(failures []transcribe.Failure) string {
	const mostNamed = 5
	var clips []string
	for _, f := range failures[:min(len(failures), mostNamed)] {
		clips = append(clips, fmt.Sprint(t.names().Of(f.Track), " at ", status.Brief(time.Duration(f.Start*float64(time.Second)))))
	}
	if more := len(failures) - len(clips); more > 0 {
		clips = append(clips, fmt.Sprint(more, " more clips"))
	}
	return output.List(clips) + ", on which the recogniser failed"
}

func (t *transcription) write(name string, format func(io.Writer, []timeline.Line, timeline.Names) error) error {
	w, err := t.files.Create(filepath.Join(t.Out, name))
	if err != nil {
		return err
	}
	return format(w, t.results.transcript, t.names())
}

// cut calls take for each clip of each track.
func (t *transcription) cut(take func(transcribe.Clip) error) error {
	for _, track := range t.usedTracks() {
		if err := t.files.ReadBack(filepath.Join(t.Out, t.trackFile(track)), func(file io.Reader) error {
			source, err := wavfile.NewReader(file)
			if err != nil {
				return err
			}
			return transcribe.Cut(source, turnsOf(track, t.turns.Turns()), take)
		}); err != nil {
			return err
		}
	}
	return nil
}

func turnsOf(track int, turns []timeline.Turn) []timeline.Turn {
	return slices.DeleteFunc(slices.Clone(turns), func(turn timeline.Turn) bool { return turn.Track != track })
}

// talkTime returns the seconds in some turns.
func talkTime(turns []timeline.Turn) (seconds float64) {
	for _, turn := range turns {
		seconds += turn.End - turn.Start
	}
	return seconds
}
