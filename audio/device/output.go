package device

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
)

// An Output is an audio.Sink that plays one channel, on both sides of a stereo device. It expects
// audio at the pace of some clock, such as an Input's, and makes up for drift between that clock
// and the device's. While the device is away, audio is dropped.
type Output struct {
	keeper
	opened time.Time
	player atomic.Pointer[player]
}

// OpenOutput starts a device, which is silent until the first Write. ctx bounds only the opening.
func OpenOutput(ctx context.Context, c Config) (*Output, error) {
	return openOutput(ctx, connect, c)
}

func openOutput(ctx context.Context, connect func() (host, error), c Config) (*Output, error) {
	out := &Output{opened: time.Now()}
	out.connect, out.attach = connect, out.newPlayer
	if err := out.open(ctx, playback, c); err != nil {
		return nil, err
	}
	return out, nil
}

func (out *Output) newPlayer(_ context.Context, s settings) func(audio.Block) {
	p := newPlayer(s.rate, s.buffer, &out.glitches)
	out.player.Store(p)
	return func(speaker audio.Block) {
		p.play(speaker[0], time.Since(out.opened))
		for _, channel := range speaker[1:] {
			copy(channel, speaker[0])
		}
	}
}

// Write queues src, which has one channel. It never waits, allocates or fails.
func (out *Output) Write(src audio.Block) error {
	out.player.Load().queue(src, time.Since(out.opened))
	return nil
}

// Health reports on the stream so far. Any goroutine may call it.
func (out *Output) Health() Health { return out.health() }
