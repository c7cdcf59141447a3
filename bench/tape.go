package bench

import (
	"io"

	"github.com/demix-audio/demix/audio"
)

// A tape is a block that is either played as an audio.Source or filled as an audio.Sink.
type tape struct {
	audio.Block
	rate int
	at   int // Frames read or written so far.
	more int // Frames that Read gives after the end, by going round again.
}

// Play returns a source of the block's audio.
func Play(b audio.Block, rate int) audio.Source { return &tape{Block: b, rate: rate} }

// Fill returns a sink that writes over the block from its start, and drops what does not fit.
func Fill(b audio.Block) audio.Sink { return &tape{Block: b} }

func (t *tape) Format() audio.Format {
	return audio.Format{Rate: t.rate, Channels: len(t.Block), Encoding: audio.Float32}
}

func (t *tape) Read(dst audio.Block) (n int, err error) {
	if t.left() == 0 {
		return 0, io.EOF
	}
	for c, channel := range t.Block {
		n = copy(dst[c][:min(dst.Frames(), t.left())], channel[t.at%t.Frames():])
	}
	t.at += n
	return n, nil
}

// Write drops what does not fit.
func (t *tape) Write(src audio.Block) error {
	n := 0
	for c, channel := range t.Block {
		n = copy(channel[t.at:], src[c])
	}
	t.at += n
	return nil
}

func (t *tape) left() int { return t.Frames() + t.more - t.at }
