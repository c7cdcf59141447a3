package device

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
)

// An Output is an audio.Sink that plays one channel, on both sides of a stereo device. It expects
// audio at the pace of some clock, such as an Input's, and makes up for drift between that clock
// and the device's. While the device is away, audio is dropped. No sample that it plays exceeds full scale.
type Output struct {
	keeper
	opened time.Time
	burst  time.Duration
	player atomic.Pointer[player]
	remove func() // Takes the device away, if it is virtual.
}

// OpenOutput starts a device, which is silent until the first Write. ctx bounds only the opening.
func OpenOutput(ctx context.Context, c Config) (*Output, error) {
	all, err := hosts()
	if err != nil {
		return nil, err
	}
	return openOutput(ctx, all, c)
}

func openOutput(ctx context.Context, hosts []host, c Config) (*Output, error) {
	out := &Output{opened: time.Now(), burst: max(c.Burst, cmp.Or(c.Buffer, DefaultBuffer))}
	out.direction, out.attach = playback, out.newPlayer
	if err := out.open(ctx, hosts, c); err != nil {
		return nil, err
	}
	return out, nil
}

func (out *Output) newPlayer(_ context.Context, s settings) callback {
	p := newPlayer(s, frames(out.burst, s.rate), &out.glitches)
	out.player.Store(p)
	return func(speaker audio.Block, _ bool) {
		p.play(speaker[0], time.Since(out.opened))
		for c := 1; c < len(speaker); c++ {
			if c < s.channels {
				copy(speaker[c], speaker[0])
			} else {
				clear(speaker[c])
			}
		}
	}
}

// Write queues src, which has one channel. It never waits, allocates or fails.
func (out *Output) Write(src audio.Block) error {
	out.player.Load().queue(src, time.Since(out.opened))
	return nil
}

// Close stops the stream. It returns within seconds, even if the driver hangs.
func (out *Output) Close() {
	out.keeper.Close()
	if out.remove != nil {
		out.remove()
	}
}

// Health reports on the stream so far. Any goroutine may call it.
func (out *Output) Health() Health { return out.health() }
