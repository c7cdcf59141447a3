package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ringbuffer"
)

// A delayLine holds audio back by a fixed number of frames.
type delayLine struct {
	frames int
	in     *ringbuffer.Producer
	out    *ringbuffer.Consumer
	owed   int // Frames of silence still to play before the first audio.
	view   audio.Block
}

func newDelayLine(channels, frames int) *delayLine {
	d := &delayLine{frames: frames, owed: frames, view: make(audio.Block, channels)}
	d.in, d.out = ringbuffer.New(channels, frames+chunkFrames)
	return d
}

// process returns the delayed audio, in buffer or in src. Both hold at most chunkFrames.
func (d *delayLine) process(buffer, src audio.Block) audio.Block {
	if d.frames == 0 {
		return src
	}
	d.in.Write(src)
	silent := min(d.owed, src.Frames())
	d.owed -= silent
	for _, samples := range buffer {
		clear(samples[:silent])
	}
	d.out.Read(buffer.Slice(d.view, silent, src.Frames()))
	return buffer
}
