package device

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
)

// inputBacklog is how far Read may fall behind the device before audio is dropped.
const inputBacklog = 4 * time.Second

// An Input is an audio.Source of a device's microphones. Silence takes the place of audio that
// was overrun or not read in time, and of the time that the device is away, so positions keep to the clock.
type Input struct {
	keeper
	feeds chan feed
	lost  atomic.Int64 // Frames.

	// Only Read uses these.
	feed  feed
	taken int64     // Frames of the feed.
	heard time.Time // The moment that the frames returned so far reach to.
	pause *time.Timer
}

// A feed is the audio of one session.
type feed struct {
	*conduit.Reader
	alive  context.Context
	began  time.Time
	origin *atomic.Int64 // Nanoseconds after began at which its first frame was captured, to judge by its latest.
}

// OpenInput starts capturing. ctx bounds only the opening.
func OpenInput(ctx context.Context, c Config) (*Input, error) {
	all, err := hosts()
	if err != nil {
		return nil, err
	}
	return openInput(ctx, all, c)
}

func openInput(ctx context.Context, hosts []host, c Config) (*Input, error) {
	in := &Input{feeds: make(chan feed), pause: time.NewTimer(0)}
	in.direction, in.attach = capture, in.newFeed
	if err := in.open(ctx, hosts, c); err != nil {
		return nil, err
	}
	in.feed, in.heard = <-in.feeds, time.Now()
	return in, nil
}

func (in *Input) newFeed(alive context.Context, s settings) callback {
	w, r := conduit.New(s.channels, frames(inputBacklog, s.rate))
	f, offered := feed{r, alive, time.Now(), new(atomic.Int64)}, int64(0)
	go func() {
		select {
		case in.feeds <- f:
		case <-alive.Done():
		}
	}()
	silence, view, last := audio.NewBlock(s.channels, s.period), make(audio.Block, s.channels), time.Now()
	return func(captured audio.Block, xrun bool) {
		now, missed := time.Now(), 0
		if xrun { // The driver does not say how much it lost.
			missed = max(0, frames(now.Sub(last), s.rate)-captured.Frames())
		}
		for left := missed; left > 0; left -= s.period {
			w.Offer(silence.Slice(view, 0, min(left, s.period)))
		}
		offered += int64(missed + captured.Frames())
		f.origin.Store(int64(now.Sub(f.began) - span(offered, s.rate)))
		before := w.Dropped()
		w.Offer(captured[:s.channels])
		in.lost.Add(int64(missed) + w.Dropped() - before)
		last = now
	}
}

// Burst returns how much audio the device delivers at once.
func (in *Input) Burst() time.Duration { return in.duration(in.settings.period) }

// Format returns the rate and channels in use.
func (in *Input) Format() audio.Format {
	return audio.Format{Rate: in.settings.rate, Channels: in.settings.channels, Encoding: audio.Float32}
}

// Read yields the frames that are ready, waiting only for the first. It returns io.EOF after
// Close, which another goroutine may call meanwhile. It does not allocate.
func (in *Input) Read(dst audio.Block) (int, error) {
	for in.ctx.Err() == nil {
		if n, err := in.feed.Read(in.feed.alive, dst); err == nil {
			in.heard, in.taken = time.Now(), in.taken+int64(n)
			return n, nil
		}
		if n := in.fillOutage(dst); n > 0 {
			return n, nil
		}
		in.pause.Reset(in.Burst())
		select {
		case in.feed = <-in.feeds:
			in.taken = 0
		case <-in.pause.C:
		}
	}
	return 0, io.EOF
}

// position returns when the next frame that Read yields was, or will be, captured.
func (in *Input) position() time.Time {
	if in.feed.alive.Err() != nil || in.taken == 0 {
		return in.heard
	}
	return in.feed.began.Add(time.Duration(in.feed.origin.Load()) + span(in.taken, in.settings.rate))
}

// fillOutage yields the silence that is due, once there is a buffer of it.
func (in *Input) fillOutage(dst audio.Block) int {
	due := frames(time.Since(in.heard), in.settings.rate)
	if due < in.settings.period || in.ctx.Err() != nil {
		return 0
	}
	n := min(due, dst.Frames())
	for _, channel := range dst {
		clear(channel[:n])
	}
	in.heard = in.heard.Add(in.duration(n))
	in.lost.Add(int64(n))
	return n
}

// Health reports on the stream so far. Any goroutine may call it.
func (in *Input) Health() Health {
	h := in.health()
	h.Lost = span(in.lost.Load(), in.settings.rate)
	return h
}

func (in *Input) duration(frames int) time.Duration { return span(int64(frames), in.settings.rate) }
