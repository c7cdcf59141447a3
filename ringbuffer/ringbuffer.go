// Package ringbuffer passes multichannel audio from one goroutine to another without locks.
//
// Neither end ever waits or allocates. A write to a full ring drops the frames that do not fit,
// and a read from an empty ring returns fewer frames than were asked for. Both are counted, and
// both move whole frames, so one channel never shifts against another. Room and Peek lend out the
// ring's own memory instead, which spares a copy.
package ringbuffer

import (
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
)

// cacheLine is the padding, in bytes, that keeps the two ends' counters from sharing a line.
const cacheLine = 128

type ring struct {
	samples audio.Block

	written, overrun atomic.Int64 // Frames since the start, stored by the producer.
	_                [cacheLine]byte
	read, underrun   atomic.Int64 // The same, stored by the consumer.
}

// A Producer is the end that one goroutine writes to.
type Producer struct{ ring *ring }

// A Consumer is the end that one goroutine reads from.
type Consumer struct{ ring *ring }

// New returns the two ends of a ring that holds the given number of frames.
// It panics unless both arguments are positive.
func New(channels, frames int) (*Producer, *Consumer) {
	if channels < 1 || frames < 1 {
		panic("ringbuffer: need at least one channel and one frame")
	}
	r := &ring{samples: audio.NewBlock(channels, frames)}
	return &Producer{r}, &Consumer{r}
}

// Free returns how many frames the next Write is sure to take.
func (p *Producer) Free() int {
	return p.ring.samples.Frames() - p.ring.buffered()
}

// Write copies as much of src as fits and returns that number of frames. The rest is counted as
// overrun. It panics if src has the wrong number of channels.
func (p *Producer) Write(src audio.Block) int {
	r := p.ring
	n := min(src.Frames(), p.Free())
	at := r.index(r.written.Load(), src)
	for c, samples := range r.samples {
		first := copy(samples[at:], src[c][:n])
		copy(samples, src[c][first:n])
	}
	r.written.Add(int64(n))
	r.overrun.Add(int64(src.Frames() - n))
	return n
}

// Room returns a view of up to most free frames, which stops short where the ring wraps. They hold what was
// last put there, or else silence. view is as for audio.Block.Slice.
func (p *Producer) Room(view audio.Block, most int) audio.Block {
	return p.ring.slice(view, p.ring.written.Load(), min(most, p.Free()))
}

// Commit passes on the first n frames of what Room returned.
func (p *Producer) Commit(n int) { p.ring.written.Add(int64(n)) }

// Overrun returns how many frames Write has dropped. Any goroutine may call it.
func (p *Producer) Overrun() int64 { return p.ring.overrun.Load() }

// Buffered returns how many frames the next Read is sure to find.
func (c *Consumer) Buffered() int { return c.ring.buffered() }

// Read fills the start of dst and returns that number of frames. The rest is left as it was and
// counted as underrun. It panics if dst has the wrong number of channels.
func (c *Consumer) Read(dst audio.Block) int {
	r := c.ring
	n := min(dst.Frames(), r.buffered())
	at := r.index(r.read.Load(), dst)
	for ch, samples := range r.samples {
		first := copy(dst[ch][:n], samples[at:])
		copy(dst[ch][first:n], samples)
	}
	r.read.Add(int64(n))
	r.underrun.Add(int64(dst.Frames() - n))
	return n
}

// Peek is like Room, for the oldest frames that are buffered. They stay in the ring until Discard.
func (c *Consumer) Peek(view audio.Block, most int) audio.Block {
	return c.ring.slice(view, c.ring.read.Load(), min(most, c.Buffered()))
}

// Discard frees the first n frames of what Peek returned.
func (c *Consumer) Discard(n int) { c.ring.read.Add(int64(n)) }

// Underrun returns how many frames Read could not supply. Any goroutine may call it.
func (c *Consumer) Underrun() int64 { return c.ring.underrun.Load() }

func (r *ring) buffered() int { return int(r.written.Load() - r.read.Load()) }

func (r *ring) slice(view audio.Block, frame int64, most int) audio.Block {
	at := r.index(frame, r.samples)
	return r.samples.Slice(view, at, min(at+most, r.samples.Frames()))
}

// index returns where a frame lives in the ring, after checking that b has the ring's channels.
func (r *ring) index(frame int64, b audio.Block) int {
	if len(b) != len(r.samples) {
		panic("ringbuffer: wrong number of channels")
	}
	return int(frame % int64(r.samples.Frames()))
}
