package stream_test

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

// The timeline of a fault, in seconds. Passing faults last from faultStart to faultEnd.
const (
	faultStart, faultEnd = 6, 10
	sceneSeconds         = 18
)

func during(x []float32) []float32 { return x[faultStart*testRate : faultEnd*testRate] }

func rewrite(x []float32, f func(float32) float32) {
	for i, v := range x {
		x[i] = f(v)
	}
}

func everyMic(spoil func([]float32)) func(audio.Block) audio.Block {
	return func(b audio.Block) audio.Block {
		for _, x := range b {
			spoil(x)
		}
		return b
	}
}

func lastMic(spoil func([]float32)) func(audio.Block) audio.Block {
	return func(b audio.Block) audio.Block { spoil(b[3]); return b }
}

// respeaker adds a processed mix and a silent channel, starting at the mix.
func respeaker(mics audio.Block) audio.Block {
	extra := audio.NewBlock(2, mics.Frames())
	for i := 16; i < mics.Frames(); i++ {
		extra[0][i] = float32(math.Tanh(float64(mics[0][i-16] + mics[1][i-16] + mics[2][i-16] + mics[3][i-16])))
	}
	return slices.Concat(extra[:1], mics, extra[1:])
}

type faultCase struct {
	name  string
	spoil func(audio.Block) audio.Block // Of four microphones.
	good  int                           // How many of those stay good.
	mic   int
	kind  stream.FaultKind // -1 if there is nothing to name.
}

func faultCases() []faultCase {
	noise := hiss(1, sceneSeconds*testRate)[0]
	rewrite(noise, func(v float32) float32 { return 4 * v })
	quieten := func(x []float32) { rewrite(x, func(v float32) float32 { return v / 1000 }) }
	return []faultCase{
		{"silent", lastMic(func(x []float32) { clear(x) }), 3, 3, stream.FaultSilent},
		{"dies", lastMic(func(x []float32) { clear(x[faultStart*testRate:]) }), 3, 3, stream.FaultSilent},
		{"copy", func(b audio.Block) audio.Block { copy(b[3], b[0]); return b }, 3, 3, stream.FaultCopy},
		{"respeaker", respeaker, 4, 0, stream.FaultProcessed},
		{"noise", lastMic(func(x []float32) { copy(x[faultStart*testRate:], noise) }), 3, 3, stream.FaultNoise},
		{"noise that ends", lastMic(func(x []float32) { copy(during(x), noise) }), 3, 3, stream.FaultNoise},
		{"offset", lastMic(func(x []float32) { rewrite(x, func(v float32) float32 { return v + 0.2 }) }), 4, 3, stream.FaultOffset},
		{"one weak", lastMic(quieten), 3, 3, stream.FaultWeak},
		{"all weak", everyMic(quieten), 4, 0, stream.FaultWeak},
		{"NaN", lastMic(func(x []float32) {
			rewrite(during(x)[:testRate/2], func(float32) float32 { return float32(math.NaN()) })
		}), 4, 3, stream.FaultInvalid},
		{"silence", everyMic(func(x []float32) { clear(during(x)) }), 4, 0, -1},
		{"clipping", everyMic(func(x []float32) {
			rewrite(during(x), func(v float32) float32 { return max(-1, min(1, 20*v)) })
		}), 4, 0, stream.FaultClipping},
	}
}

func testFaults(t *testing.T, e engine.Engine, scene room.Scene, leastSDR float64, skip ...string) {
	roomtest.SkipUnderRace(t)
	recording := roomtest.Render(t, scene)
	separate := func(t *testing.T, mics audio.Block) (float64, []stream.Fault) {
		s := newSeparator(t, stream.Config{Engine: e, Mics: len(mics), Sources: 2})
		return recording.SDR(pushAligned(s, mics), faultEnd+2, 0), s.Stats().Faults
	}
	healthy := map[int]float64{}
	for _, good := range []int{3, 4} {
		healthy[good], _ = separate(t, recording.Mix[:good])
		if !(healthy[good] > leastSDR) {
			t.Errorf("%d healthy microphones give %.1f dB", good, healthy[good])
		}
	}
	for _, c := range faultCases() {
		if slices.Contains(skip, c.name) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var mics audio.Block
			for _, x := range recording.Mix {
				mics = append(mics, slices.Clone(x))
			}
			sdr, faults := separate(t, c.spoil(mics))
			t.Logf("%.1f dB, against %.1f dB", sdr, healthy[c.good])
			if sdr < healthy[c.good]-3 {
				t.Error("the fault costs more than 3 dB")
			}
			named := slices.ContainsFunc(faults, func(f stream.Fault) bool { return f.Mic == c.mic && f.Kind == c.kind })
			if c.kind >= 0 && !named || c.kind < 0 && len(faults) > 0 {
				t.Errorf("got faults %+v", faults)
			}
		})
	}
}

func TestBadMicrophonesCostLittleInAnInstantaneousMix(t *testing.T) {
	scene := room.Instantaneous([][]float64{{1, 0.3}, {0.4, 1}, {0.8, -0.6}, {0.5, 0.7}}, sceneSeconds)
	scene.SNR = 40
	testFaults(t, ica.FastICA, scene, 39.5, "respeaker") // A ReSpeaker's microphones hear a room.
}

func TestBadMicrophonesCostLittleInARoom(t *testing.T) {
	testFaults(t, iva.Engine, room.Talkers(2, room.Puck(), sceneSeconds), 23.5)
}

func TestPostfilterTradesLittleDistortionForLessLeakage(t *testing.T) {
	roomtest.SkipUnderRace(t)
	recording := roomtest.Render(t, room.Talkers(2, room.Pair(), sceneSeconds))
	for offline, leastSDR := range map[bool]float64{false: 12.5, true: 18.5} {
		score := func(postfilter bool) metrics.Ratios {
			s := newSeparator(t, stream.Config{Engine: iva.Engine, Offline: offline, Postfilter: postfilter})
			return recording.Score(metrics.Truth.Evaluate, pushAligned(s, recording.Mix), 6, 0).Mean()
		}
		before, after := score(false), score(true)
		t.Logf("offline %v: from %+v to %+v", offline, before, after)
		if before.SDR < leastSDR || after.SIR < before.SIR+5 || after.SDR < before.SDR-1.5 {
			t.Errorf("offline %v: want %g dB of SDR, and 5 dB more SIR for at most 1.5 dB of that", offline, leastSDR)
		}
	}
}

func TestBothKernelSetsSeparateAConversation(t *testing.T) {
	roomtest.SkipUnderRace(t)
	recording := roomtest.Render(t, room.Gathering(room.Pair(), 8, room.Person(0, 0.5, 3, 6, 8), room.Person(1, 3.2, 7)))
	vectest.EachKernelSet(t, func(t *testing.T) {
		scores := recording.Turns(pushAligned(newSeparator(t, stream.Config{Engine: fca.Engine}), recording.Mix), 0, 0)
		t.Logf("%.1f dB, from %.1f dB", scores.SDR, scores.MicSDR)
		if scores.SDR < scores.MicSDR+13 {
			t.Error("want 13 dB more")
		}
	})
}
