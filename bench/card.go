package bench

import (
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
)

// A clockedCard stands in for a sound card. As an audio.Source it delivers each block when its
// last frame would have been captured, and its play method notes when that block's tracks come out.
type clockedCard struct {
	tape
	block int // Frames.
	view  audio.Block
	start time.Time

	handed, done []time.Time // For each block.
	unplayed     int         // Frames at the start that give no output.
	played       int         // Frames.
	finished     int         // Blocks.

	tracks, beside tape // What play was given, up to the length of the mix.
}

// newClockedCard returns a card that repeats mix for the given number of frames.
func newClockedCard(mix audio.Block, frames, rate, block int, separator *stream.Separator) *clockedCard {
	c := &clockedCard{
		tape: tape{Block: mix, rate: rate, more: frames - mix.Frames()}, block: block, view: make(audio.Block, len(mix)),
		handed: make([]time.Time, (frames+block-1)/block), done: make([]time.Time, frames/block),
		unplayed: separator.Latency(), finished: separator.Latency() / block,
		tracks: tape{Block: audio.NewBlock(separator.Tracks(), mix.Frames())},
		beside: tape{Block: audio.NewBlock(len(mix), mix.Frames())},
	}
	for _, channel := range slices.Concat(c.tracks.Block, c.beside.Block) {
		copy(channel, mix[0]) // Page faults during the run would count against the pipeline.
	}
	return c
}

// arrival returns when a block has been captured.
func (c *clockedCard) arrival(block int) time.Time {
	return c.start.Add(time.Duration(block+1) * time.Duration(c.block) * time.Second / time.Duration(c.rate))
}

func (c *clockedCard) Read(dst audio.Block) (int, error) {
	if c.at == 0 {
		c.start = time.Now()
	}
	block, into := c.at/c.block, c.at%c.block
	if into == 0 && c.left() > 0 {
		time.Sleep(time.Until(c.arrival(block)))
		c.handed[block] = time.Now()
	}
	return c.tape.Read(dst.Slice(c.view, 0, min(dst.Frames(), c.block-into)))
}

// play is a stream.Job's Monitor.
func (c *clockedCard) play(tracks, mics audio.Block) {
	now := time.Now()
	_, _ = c.tracks.Write(tracks), c.beside.Write(mics) // A tape never fails.
	c.played += tracks.Frames()
	for ; c.finished < min(len(c.done), (c.unplayed+c.played)/c.block); c.finished++ {
		c.done[c.finished] = now
	}
}

// timing sums up a finished run.
func (c *clockedCard) timing() Latency {
	l := Latency{Frames: c.block, Deadline: framesToMilliseconds(c.block, c.rate)}
	var times []Milliseconds
	for block := c.unplayed / c.block; block < len(c.done); block++ {
		took := milliseconds(c.done[block].Sub(c.handed[block]))
		times = append(times, took)
		if c.done[block].After(c.arrival(block + 1)) {
			l.Missed++
		}
		if took > l.Deadline {
			l.Slow++
		}
	}
	l.Blocks, l.Time = len(times), percentiles(times)
	return l
}
