package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/cmd/demix/internal/session/transcribe"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// clipsFolder lies in that of the tracks.
const clipsFolder = "clips"

// lastWordsGrace is how long the recogniser goes on after Ctrl-C, on audio that cannot be had again.
const lastWordsGrace = 10 * time.Second

// A transcription cuts the tracks into clips, for the recogniser or to keep. Separate reads its finished tracks back for
// that. The other commands cut as people speak, and read back only what the recogniser had no time for.
type transcription struct {
	*session
	files    *output.Set
	turns    *timeline.Timeline
	cutter   *transcribe.LiveCutter // Nil for separate.
	captions *captions

	hearing     context.Context // The recogniser's.
	stop        func()
	transcriber *transcribe.Transcriber // Nil without a recogniser.
	outcome     func() transcribe.Result

	clips   int // Saved.
	clipErr error
}

// An unfinishedTextError says that the transcript or clips failed, or were stopped. The run is then not complete.
type unfinishedTextError struct {
	cause error // Nil if they were stopped.
}

func (unfinishedTextError) Error() string { return "the transcript or clips are unfinished" }

// findRecogniser comes before any work.
func (c *Config) findRecogniser(ctx context.Context) error {
	if c.Recogniser == nil {
		return nil
	}
	return c.Recogniser.Find(ctx)
}

// attachTranscript plans what the Config asks of the turns. It returns a sink for the tracks, which must follow the timeline's.
func (s *session) attachTranscript(ctx context.Context, turns *timeline.Timeline, log *timeline.Log) audio.Sink {
	t := &transcription{session: s, turns: turns, captions: s.planCaptions(log)}
	s.transcription = t
	if s.AllInFolder() {
		s.plan.Supersedes = append(s.plan.Supersedes, transcriptGroup)
	}
	s.openers = append(s.openers, func(files *output.Set) error {
		t.open(ctx, files)
		return nil
	})
	s.finishers = append(s.finishers, func() error { return t.finish(ctx) })
	if s.Separation.Offline {
		return tee{}
	}
	t.cutter = transcribe.NewLiveCutter(s.rate(), s.separator.Tracks(), func(clip transcribe.Clip) {
		if t.transcriber != nil {
			t.transcriber.Offer(clip)
		}
		t.keep(clip)
	})
	turns.Tell(t.cutter.Follow)
	if s.input.live || s.job.Pace > 0 {
		return tee{&speechWatch{session: s, cutter: t.cutter}, t.cutter}
	}
	return t.cutter
}

func (t *transcription) open(ctx context.Context, files *output.Set) {
	t.files, t.captions.files = files, files
	t.hearing, t.stop = context.WithCancel(ctx)
	if t.input.live && t.cutter != nil {
		t.hearing, t.stop = context.WithCancel(context.WithoutCancel(ctx))
		context.AfterFunc(cmp.Or(t.signalled, ctx), func() { time.AfterFunc(lastWordsGrace, t.stop) })
	}
	if t.Recogniser != nil {
		t.transcriber = transcribe.Start(t.hearing, t.Recogniser, t.cutter != nil, t.captions.add)
		t.outcome = sync.OnceValue(t.transcriber.Finish)
	}
}

// close leaves no recogniser running. It may be called on nil.
func (t *transcription) close() {
	if t != nil && t.transcriber != nil {
		t.stop()
		t.outcome()
	}
}

// trouble says why captions are missing at the moment, or is "". It may be called on nil.
func (t *transcription) trouble() string {
	if t == nil || t.transcriber == nil || t.hearing.Err() != nil {
		return ""
	}
	if err := t.transcriber.Trouble(); err != nil {
		return fmt.Sprint("the recogniser misses some turns: ", err)
	}
	return ""
}

