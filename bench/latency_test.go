package bench

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

// A fixedLearner passes microphone k to track k, after thinking for a while. Its taps put the
// audio extra frames later than its Shape admits.
type fixedLearner struct {
	spec     engine.Spec
	extra    int
	thinking time.Duration
}

func fixedJob(extra int, thinking time.Duration) Job {
	return Job{Length: 3 * time.Second, Config: stream.Config{
		Rate: 16000, Mics: 2, Sources: 2, Delay: 20 * time.Millisecond,
		Engine: func(spec engine.Spec) (engine.Halves, error) {
			return engine.Linear(spec, func(spec engine.Spec) (fixedLearner, error) { return fixedLearner{spec, extra, thinking}, nil })
		},
	}}
}

func (l fixedLearner) Shape() engine.Shape { return engine.Shape{Taps: 512, LookAhead: l.spec.Delay} }

func (l fixedLearner) Forget() {}

func (l fixedLearner) Learn(audio.Block, []bool) *engine.Filter {
	time.Sleep(l.thinking)
	pass := append(make([]float32, l.spec.Delay+l.extra), 1)
	return &engine.Filter{Taps: [][][]float32{{pass, nil}, {nil, pass}}}
}

// onFakeClock measures where time passes only while every goroutine sleeps.
func onFakeClock(t *testing.T, job Job) (l Latency) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var err error
		if l, err = MeasureLatency(t.Context(), job, 5*time.Millisecond); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute) // Lets the learner finish.
	})
	return l
}

func TestDelayComesFromTheSignalNotTheSetting(t *testing.T) {
	l := onFakeClock(t, fixedJob(16, 0))
	if l.Delay == nil || *l.Delay != 21 {
		t.Errorf("the delay is %v, want 21 ms", l.Delay)
	}
	if !l.Held() || l.Frames != 80 || l.Blocks != 596 || l.Settling != nil {
		t.Errorf("got %+v, want 596 blocks of 80 frames on time, and too short a run to score", l)
	}
}

func TestSlowLearnerMakesLateFiltersButNoMissedBlocks(t *testing.T) {
	l := onFakeClock(t, fixedJob(0, 400*time.Millisecond))
	if l.Held() || l.Learner.Late < 8 || l.Learner.Longest != 400 || l.Missed != 0 {
		t.Errorf("got %+v, want late filters of 400 ms and no missed block", l)
	}
}

func TestOneStallIsOneSlowBlockAndSeveralMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		separator, err := stream.New(fixedJob(0, 0).Config)
		if err != nil {
			t.Fatal(err)
		}
		defer separator.Close()
		card, block := newClockedCard(audio.NewBlock(2, 4000), 16000, 16000, 160, separator), audio.NewBlock(2, 160)
		for i := range 100 {
			if _, err := card.Read(block); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Millisecond)
			if i == 50 {
				time.Sleep(33 * time.Millisecond)
			}
			if i >= 2 { // The first 20 ms give no tracks.
				card.play(block, block)
			}
		}
		if l := card.timing(); l.Slow != 1 || l.Missed != 3 || l.Time != (Percentiles{1, 34, 34, 34}) {
			t.Errorf("got %+v, want 1 slow block of 34 ms and 3 missed", l)
		}
	})
}

func TestSettlingFindsWhenTracksCameApart(t *testing.T) {
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 7))
	tracks := audio.NewBlock(2, rec.Mix.Frames())
	for k, track := range tracks {
		for i := range track {
			leak := float32(0.05)
			if i < 3*rec.Rate {
				leak = 1
			}
			track[i] = rec.Images[k][0][i] + leak*rec.Images[1-k][0][i]
		}
	}
	settling, err := findSettling(rec.Recording, tracks)
	if err != nil || settling.Seconds == nil || *settling.Seconds != 3 {
		t.Errorf("got %+v, %v; want 3 s", settling, err)
	}
}

func TestCancelledMeasurementGivesNoFigures(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, latencyErr := MeasureLatency(ctx, fixedJob(0, 0), time.Millisecond)
	_, speedErr := MeasureSpeed(ctx, fixedJob(0, 0))
	if !errors.Is(latencyErr, context.Canceled) || !errors.Is(speedErr, context.Canceled) {
		t.Errorf("got %v and %v, want both cancelled", latencyErr, speedErr)
	}
}

func TestAConversationWithAReferenceIsScoredOnceItIsLongEnough(t *testing.T) {
	roomtest.SkipUnderRace(t)
	config := stream.Config{Engine: fca.Engine, Rate: 16000, Mics: 4, References: 1, ExtraTracks: true}
	l := onFakeClock(t, Job{Config: config, Length: 20 * time.Second})
	t.Logf("%+v", l.Settling)
	if l.Delay == nil || *l.Delay > 10 || l.Settling.Seconds == nil || l.Settling.FinalSDR < l.Settling.MicSDR+6 {
		t.Errorf("got %+v, want at most 10 ms of delay and 6 dB over the microphones", l)
	}
}
