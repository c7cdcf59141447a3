package echo_test

import (
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func TestATraceOfTheTalkerInTheReferenceCancelsNothing(t *testing.T) {
	mics := roomtest.Render(t, room.Talkers(1, room.Pair(), 5)).Mix
	for _, x := range mics {
		vec.Scale(x, x, 0.2/vec.Peak(x))
	}
	for name, taps := range map[string][]float32{
		"30 dB down": {0.03}, "50 dB down": {0.003}, "through a capacitance": {0.05, -0.05}, "a little late": {0, 0, 0, 0, 0.003},
	} {
		random, reference := rand.New(rand.NewPCG(1, 1)), audio.NewBlock(1, mics.Frames())
		for i := range reference[0] {
			reference[0][i] = float32(1.5e-5 * random.NormFloat64())
		}
		vec.FIR(reference[0][len(taps)-1:], mics[0], taps)
		for m, out := range process(newCanceller(t, rate, mics, reference), mics, reference) {
			if db := level(out, mics[m], 0, len(out)) - level(mics[m], nil, 0, len(out)); !(db < -60) {
				t.Errorf("%s: microphone %d changed by %.1f dB", name, m, db)
			}
		}
	}
}

func TestAFaintReferenceIsStillCancelled(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, assistant(8, 6))
	vec.Scale(rec.Reference[0], rec.Reference[0], 0.03*vec.Peak(rec.Mix[0])/vec.Peak(rec.Reference[0]))
	if db := clarity(rec, cancel(t, rec), 6); !(db >= 32) {
		t.Errorf("the talker is %.1f dB over the rest", db)
	}
}
