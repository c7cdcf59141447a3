package device

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/ringbuffer"
)

const (
	// queueLength is the room in the queue above the level that it is held at.
	queueLength = time.Second

	// maxReserve bounds the delay that is added for a writer that is often late.
	maxReserve = 100 * time.Millisecond

	// calmPeriod is how long the queue must have had audio to spare before the reserve shrinks.
	calmPeriod = 10 * time.Second

	// tolerance is how far the level may stray before the speed changes. Within it samples pass
	// unchanged, so devices that share a clock are not resampled.
	tolerance = 1500 * time.Microsecond

	// The level's error is smoothed over smoothTime and worked off over steerTime. Their ratio
	// damps the loop critically, and 200 ppm of drift leaves an error of 0.8 ms.
	smoothTime = time.Second
	steerTime  = 4 * time.Second

	// maxSteer bounds the change of speed, to 3.5 cents of pitch.
	maxSteer = 0.002

	// maxExcess is the error, beyond a burst and a period, that is skipped because steering would take too long.
	maxExcess = 10 * time.Millisecond

	// burstJitter is the share of its length by which a long burst may be late.
	burstJitter = 0.125

	// fadeTime takes the click out of each start and stop.
	fadeTime = 2 * time.Millisecond
)

// A player carries mono audio from a writer on one clock to a device on another, with a steady delay.
//
// The number of queued frames jumps by a burst whenever one side's callback slides past the
// other's, so the player steers by the level: the frames that would be queued if the writer
// delivered them one by one.
type player struct {
	rate          float64 // The writer's frames per second. All counts are of its frames.
	burst, period float64 // What the writer gives at once, and what the device takes.
	step          float64 // Frames for each of the device's.
	glitches      *atomic.Int64

	in                  *ringbuffer.Producer
	written             int64
	lead                atomic.Int64 // Frames written, less frames of time, at the end of the last burst.
	burstLead, burstEnd int64        // The greatest lead in this burst, and the count of frames that ends it.

	out       *ringbuffer.Consumer
	read      int64
	resampler *resample.Resampler
	scratch   audio.Block
	view, dst audio.Block

	started     bool
	playing     bool
	gain        float32
	last        float32 // The latest sample played.
	excess      float64 // The smoothed level less its target, in frames.
	reserve     float64 // Frames added to the target because the queue ran dry.
	spare, calm float64 // The fewest frames left over in this calm period, and its length so far.
}

func newPlayer(s settings, burst int, glitches *atomic.Int64) *player {
	step := float64(s.rate) / float64(s.deviceRate)
	p := &player{
		rate: float64(s.rate), burst: float64(burst), period: step * float64(s.period), step: step, glitches: glitches,
		burstLead: math.MinInt64, burstEnd: int64(burst), view: make(audio.Block, 1), dst: make(audio.Block, 1),
	}
	p.in, p.out = ringbuffer.New(1, frames(queueLength, s.rate)+2*int(p.burst+p.period))
	p.scratch = audio.NewBlock(1, 2*int(p.period+step+1))
	p.resampler = resample.NewShort(1, 1)
	if step != 1 { // Half of a kernel is delay.
		p.resampler = resample.New(1, step)
	}
	return p
}

// queue adds audio. It is the writer's only method.
func (p *player) queue(src audio.Block, now time.Duration) {
	p.written += int64(p.in.Write(src))
	p.burstLead = max(p.burstLead, p.written-int64(p.frames(now)))
	if p.written >= p.burstEnd || p.in.Free() == 0 {
		p.lead.Store(p.burstLead)
		p.burstLead, p.burstEnd = math.MinInt64, p.written+int64(p.burst)
	}
}

// play fills one period of the device.
func (p *player) play(dst []float32, now time.Duration) {
	level := float64(p.lead.Load()-p.read) + p.frames(now)
	excess := level - (p.burst + p.period + max(2*p.frames(tolerance), burstJitter*p.burst) + p.reserve)
	if p.playing {
		p.excess += (excess - p.excess) * min(1, p.period/p.frames(smoothTime))
	} else {
		p.resume(int(excess))
	}

	p.resampler.SetStep(p.step * p.speed())
	need := p.resampler.Need(len(dst))
	spare := p.out.Buffered() - need
	if p.playing && spare < 0 {
		p.reserve = min(p.reserve+max(p.burst, p.period)/2, p.frames(maxReserve))
	}
	if !p.playing || spare < 0 || p.excess > p.burst+p.period+p.frames(maxExcess) {
		p.playing = false
		p.fadeOut(dst)
		return
	}
	p.dst[0] = dst
	p.resampler.Process(p.dst, p.take(need))
	audio.Clip(dst, dst)
	p.fadeIn(dst)
	p.relax(float64(spare))
}

// resume starts playing once the level reaches its target, and skips what is beyond that.
func (p *player) resume(excess int) {
	if excess < 0 || p.out.Buffered() < excess+int(math.Ceil(p.period)) {
		return
	}
	for excess > 0 {
		excess -= p.take(min(excess, p.scratch.Frames())).Frames()
	}
	if p.started {
		p.glitches.Add(1) // Counted only now, since the end of the audio is no fault.
	}
	p.resampler.ResetLate()
	p.started, p.playing, p.gain, p.excess, p.spare, p.calm = true, true, 0, 0, math.Inf(1), 0
}

// speed returns the queued frames to use for each frame played.
func (p *player) speed() float64 {
	return 1 + steer(p.excess, p.frames(tolerance), p.frames(steerTime))
}

// relax gives back reserve that a whole calm period did not need.
func (p *player) relax(spare float64) {
	p.spare = min(p.spare, spare)
	p.calm += p.period
	if p.calm >= p.frames(calmPeriod) {
		unused := min(p.spare-p.burst, p.reserve, p.frames(maxExcess))
		p.reserve -= max(0, unused)
		p.spare, p.calm = math.Inf(1), 0
	}
}

func (p *player) take(n int) audio.Block {
	taken := p.scratch.Slice(p.view, 0, n)
	p.read += int64(p.out.Read(taken))
	return taken
}

func (p *player) fadeIn(dst []float32) {
	step := float32(p.step / p.frames(fadeTime))
	for i := 0; i < len(dst) && p.gain < 1; i++ {
		dst[i] *= p.gain
		p.gain += step
	}
	p.last = dst[len(dst)-1]
}

// fadeOut glides from the latest sample to silence.
func (p *player) fadeOut(dst []float32) {
	length := float32(min(p.frames(fadeTime), p.period) / p.step)
	for i := range dst {
		dst[i] = p.last * max(0, 1-float32(i+1)/length)
	}
	p.last = 0
}

func (p *player) frames(d time.Duration) float64 { return d.Seconds() * p.rate }
