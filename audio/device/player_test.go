package device

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

// A rig joins a writer and a device, each on its own simulated clock.
type rig struct {
	*player
	rate, buffer int
	drift        float64 // How much faster the writer's clock runs.
	random       *rand.Rand

	writes, plays int
	in            audio.Block
	out           []float32
}

// tonePeriod is the length of the test tone's cycle, in frames.
const tonePeriod = 16

func newRig(rate int, drift float64) *rig {
	r := &rig{rate: rate, buffer: frames(DefaultBuffer, rate), drift: drift, random: rand.New(rand.NewPCG(1, 2))}
	r.player = newPlayer(settings{rate: rate, deviceRate: rate, period: r.buffer}, r.buffer, new(atomic.Int64))
	r.in, r.out = audio.NewBlock(1, r.buffer), make([]float32, r.buffer)
	for i := range r.in[0] {
		r.in[0][i] = float32(math.Cos(2 * math.Pi * float64(i) / tonePeriod))
	}
	return r
}

// run advances the clocks by d. Each write is up to jitter late. heard gets each buffer played.
func (r *rig) run(d, jitter time.Duration, heard func([]float32)) {
	nextWrite := func() time.Duration {
		return time.Duration(float64(r.writes)*float64(DefaultBuffer)/(1+r.drift) + r.random.Float64()*float64(jitter))
	}
	due := nextWrite()
	for range d / DefaultBuffer {
		now := time.Duration(r.plays)*DefaultBuffer + DefaultBuffer/3
		for ; due <= now; due = nextWrite() {
			r.queue(r.in, due)
			r.writes++
		}
		r.play(r.out, now)
		r.plays++
		heard(r.out)
	}
}

func (r *rig) queued() time.Duration {
	return time.Duration(r.player.out.Buffered()) * time.Second / time.Duration(r.rate)
}

func ignore([]float32) {}

func TestDriftGivesBoundedDelayAndNoCrackleForAnHour(t *testing.T) {
	for _, drift := range []float64{-200e-6, 200e-6} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			r := newRig(1600, drift) // The player works in time, so a low rate only makes the hour quick.
			r.run(time.Second, time.Millisecond, ignore)

			// Each sample of a tone follows from the two before it, and a click does not.
			k := float32(2 * math.Cos(2*math.Pi/tonePeriod))
			older, old := r.out[r.buffer-2], r.out[r.buffer-1]
			var click float32
			var delay time.Duration
			r.run(time.Hour, time.Millisecond, func(played []float32) {
				for _, v := range played {
					click = max(click, v-k*old+older, k*old-older-v)
					older, old = old, v
				}
				delay = max(delay, r.queued())
			})
			if click > 1e-3 || r.glitches.Load() != 0 || delay > 2*DefaultBuffer || slices.Max(r.out) < 0.9 {
				t.Errorf("drift %g: clicks of %g, %d glitches, up to %v queued, a level of %g",
					drift, click, r.glitches.Load(), delay, slices.Max(r.out))
			}
		})
	}
}

func TestSharedClockIsNotResampled(t *testing.T) {
	r := newRig(16000, 0)
	r.run(time.Second, time.Millisecond, ignore)
	r.run(time.Minute, time.Millisecond, func(played []float32) {
		if i := slices.Index(r.in[0], played[0]); i < 0 || math.Abs(float64(slices.Max(played)-1)) > 0 {
			t.Fatalf("played %v, which are not the samples written", played[:4])
		}
	})
}

func TestDelayGrowsForALateWriterAndShrinksAgain(t *testing.T) {
	r := newRig(1600, 0)
	r.run(time.Minute, 40*time.Millisecond, ignore)
	learned := r.glitches.Load()
	r.run(time.Minute, 40*time.Millisecond, ignore)
	if more := r.glitches.Load() - learned; learned == 0 || more > 2 {
		t.Errorf("%d glitches in the first minute and %d in the second", learned, more)
	}
	r.run(2*time.Minute, 0, ignore)
	if r.queued() > 2*DefaultBuffer {
		t.Errorf("%v is still queued", r.queued())
	}
}

func TestStalledDeviceAddsNoLastingDelay(t *testing.T) {
	r := newRig(16000, 0)
	r.run(time.Second, 0, ignore)
	r.plays += 50
	r.run(time.Second, 0, ignore)
	if r.queued() > 2*DefaultBuffer || r.glitches.Load() != 1 {
		t.Errorf("%v is queued after %d glitches", r.queued(), r.glitches.Load())
	}
}

func TestPlaybackNeverExceedsFullScale(t *testing.T) {
	for _, sample := range []float32{1, 2e6, float32(math.Inf(1)), float32(math.NaN())} {
		r := newRig(16000, 1e-3) // Between its samples, even a square wave at full scale overshoots.
		for i := range r.in[0] {
			r.in[0][i] = sample * float32(1-i/4%2*2)
		}
		var peak float32
		r.run(5*time.Second, 0, func(played []float32) { peak = max(peak, slices.Max(played), -slices.Min(played)) })
		if !(peak <= 1) || sample <= 2e6 && peak < 1 {
			t.Errorf("samples of %g played at %g", sample, peak)
		}
	}
}

func TestAnyRatesAndPeriodsPlayWithoutABreak(t *testing.T) {
	const seconds, hz, chunk = 20, 500, 80
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		pick := func(values ...int) int { return values[random.IntN(len(values))] }
		s := settings{rate: pick(8000, 16000), deviceRate: pick(8000, 11025, 16000)}
		s.period = s.deviceRate * pick(5, 10, 125) / 1000
		burst := s.rate * pick(10, 40, 125) / 1000
		at := func(frame, rate int) time.Duration { return time.Duration(frame) * time.Second / time.Duration(rate) }
		p, in, out := newPlayer(s, burst, new(atomic.Int64)), audio.NewBlock(1, chunk), make([]float32, seconds*s.deviceRate/s.period*s.period)
		phase, written := time.Duration(random.Int64N(int64(time.Second))), 0
		for played := 0; played < len(out); played += s.period {
			now := phase + at(played, s.deviceRate)
			for { // A burst comes in pieces, at ten times the pace of the clock.
				due := at(written/burst*burst+written%burst/10, s.rate)
				if due > now {
					break
				}
				piece := in.Slice(nil, 0, min(chunk, burst-written%burst))
				for i := range piece[0] {
					piece[0][i] = float32(0.5 * math.Sin(2*math.Pi*hz*float64(written+i)/float64(s.rate)))
				}
				p.queue(piece, due)
				written += piece.Frames()
			}
			p.play(out[played:played+s.period], now)
		}
		k, click := float32(2*math.Cos(2*math.Pi*hz/float64(s.deviceRate))), float32(0)
		for i := s.deviceRate; i < len(out); i++ {
			click = max(click, out[i]-k*out[i-1]+out[i-2])
		}
		if level := slices.Max(out[len(out)-200:]); click > 1e-3 || p.glitches.Load() != 0 || level < 0.48 {
			t.Errorf("%+v in bursts of %d: clicks of %g, %d glitches, a level of %g", s, burst, click, p.glitches.Load(), level)
		}
	}
}

func TestPlayerDoesNotAllocate(t *testing.T) {
	r := newRig(16000, 200e-6)
	if n := alloctest.Count(func() { r.run(time.Second, 0, ignore) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
