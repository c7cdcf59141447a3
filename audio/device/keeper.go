package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
)

const (
	// When a sound server hangs, callbacks just stop. The watchdog counts its own ticks and not
	// time, so that a suspended process does not blame the device.
	watchTick  = 100 * time.Millisecond
	lostTicks  = 10
	startTicks = 40 // Before the first callback: a sleeping device takes a while to wake.

	retryPause = 250 * time.Millisecond
	twinPause  = time.Second // Between looks for devices that could be taken for this one.
	openLimit  = 5 * time.Second
	closeLimit = 500 * time.Millisecond

	// A program that lists devices holds each for a moment, so a busy one is tried again.
	busyTries, busyPause = 5, 50 * time.Millisecond
)

var errHung = errors.New("the sound system does not answer; restart the sound server or plug the device in again")

// Health counts what has gone wrong with a stream.
type Health struct {
	Gone     bool          // The device is away now.
	Outages  int           // Times that it went away.
	Glitches int           // Times that audio was late, which is heard as a click or a short gap.
	Lost     time.Duration // Captured audio that silence stands in for.
}

// A keeper holds a stream open on one device, through any number of outages.
type keeper struct {
	direction direction
	attach    func(ctx context.Context, s settings) callback // Called for each new stream; ctx ends with it.

	name     string
	settings settings // As first opened. Later streams give the caller the same format.

	gone              atomic.Bool
	outages, glitches atomic.Int64

	ctx    context.Context // Ends with Close.
	cancel context.CancelFunc
	done   chan struct{}
}

// A session is one opening of a stream.
type session struct {
	asked     string // The name of the device as it was chosen, which may only lead to the one in use.
	identity  *identity
	device    entry
	settings  settings
	callbacks atomic.Int64

	alive  context.Context // Ends when the device goes away, or with cancel.
	cancel context.CancelFunc
	closed chan struct{} // A driver that hangs may never get here.
}

// open starts the first stream, and the goroutine that watches it. ctx bounds only the opening.
func (k *keeper) open(ctx context.Context, hosts []host, c Config) error {
	c.Buffer = cmp.Or(c.Buffer, DefaultBuffer)
	if c.Buffer < MinBuffer || c.Buffer > MaxBuffer {
		return fmt.Errorf("the buffer is %v, need %v to %v", c.Buffer, MinBuffer, MaxBuffer)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, openLimit, errHung)
	defer cancel()
	k.ctx, k.cancel = context.WithCancel(context.Background())
	first, err := patiently(ctx, func() (*session, error) {
		s, err := k.choose(ctx, hosts, c)
		for try := 1; try < busyTries && errors.Is(err, errBusy); try++ {
			time.Sleep(busyPause)
			s, err = k.choose(ctx, hosts, c)
		}
		return s, err
	}, (*session).stop)
	if err != nil {
		k.cancel()
		return err
	}
	k.name, k.settings, k.done = first.asked, first.settings, make(chan struct{})
	c.Rate, c.Channels = k.settings.rate, k.settings.channels
	go k.keep(first, c)
	return nil
}

// choose starts a stream on the device that c names.
func (k *keeper) choose(ctx context.Context, hosts []host, c Config) (*session, error) {
	device, err := find(hosts, k.direction, c.Device)
	if err != nil {
		return nil, err
	}
	asked := device.Name
	if k.direction == capture {
		device = direct(ctx, hosts, device)
	}
	id := &identity{first: device}
	id.exclude(id.alike(device.Name))
	return k.start(&session{asked: asked, identity: id, device: device}, c)
}

// start opens the session's device, and runs it on a goroutine of its own.
func (k *keeper) start(s *session, c Config) (*session, error) {
	refused := func(err error) (*session, error) {
		if errors.Is(err, errBusy) {
			return nil, fmt.Errorf("%s device %q is %w; close the program that uses it", k.direction, s.asked, err)
		}
		return nil, fmt.Errorf("%s device %q does not open: %w", k.direction, s.asked, err)
	}
	info := s.device.Info
	info.Name = s.asked
	if k.direction.channels(info) == 0 {
		return refused(errBusy)
	}
	p, err := s.device.host.open(s.device, k.direction)
	if err != nil {
		return refused(err)
	}
	if s.settings, err = negotiate(p, k.direction, info, c); err != nil {
		p.close()
		return nil, err
	}
	if s.settings.period, err = p.prepare(s.settings.deviceChannels, s.settings.deviceRate, frames(c.Buffer, s.settings.deviceRate)); err != nil {
		p.close()
		return refused(err)
	}

	s.alive, s.cancel = context.WithCancel(k.ctx)
	s.closed = make(chan struct{})
	move := k.attach(s.alive, s.settings)
	go func() {
		defer close(s.closed)
		defer p.close()
		defer s.cancel()
		p.run(s.alive, func(buffer audio.Block, xrun bool) {
			s.callbacks.Add(1)
			if xrun {
				k.glitches.Add(1)
			}
			move(buffer, xrun)
		})
	}()
	return s, nil
}

func (k *keeper) keep(s *session, c Config) {
	defer close(k.done)
	asked, id := s.asked, s.identity
	for {
		if s != nil {
			go s.noteTwins()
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
		s, _ = patiently(k.ctx, func() (*session, error) {
			device, err := id.find(k.direction)
			if err != nil {
				return nil, err
			}
			return k.start(&session{asked: asked, identity: id, device: device}, c)
		}, (*session).stop)
	}
}

// watch returns when the stream ends or its callbacks stop, or on Close.
func (k *keeper) watch(s *session) {
	ticker := time.NewTicker(watchTick)
	defer ticker.Stop()
	var seen int64
	for left := startTicks; left > 0 && s.alive.Err() == nil; left-- {
		select {
		case <-s.alive.Done():
		case <-ticker.C:
		}
		if n := s.callbacks.Load(); n != seen {
			seen, left = n, lostTicks+1
			k.gone.Store(false)
		}
	}
	if k.ctx.Err() == nil && !k.gone.Swap(true) {
		k.outages.Add(1)
	}
}

// noteTwins tells the identity of each look-alike that is plugged in while the session runs.
func (s *session) noteTwins() {
	var seen []entry
	for {
		before := s.callbacks.Load()
		select {
		case <-s.alive.Done():
			return
		case <-time.After(twinPause):
		}
		if s.callbacks.Load() > before { // Or what was seen may be the device itself, back already.
			s.identity.exclude(seen)
		}
		seen = s.identity.alike(s.device.Name)
	}
}

// stop ends the session, and leaves it behind if the driver hangs.
func (s *session) stop() {
	s.cancel()
	select {
	case <-s.closed:
	case <-time.After(closeLimit):
	}
}

// Name returns the device's full name.
func (k *keeper) Name() string { return k.name }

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
