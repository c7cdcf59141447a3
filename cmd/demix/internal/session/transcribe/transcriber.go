package transcribe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/timeline"
	"github.com/demix-audio/demix/internal/system/process"
)

const (
	// mostAtOnce bounds the recognisers that run together, since each loads a model of its own.
	mostAtOnce = 4

	// filesEach covers the dozen descriptors that starting a recogniser takes, and a share of the run's own.
	filesEach = 32

	// A recogniser that fails on this many clips, before it has managed one, gets no more.
	hopeless = 8
)

// ErrHopeless says that the recogniser has failed on every clip so far.
var ErrHopeless = errors.New("the recogniser fails on every clip")

// A Failure is a clip that has no text, and why.
type Failure struct {
	timeline.Turn
	Err error
}

// A Result is what came of the clips, in the order of their starts.
type Result struct {
	Lines    []timeline.Line // Of those with words.
	Failures []Failure
	Heard    int // Clips on which the recogniser did not fail.

	complaint string // What it said on standard error for a clip without words.
}

// Err says why there is no transcript, if there were clips and none gave any words. Some recognisers
// answer a wrong option with a message and exit code 0.
func (r Result) Err() error {
	switch {
	case r.Lines != nil:
		return nil
	case r.Heard == 0 && r.Failures != nil:
		return fmt.Errorf("the recogniser failed on every clip: %w", r.Failures[0].Err)
	case r.Failures != nil:
		return fmt.Errorf("the recogniser printed nothing for some clips, and failed on the rest: %w", r.Failures[0].Err)
	case r.Heard > 0 && r.complaint != "":
		return fmt.Errorf("the recogniser printed nothing for any clip, and said on standard error: %s", r.complaint)
	case r.Heard > 0:
		return errors.New("the recogniser printed nothing for any clip, and did not say why")
	}
	return nil
}

// A Transcriber runs a Recogniser on clips, several at once.
type Transcriber struct {
	ctx        context.Context
	recogniser *Recogniser
	done       func(timeline.Turn)
	running    errgroup.Group

	mutex  sync.Mutex
	result Result
}

// Start returns a Transcriber that works until ctx ends. It calls done after each clip, one call at a time.
func (r *Recogniser) Start(ctx context.Context, done func(timeline.Turn)) *Transcriber {
	t := &Transcriber{ctx: ctx, recogniser: r, done: done}
	t.running.SetLimit(min(mostAtOnce, runtime.GOMAXPROCS(0), max(1, process.MostOpenFiles()/filesEach)))
	return t
}

// Add waits until a recogniser is free to take the clip. It fails if more clips would be in vain.
func (t *Transcriber) Add(clip Clip) error {
	t.mutex.Lock()
	inVain := t.result.Heard == 0 && len(t.result.Failures) >= hopeless
	t.mutex.Unlock()
	if inVain {
		return ErrHopeless
	}
	t.running.Go(func() error {
		var complaints process.Printout
		text, err := t.recogniser.hear(t.ctx, clip.WAV, &complaints)
		t.note(clip.Turn, text, complaints.String(), err)
		return nil
	})
	return t.ctx.Err()
}

func (t *Transcriber) note(turn timeline.Turn, text, complaints string, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.done(turn)
	switch {
	case err == nil && text == "":
		t.result.Heard++
		t.result.complaint = cmp.Or(t.result.complaint, excerpt(complaints))
	case err == nil:
		t.result.Heard++
		t.result.Lines = append(t.result.Lines, timeline.Line{Turn: turn, Text: text})
	case t.ctx.Err() == nil:
		t.result.Failures = append(t.result.Failures, Failure{turn, err})
	}
}

// Finish waits for the last clips.
func (t *Transcriber) Finish() Result {
	_ = t.running.Wait() // Failures are in the result.
	order := func(a, b timeline.Turn) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.Track-b.Track) }
	slices.SortFunc(t.result.Lines, func(a, b timeline.Line) int { return order(a.Turn, b.Turn) })
	slices.SortFunc(t.result.Failures, func(a, b Failure) int { return order(a.Turn, b.Turn) })
	return t.result
}
