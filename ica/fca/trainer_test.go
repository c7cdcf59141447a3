package fca

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/stream/engine"
)

func TestTheLinearLearnerSleepsOnceItsFilterStopsFittingAndRestsIfItNeverDid(t *testing.T) {
	halves, err := Engine(engine.Spec{Rate: speechRate, Mics: 2, Tracks: 2, MostTracks: 2, Step: 2048, Delay: 160})
	if err != nil {
		t.Fatal(err)
	}
	tr := halves.Trainer.(*trainer)
	for i, c := range []struct {
		outlook outlook
		misfit  float64
		seconds float64 // Until it wakes or falls asleep. 999 stands for never.
	}{
		{hopeless, 0, 999},
		{promising, 0, 0},
		{hopeless, 0.001, 999},
		{plausible, 0.02, 999},
		{hopeless, 0.02, exchangeSeconds},
		{promising, 0, 0},
		{promising, 1, turnSeconds},
		{promising, 0, firstRest},
		{promising, 1, turnSeconds},
		{promising, 0, 2 * firstRest},
		{certain, 1, 999},
	} {
		seconds := 0.0
		for awake := tr.status.awake; awake == tr.status.awake && seconds < 999; seconds += tr.stepSeconds {
			tr.status.misfit = c.misfit
			tr.schedule(c.outlook)
		}
		if math.Abs(seconds-c.seconds) > 0.5 {
			t.Errorf("stage %d, %+v, took %g s", i, c, seconds)
		}
	}
}
