package transcribe

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job/timeline"
)

// A scripted recogniser answers by a function.
type scripted func() (hearing, error)

func (scripted) Find(context.Context) error                      { return nil }
func (scripted) atOnce(bool) int                                 { return 1 }
func (s scripted) hear(context.Context, []byte) (hearing, error) { return s() }

func clipAt(second int) Clip {
	return Clip{Span: Span{Turn: timeline.Turn{Start: float64(second), End: float64(second + 1)}}}
}

// finish adds what was postponed, as a session does.
func finish(t *Transcriber) (postponed int, result Result) {
	for spans := t.TakePostponed(); spans != nil; spans = t.TakePostponed() {
		for _, span := range spans {
			_ = t.Add(Clip{Span: span})
		}
		postponed += len(spans)
	}
	return postponed, t.Finish()
}

func TestAStalledRecogniserHoldsNothingUpAndLosesNothing(t *testing.T) {
	const clips = 5 * mostWaiting
	stalled := make(chan struct{})
	transcriber := Start(t.Context(), scripted(func() (hearing, error) {
		<-stalled
		return hearing{text: "words"}, nil
	}), true, func(transcript.Line) {})
	for i := range clips {
		transcriber.Offer(clipAt(i))
	}
	if !errors.Is(transcriber.Trouble(), errBehind) {
		t.Errorf("its trouble is %v", transcriber.Trouble())
	}
	close(stalled)
	postponed, result := finish(transcriber)
	if postponed < clips-mostWaiting-1 || len(result.Lines) != clips || result.Failures != nil || result.Lines[clips-1].Start != clips-1 {
		t.Errorf("%d were postponed, and there are %d lines and %v", postponed, len(result.Lines), result.Failures)
	}
}

func TestClipsFromAnOutageGetOneMoreTry(t *testing.T) {
	for outage, want := range map[int32]struct{ lines, tries int }{10: {20, 30}, 99: {0, hopeless}} {
		var tries atomic.Int32
		transcriber := Start(t.Context(), scripted(func() (hearing, error) {
			if n := tries.Add(1); n <= outage+1 && (n > 1 || want.lines == 0) {
				return hearing{}, unavailableError{errors.New("away")}
			}
			return hearing{text: "words"}, nil
		}), false, func(transcript.Line) {})
		for i := range 20 {
			_ = transcriber.Add(clipAt(i))
		}
		if _, result := finish(transcriber); len(result.Lines) != want.lines || int(tries.Load()) != want.tries || (result.Err() == nil) != (want.lines > 0) {
			t.Errorf("an outage of %d gave %d lines in %d tries, and %v", outage, len(result.Lines), tries.Load(), result.Err())
		}
	}
}