// finish fails if the tracks cannot be saved, and with an unfinishedTextError if what it lacks would cost earlier
// files. Otherwise, whatever goes wrong must not take the tracks back.
func (t *transcription) finish(ctx context.Context) error {
	defer t.close()
	if !t.results.complete && t.cutter == nil {
		t.note("the run was cut short, so it has no transcript or clips")
		return nil
	}
	if !t.results.complete && ctx.Err() == nil { // It has failed.
		t.stop()
	}
	if err := t.files.Flush(); err != nil {
		return err
	}
	err := t.hearTheRest()
	stopped := err != nil && t.hearing.Err() != nil
	if stopped || errors.Is(err, transcribe.ErrHopeless) {
		err = nil
	}
	if t.clips > 0 {
		t.saved = append(t.saved, "The clips are in "+filepath.Join(t.Out, clipsFolder))
	}
	if t.Recogniser != nil {
		stopped = stopped || t.outcome().Stopped
		err = errors.Join(err, t.conclude(t.outcome(), stopped))
	}
	switch err = cmp.Or(t.clipErr, err); {
	case t.results.complete && t.files.Replaces() && (err != nil || stopped):
		return unfinishedTextError{err}
	case err != nil && t.Out != "":
		t.results.failure = fmt.Errorf("the tracks are saved, but %w", err)
	case err != nil:
		t.results.failure = err
	}
	return nil
}

// hearTheRest returns once no clip is left that is worth giving to the recogniser.
func (t *transcription) hearTheRest() error {
	progress := console.StartProgress(t.Stderr)
	defer progress.Stop()
	if t.Recogniser != nil {
		t.captions.showProgress(progress, talkTime(t.turns.Turns()))
	}
	if t.cutter != nil {
		t.cutter.Close()
	} else if err := t.cutFinishedTracks(); err != nil {
		return err
	}
	for t.Recogniser != nil && t.AllInFolder() {
		spans := t.transcriber.TakePostponed()
		if spans == nil {
			break
		}
		if err := t.readBack(func(track int, source audio.Source) error {
			return transcribe.Recut(source, slices.DeleteFunc(slices.Clone(spans), func(s transcribe.Span) bool { return s.Track != track }), t.transcriber.Add)
		}); err != nil {
			return err
		}
	}
	if t.Recogniser != nil {
		t.outcome()
	}
	return nil
}

// cutFinishedTracks keeps all of the clips first, whatever then becomes of the recogniser.
func (t *transcription) cutFinishedTracks() error {
	turns := transcribe.Join(t.turns.Turns())
	cut := func(take func(transcribe.Clip) error) error {
		return t.readBack(func(track int, source audio.Source) error { return transcribe.Cut(source, turnsOf(track, turns), take) })
	}
	if t.Clips {
		if err := cut(func(clip transcribe.Clip) error {
			t.keep(clip)
			return t.hearing.Err()
		}); err != nil {
			return err
		}
	}
	if t.Recogniser == nil {
		return nil
	}
	return cut(t.transcriber.Add)
}

// readBack calls read with the file of each track.
func (t *transcription) readBack(read func(track int, source audio.Source) error) error {
	for _, track := range t.usedTracks() {
		if err := t.files.ReadBack(filepath.Join(t.Out, t.trackFile(track)), func(file io.Reader) error {
			source, err := recording.OpenReader(file, t.trackFile(track))
			if err != nil {
				return err
			}
			defer source.Close()
			return read(track, source)
		}); err != nil {
			return fmt.Errorf("some turns could not be read back: %w", err)
		}
	}
	return nil
}

// keep saves a clip, if that is asked for and has not failed.
func (t *transcription) keep(clip transcribe.Clip) {
	if !t.Clips || t.clipErr != nil {
		return
	}
	path := filepath.Join(t.Out, clipsFolder, fmt.Sprintf("%09.3f-%s.wav", clip.Start, t.namesNow().Of(clip.Track)))
	if err := t.files.Add(output.File{Path: path, Kind: output.WAV, Group: transcriptGroup}, clip.WAV); err != nil {
		t.clipErr = fmt.Errorf("some clips could not be written: %w", err)
		return
	}
	t.clips++
}

// conclude writes the transcript's files, with the last word on who is who.
func (t *transcription) conclude(result transcribe.Result, stopped bool) error {
	switch failures := result.Failures; {
	case stopped:
		t.note("the recogniser was stopped, so the transcript lacks some turns")
	case result.Err() != nil:
		return fmt.Errorf("this run has no transcript, since %w", result.Err())
	case failures != nil:
		t.note("the transcript lacks %s: %v", t.describe(failures), failures[0].Err)
	}
	t.results.transcript = result.Lines
	lines := slices.Clone(result.Lines)
	for i, line := range lines {
		lines[i].Turn = t.turns.Corrected(line.Turn)
	}
	if err := t.captions.finish(lines); err != nil {
		return fmt.Errorf("the transcript could not be written in full: %w", err)
	}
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
