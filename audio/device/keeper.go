package device

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
)

const (
	// When a sound server dies, callbacks just stop. The watchdog counts its own ticks and not
	// time, so that a suspended process does not blame the device.
	watchTick  = 100 * time.Millisecond
	lostTicks  = 10
	startTicks = 40 // Before the first callback: a sleeping device takes a while to wake.

	retryPause = 500 * time.Millisecond
	openLimit  = 5 * time.Second
	closeLimit = 500 * time.Millisecond
)

var errHung = errors.New("the sound system does not answer; restart the sound server or plug the device in again")

// Health counts what has gone wrong with a stream.
type Health struct {
	Gone     bool          // The device is away now.
	Outages  int           // Times that it went away.
	Glitches int           // Times that audio was late, which is heard as a click or a short gap.
	Lost     time.Duration // Captured audio that silence stands in for.
}

// A keeper holds one stream open, through any number of outages.
type keeper struct {
	settings settings // As first opened. Later streams have the same format.

	connect func() (host, error)
	attach  func(ctx context.Context, s settings) func(audio.Block) // Called for each new stream; ctx ends with it.

	gone              atomic.Bool
	outages, glitches atomic.Int64

	ctx    context.Context // Ends with Close.
	cancel context.CancelFunc
	done   chan struct{}
}

// A session is one opening of a stream.
type session struct {
	settings  settings
	callbacks atomic.Int64
	end       func() // Stops the stream. It may hang.
}

// open starts the first stream, and the goroutine that watches it. ctx bounds only the opening.
func (k *keeper) open(ctx context.Context, d direction, c Config) error {
	ctx, cancel := context.WithTimeoutCause(ctx, openLimit, errHung)
	defer cancel()
	k.ctx, k.cancel = context.WithCancel(context.Background())
	first, err := k.start(ctx, d, c)
	if err != nil {
		k.cancel()
		return err
	}
	k.settings, k.done = first.settings, make(chan struct{})
	c.Rate, c.Channels = k.settings.rate, k.settings.channels
	if _, err := strconv.Atoi(c.Device); err == nil || c.Device == "" {
		c.Device = k.settings.name // Positions and defaults shift when a device is unplugged.
	}
	go k.keep(first, c)
	return nil
}

func (k *keeper) start(ctx context.Context, d direction, c Config) (*session, error) {
	return patiently(ctx, func() (*session, error) {
		h, err := k.connect()
		if err != nil {
			return nil, err
		}
		s := new(session)
		if s.settings, err = resolve(h, d, c); err != nil {
			h.close()
			return nil, err
		}
		alive, cancel := context.WithCancel(k.ctx)
		move := k.attach(alive, s.settings)
		stop, err := h.start(s.settings, func(buffer audio.Block, xrun bool) {
			s.callbacks.Add(1)
			if xrun {
				k.glitches.Add(1)
			}
			move(buffer)
		})
		if err != nil {
			cancel()
			h.close()
			return nil, fmt.Errorf("%s device %q does not open: %w", d, s.settings.name, err)
		}
		s.end = func() {
			cancel()
			stop()
			h.close()
		}
		return s, nil
	}, func(s *session) { s.end() })
}

func (k *keeper) keep(s *session, c Config) {
	defer close(k.done)
	for {
		if s != nil {
			k.watch(s)
			s.stop()
		}
		select {
		case <-k.ctx.Done():
			return
		case <-time.After(retryPause):
		}
		// No time limit: further attempts would only queue behind one that hangs. Nor is the error
		// of use, since Health already says that the device is away.
		s, _ = k.start(k.ctx, k.settings.direction, c)
	}
}

// watch returns when the callbacks stop, or on Close.
func (k *keeper) watch(s *session) {
	ticker := time.NewTicker(watchTick)
	defer ticker.Stop()
	var seen int64
	for left := startTicks; left > 0; left-- {
		select {
		case <-k.ctx.Done():
			return
		case <-ticker.C:
		}
		if n := s.callbacks.Load(); n != seen {
			seen, left = n, lostTicks+1
			k.gone.Store(false)
		}
	}
	if !k.gone.Swap(true) {
		k.outages.Add(1)
	}
}

// stop ends the session, and leaves it behind if the driver hangs.
func (s *session) stop() {
	ended := make(chan struct{})
	go func() {
		s.end()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(closeLimit):
	}
}

// Name returns the device's full name.
func (k *keeper) Name() string { return k.settings.name }

// Close stops the stream. It returns within a second, even if the driver hangs.
func (k *keeper) Close() {
	k.cancel()
	<-k.done
}

func (k *keeper) health() Health {
	return Health{Gone: k.gone.Load(), Outages: int(k.outages.Load()), Glitches: int(k.glitches.Load())}
}

// patiently waits, until ctx ends, for a call that may hang.
// A result that comes too late goes to discard.
func patiently[T any](ctx context.Context, call func() (T, error), discard func(T)) (T, error) {
	type result struct {
		value T
		err   error
	}
	results := make(chan result)
	go func() {
		value, err := call()
		select {
		case results <- result{value, err}:
		case <-ctx.Done():
			if err == nil {
				discard(value)
			}
		}
	}()
	select {
	case r := <-results:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
