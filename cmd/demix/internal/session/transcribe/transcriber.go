package transcribe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job/timeline"
)

const (
	// mostAtOnce bounds the clips that are heard together, since each program loads a model of its own.
	mostAtOnce = 4

	// mostWaiting bounds the queue of captions, to 12 MB.
	mostWaiting = 32

	// A recogniser that fails on this many clips, before it has managed one, gets no more once the audio has ended.
	hopeless = 8
)

var (
	// ErrHopeless says that the recogniser has failed on every clip so far.
	ErrHopeless = errors.New("the recogniser fails on every clip")

	errBehind = errors.New("it has fallen behind the audio")
)

// A Failure is a clip that has no text, and why.
type Failure struct {
	Span
	Err error
}

// A Result is what came of the clips, in the order of their starts.
type Result struct {
	Lines    []transcript.Line // Of those with words.
	Failures []Failure
	Stopped  bool // Some were cut off by the end of the context.

	heard, missed int    // Tries on which the recogniser did not fail, and did.
	firstMiss     error  // Of those.
	complaint     string // What it said on standard error for a clip without words.
}

// Err says why there is no transcript, if there were clips and none gave any words. Some recognisers
// answer a wrong option with a message and exit code 0.
func (r Result) Err() error {
	switch {
	case r.Lines != nil:
		return nil
	case r.heard == 0 && r.missed > 0:
		return fmt.Errorf("the recogniser failed on every clip: %w", r.firstMiss)
	case r.Failures != nil:
		return fmt.Errorf("the recogniser gave no words for some clips, and failed on the rest: %w", r.Failures[0].Err)
	case r.heard > 0 && r.complaint != "":
		return fmt.Errorf("the recogniser gave no words for any clip, and said on standard error: %s", r.complaint)
	case r.heard > 0:
		return errors.New("the recogniser gave no words for any clip, and did not say why")
	}
	return nil
}

// A Transcriber runs a Recogniser on clips, several at once. One goroutine at a time may give it those.
type Transcriber struct {
	ctx        context.Context
	recogniser Recogniser
	done       func(transcript.Line)
	queue      chan Clip
	unheard    sync.WaitGroup // Clips in the queue or at the recogniser.

	mutex     sync.Mutex
	result    Result
	postponed []Failure
	trouble   error
	speaking  bool // More clips may come by Offer.
}

// Start returns a Transcriber that works until ctx ends, and that has a queue if it is for captions. After each
// clip it calls done, from any goroutine, with a line that may be empty. Finish must follow.
func Start(ctx context.Context, r Recogniser, captions bool, done func(transcript.Line)) *Transcriber {
	t := &Transcriber{ctx: ctx, recogniser: r, done: done, queue: make(chan Clip), speaking: captions}
	if captions {
		t.queue = make(chan Clip, mostWaiting)
	}
	for range r.atOnce(captions) {
		go func() {
			for clip := range t.queue {
				t.hear(clip)
				t.unheard.Done()
			}
		}()
	}
	return t
}

// Offer never waits. If the queue is full, its oldest clip is postponed.
func (t *Transcriber) Offer(clip Clip) {
	if len(t.queue) == cap(t.queue) {
		select {
		case oldest := <-t.queue:
			t.mutex.Lock()
			t.postponed, t.trouble = append(t.postponed, Failure{oldest.Span, errBehind}), errBehind
			t.mutex.Unlock()
			t.unheard.Done()
		default:
		}
	}
	t.unheard.Add(1)
	t.queue <- clip
}

// Add waits until there is room for the clip. It fails if more clips would be in vain.
func (t *Transcriber) Add(clip Clip) error {
	if t.inVain() {
		return ErrHopeless
	}
	t.unheard.Add(1)
	t.queue <- clip
	return t.ctx.Err()
}

func (t *Transcriber) inVain() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return !t.speaking && t.result.heard == 0 && t.result.missed >= hopeless
}

// Trouble returns why the latest clip has no text, or nil. Any goroutine may call it.
func (t *Transcriber) Trouble() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.trouble
}

func (t *Transcriber) hear(clip Clip) {
	heard, err := hearing{}, t.ctx.Err()
	if t.inVain() {
		err = ErrHopeless
	} else if err == nil {
		heard, err = t.recogniser.hear(t.ctx, clip.WAV)
	}
	line := clip.line(heard)
	if t.note(clip.Span, line, heard.complaint, err) {
		t.done(line)
	}
}

// note reports whether that is the last of the clip.
func (t *Transcriber) note(span Span, line transcript.Line, complaint string, err error) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	r := &t.result
	switch _, unavailable := errors.AsType[unavailableError](err); {
	case err != nil && t.ctx.Err() != nil:
		r.Stopped = true
		return true
	case err != nil && unavailable && !span.retried:
		span.retried = true
		t.postponed = append(t.postponed, Failure{span, err})
		r.missed, r.firstMiss, t.trouble = r.missed+1, cmp.Or(r.firstMiss, err), err
		return false
	case err != nil:
		r.Failures = append(r.Failures, Failure{span, err})
		r.missed, r.firstMiss = r.missed+1, cmp.Or(r.firstMiss, err)
	case line.Text == "":
		r.heard, r.complaint = r.heard+1, cmp.Or(r.complaint, complaint)
	default:
		r.heard, r.Lines = r.heard+1, append(r.Lines, line)
	}
	t.trouble = err
	return true
}

// line moves the words' times from the clip to the tracks, and keeps them in order and within the turn.
func (s Span) line(heard hearing) transcript.Line {
	earliest := s.Start
	place := func(seconds float64) float64 {
		earliest = max(earliest, min(s.End, toMillisecond(s.from+seconds)))
		return earliest
	}
	for i, word := range heard.words {
		heard.words[i].Start = place(word.Start)
		heard.words[i].End = place(word.End)
	}
	return transcript.Line{Turn: s.Turn, Text: heard.text, Words: heard.words}
}

// TakePostponed waits for all clips so far. It returns, in order, those that are worth adding again: what the
// queue had no room for, and once each, what came while a server was away.
func (t *Transcriber) TakePostponed() (spans []Span) {
	t.wait()
	if t.inVain() || t.ctx.Err() != nil {
		return nil
	}
	for _, f := range t.postponed {
		spans = append(spans, f.Span)
	}
	t.postponed = nil
	slices.SortFunc(spans, func(a, b Span) int { return inOrder(a.Turn, b.Turn) })
	return spans
}

func (t *Transcriber) wait() {
	t.mutex.Lock()
	t.speaking = false
	t.mutex.Unlock()
	t.unheard.Wait()
}

// Finish waits for the last clips. Those that are still postponed have failed.
func (t *Transcriber) Finish() Result {
	t.wait()
	close(t.queue)
	r := t.result
	r.Failures, r.Stopped = append(r.Failures, t.postponed...), r.Stopped || t.postponed != nil && t.ctx.Err() != nil
	slices.SortFunc(r.Lines, func(a, b transcript.Line) int { return inOrder(a.Turn, b.Turn) })
	slices.SortFunc(r.Failures, func(a, b Failure) int { return inOrder(a.Turn, b.Turn) })
	return r
}

func inOrder(a, b timeline.Turn) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.Track-b.Track) }
