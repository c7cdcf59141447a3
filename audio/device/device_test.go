package device

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/demix-audio/demix/audio"
)

// A fakeHost has devices that capture a constant 1. Tests run it on a simulated clock.
type fakeHost struct {
	unplugged atomic.Bool
	hang      chan struct{} // If set, stopping a stream waits for it.
}

func (*fakeHost) devices() []Info {
	return []Info{
		{Name: "USB array (hw:1,0)", Inputs: 6, Rate: 16000},
		{Name: "USB headset (hw:2,0)", Inputs: 1, Outputs: 2, Rate: 44100},
		{Name: "pulse", Inputs: 32, Outputs: 32, Rate: 44100, DefaultInput: true, DefaultOutput: true},
	}
}

func (h *fakeHost) accepts(s settings) bool {
	d := h.devices()[s.index]
	return s.channels <= s.direction.channels(d) && (s.rate == d.Rate || d.Name == "pulse")
}

func (h *fakeHost) start(s settings, move callback) (func(), error) {
	if h.unplugged.Load() {
		return nil, errors.New("unplugged")
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		buffer := slices.Repeat(audio.Block{slices.Repeat([]float32{1}, s.buffer)}, s.channels)
		for time.Sleep(DefaultBuffer); ctx.Err() == nil && !h.unplugged.Load(); time.Sleep(DefaultBuffer) {
			move(buffer, false)
		}
	}()
	return func() {
		stop()
		time.Sleep(2 * DefaultBuffer)
		if h.hang != nil {
			<-h.hang
		}
	}, nil
}

func (*fakeHost) close() {}

func (h *fakeHost) connect() (host, error) { return h, nil }

func TestDefaultsSuitTheDevice(t *testing.T) {
	for _, c := range []struct {
		config         Config
		channels, rate int
	}{
		{Config{}, 2, 48000},
		{Config{MinChannels: 5}, 5, 48000},
		{Config{Device: "3", Channels: 4, Rate: 16000}, 4, 16000},
		{Config{Device: "ARRAY"}, 6, 16000},
	} {
		if s, err := resolve(new(fakeHost), capture, c.config); err != nil || s.channels != c.channels || s.rate != c.rate {
			t.Errorf("%+v gave %+v and %v", c.config, s, err)
		}
	}
}

func TestRefusalsSayWhatWouldWork(t *testing.T) {
	for want, c := range map[string]Config{
		"refuses 6 channels at 48000 Hz; it accepts up to 6 at 16000 Hz": {Device: "array", Rate: 48000},
		"refuses 2 channels at 44100 Hz; it accepts up to 1 at 44100 Hz": {Device: "headset"},
		`choose one of ["USB array (hw:1,0)" "USB headset (hw:2,0)"]`:    {Device: "usb"},
		`no input device "0"`: {Device: "0"},
		"need 1ms to 200ms":   {Buffer: time.Second},
	} {
		if _, err := resolve(new(fakeHost), capture, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", c, err, want)
		}
	}
}

// listenFor reads d of audio, and returns how much of it was silent.
func listenFor(t *testing.T, in *Input, d time.Duration) time.Duration {
	t.Helper()
	silent, b := 0, audio.NewBlock(in.Format().Channels, 1000)
	for left := frames(d, in.Format().Rate); left > 0; {
		n, err := in.Read(b.Slice(nil, 0, min(left, b.Frames())))
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range b[0][:n] {
			silent += 1 - int(v)
		}
		left -= n
	}
	return in.duration(silent)
}

func openFake(t *testing.T, h *fakeHost) *Input {
	t.Helper()
	in, err := openInput(t.Context(), h.connect, Config{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestCaptureOutlivesAnOutageAndAHungDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &fakeHost{hang: make(chan struct{})}
		defer close(h.hang)
		in, began := openFake(t, h), time.Now()
		silent := listenFor(t, in, time.Second)

		h.unplugged.Store(true)
		silent += listenFor(t, in, 2*time.Second)
		if !in.Health().Gone {
			t.Error("the loss was not noticed within 2 s")
		}
		h.unplugged.Store(false)
		silent += listenFor(t, in, 2*time.Second)
		if health := in.Health(); health.Gone || health.Outages != 1 || (health.Lost-silent).Abs() > time.Millisecond || silent > 3*time.Second {
			t.Errorf("%+v after %v of silence", health, silent)
		}
		if elapsed := time.Since(began); (elapsed - 5*time.Second).Abs() > 3*DefaultBuffer {
			t.Errorf("5 s of audio took %v", elapsed)
		}

		began = time.Now()
		if in.Close(); time.Since(began) > time.Second {
			t.Errorf("Close took %v", time.Since(began))
		}
	})
}

func TestUnreadAudioIsCountedAndKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := openFake(t, new(fakeHost))
		defer in.Close()
		time.Sleep(inputBacklog + time.Second)
		silent := listenFor(t, in, inputBacklog+2*time.Second)
		if lost := in.Health().Lost; lost != silent || (lost-time.Second).Abs() > DefaultBuffer {
			t.Errorf("%v is counted as lost and %v was silent, want 1 s", lost, silent)
		}
	})
}

func TestOpeningGivesUpOnAHungDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := func() (host, error) {
			<-t.Context().Done()
			return nil, errors.New("too late")
		}
		if _, err := openOutput(t.Context(), hung, Config{}); !errors.Is(err, errHung) {
			t.Errorf("got %v", err)
		}
	})
}
