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
	// queueLength is the capacity of the queue, far above any level that it is held at.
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

	// maxExcess is the error, beyond two buffers, that is skipped because steering would take too long.
	maxExcess = 10 * time.Millisecond

	// fadeTime takes the click out of each start and stop.
	fadeTime = 2 * time.Millisecond
)

// A player carries mono audio from a writer on one clock to a device on another, with a steady delay.
//
// The number of queued frames jumps by a buffer whenever one side's callback slides past the
// other's, so the player steers by the level: the frames that would be queued if the writer
// delivered them one by one.
type player struct {
	rate, buffer float64 // Frames per second, and frames in a write.
	glitches     *atomic.Int64

	in      *ringbuffer.Producer
	written int64
	lead    atomic.Int64 // Frames written, less frames of time, at the last write.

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

func newPlayer(rate, buffer int, glitches *atomic.Int64) *player {
	p := &player{rate: float64(rate), buffer: float64(buffer), glitches: glitches, view: make(audio.Block, 1), dst: make(audio.Block, 1)}
	p.in, p.out = ringbuffer.New(1, frames(queueLength, rate))
	p.scratch = audio.NewBlock(1, 2*buffer)
	p.resampler = resample.NewShort(1, 1)
	return p
}

// queue adds audio. It is the writer's only method.
func (p *player) queue(src audio.Block, now time.Duration) {
	p.written += int64(p.in.Write(src))
	p.lead.Store(p.written - int64(p.frames(now)))
}

// play fills one buffer of the device.
func (p *player) play(dst []float32, now time.Duration) {
	level := float64(p.lead.Load()-p.read) + p.frames(now)
	excess := level - (2*p.buffer + 2*p.frames(tolerance) + p.reserve)
	if p.playing {
		p.excess += (excess - p.excess) * p.buffer / p.frames(smoothTime)
	} else {
		p.resume(int(excess))
	}

	p.resampler.SetStep(p.speed())
	need := p.resampler.Need(len(dst))
	spare := p.out.Buffered() - need
	if p.playing && spare < 0 {
		p.reserve = min(p.reserve+p.buffer/2, p.frames(maxReserve))
	}
	if !p.playing || spare < 0 || p.excess > 2*p.buffer+p.frames(maxExcess) {
		p.playing = false
		p.fadeOut(dst)
		return
	}
	p.dst[0] = dst
	p.resampler.Process(p.dst, p.take(need))
	p.fadeIn(dst)
	p.relax(float64(spare))
}

// resume starts playing once the level reaches its target, and skips what is beyond that.
func (p *player) resume(excess int) {
	if excess < 0 || p.out.Buffered() < excess+int(p.buffer) {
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
	beyond := max(0, math.Abs(p.excess)-p.frames(tolerance))
	return 1 + math.Copysign(min(beyond/p.frames(steerTime), maxSteer), p.excess)
}

// relax gives back reserve that a whole calm period did not need.
func (p *player) relax(spare float64) {
	p.spare = min(p.spare, spare)
	if p.calm += p.buffer; p.calm >= p.frames(calmPeriod) {
		unused := min(p.spare-p.buffer, p.reserve, p.frames(maxExcess))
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
	step := float32(1 / p.frames(fadeTime))
	for i := 0; i < len(dst) && p.gain < 1; i++ {
		dst[i] *= p.gain
		p.gain += step
	}
	p.last = dst[len(dst)-1]
}

// fadeOut glides from the latest sample to silence.
func (p *player) fadeOut(dst []float32) {
	length := float32(min(p.frames(fadeTime), p.buffer))
	for i := range dst {
		dst[i] = p.last * max(0, 1-float32(i+1)/length)
	}
	p.last = 0
}

func (p *player) frames(d time.Duration) float64 { return d.Seconds() * p.rate }
