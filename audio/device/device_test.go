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
	devices atomic.Pointer[[]entry]
	opened  atomic.Pointer[string] // The latest device.
	hang    chan struct{}          // If set, closing a port waits for it.
}

var (
	array   = entry{Info: Info{Name: "USB array (hw:1,0)", Inputs: 6, Rate: 16000}}
	headset = entry{Info: Info{Name: "USB headset (hw:2,0)", Inputs: 1, Outputs: 2, Rate: 44100}}
	anyRate = entry{Info: Info{Name: "pulse", Inputs: 32, Outputs: 32, Rate: 44100, DefaultInput: true, DefaultOutput: true}}
)

func newFakeHost(devices ...entry) *fakeHost {
	h := new(fakeHost)
	h.plug(devices...)
	return h
}

// plug replaces all the devices.
func (h *fakeHost) plug(devices ...entry) { h.devices.Store(&devices) }

func (h *fakeHost) list(wanted func(string) bool) (entries []entry, _ error) {
	for _, e := range *h.devices.Load() {
		e.host = h
		if wanted(e.Name) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (h *fakeHost) open(e entry, _ direction) (port, error) {
	h.opened.Store(&e.Name)
	return &fakePort{host: h, device: e}, nil
}

type fakePort struct {
	host   *fakeHost
	device entry
	buffer audio.Block
}

func (p *fakePort) accepts(_, rate int) bool {
	return rate == p.device.Rate || p.device.Name == anyRate.Name
}

func (p *fakePort) prepare(channels, _, period int) (int, error) {
	p.buffer = slices.Repeat(audio.Block{slices.Repeat([]float32{1}, period)}, channels)
	return period, nil
}

// run gives no sign of an unplugged device but that callbacks stop.
func (p *fakePort) run(ctx context.Context, move callback) {
	plugged := true
	for time.Sleep(DefaultBuffer); ctx.Err() == nil; time.Sleep(DefaultBuffer) {
		plugged = plugged && slices.ContainsFunc(*p.host.devices.Load(), func(e entry) bool { return e.Name == p.device.Name })
		if plugged {
			move(p.buffer, false)
		}
	}
}

func (p *fakePort) close() {
	if p.host.hang != nil {
		<-p.host.hang
	}
}

func tryUsualDevices(t *testing.T, c Config) (format audio.Format, err error) {
	synctest.Test(t, func(t *testing.T) {
		var in *Input
		if in, err = openInput(t.Context(), []host{newFakeHost(array, headset, anyRate)}, c); err == nil {
			format = in.Format()
			in.Close()
		}
	})
	return format, err
}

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
		if f, err := tryUsualDevices(t, c.config); err != nil || f.Channels != c.channels || f.Rate != c.rate {
			t.Errorf("%+v gave %+v and %v", c.config, f, err)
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
		if _, err := tryUsualDevices(t, c); err == nil || !strings.Contains(err.Error(), want) {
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
	in, err := openInput(t.Context(), []host{h}, Config{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestCaptureOutlivesAnOutageAndAHungDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newFakeHost(anyRate)
		h.hang = make(chan struct{})
		defer close(h.hang)
		in, began := openFake(t, h), time.Now()
		silent := listenFor(t, in, time.Second)

		h.plug()
		silent += listenFor(t, in, 2*time.Second)
		if !in.Health().Gone {
			t.Error("the loss was not noticed within 2 s")
		}
		h.plug(anyRate)
		silent += listenFor(t, in, 2*time.Second)
		if health := in.Health(); health.Gone || health.Outages != 1 || (health.Lost-silent).Abs() > time.Millisecond || silent > 3*time.Second {
			t.Errorf("%+v after %v of silence", health, silent)
		}
		if elapsed := time.Since(began); (elapsed - 5*time.Second).Abs() > 3*DefaultBuffer {
			t.Errorf("5 s of audio took %v", elapsed)
		}

		began = time.Now()
		in.Close()
		if time.Since(began) > time.Second {
			t.Errorf("Close took %v", time.Since(began))
		}
		time.Sleep(DefaultBuffer)
	})
}

func TestUnreadAudioIsCountedAndKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := openFake(t, newFakeHost(anyRate))
		defer in.Close()
		time.Sleep(inputBacklog + time.Second)
		silent := listenFor(t, in, inputBacklog+2*time.Second)
		if lost := in.Health().Lost; lost != silent || (lost-time.Second).Abs() > DefaultBuffer {
			t.Errorf("%v is counted as lost and %v was silent, want 1 s", lost, silent)
		}
	})
}

func TestOnlyTheSameCardIsOpenedAgain(t *testing.T) {
	named := func(name string) entry {
		e := array
		e.Name = name
		return e
	}
	moved, twin, other := named("USB array (hw:3,0)"), named("USB array (hw:2,0)"), named("USB mixer (hw:1,0)")
	sibling, movedSibling := named("USB array (hw:1,1)"), named("USB array (hw:3,1)")
	impostor := array
	impostor.hardware = "another model"
	for name, c := range map[string]struct {
		atStart, meanwhile, after []entry // Besides the array, which is unplugged before the last.
		want                      entry
	}{
		"under another number":       {after: []entry{other, moved}, want: moved},
		"with its second device":     {atStart: []entry{sibling}, after: []entry{movedSibling, moved}, want: moved},
		"beside its twin":            {atStart: []entry{twin}, after: []entry{twin, moved}, want: moved},
		"a twin remains":             {atStart: []entry{twin}, after: []entry{twin}},
		"a later twin remains":       {meanwhile: []entry{twin}, after: []entry{twin}},
		"two come that look like it": {after: []entry{twin, moved}},
		"another takes its number":   {after: []entry{other}},
		"its name leads elsewhere":   {after: []entry{impostor}},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := newFakeHost(append([]entry{array}, c.atStart...)...)
			in, err := openInput(t.Context(), []host{h}, Config{Device: "1"})
			if err != nil {
				t.Fatal(err)
			}
			defer in.Close()
			h.plug(slices.Concat([]entry{array}, c.atStart, c.meanwhile)...)
			time.Sleep(3 * twinPause)
			h.opened.Store(new(string))
			h.plug()
			time.Sleep(2 * DefaultBuffer)
			h.plug(c.after...)
			time.Sleep(5 * time.Second)
			if got := *h.opened.Load(); got != c.want.Name || in.Health().Gone != (got == "") {
				t.Errorf("%s: opened %q, want %q; %+v", name, got, c.want.Name, in.Health())
			}
		})
	}
}

type hungHost struct {
	host
	until <-chan struct{}
}

func (h hungHost) list(func(string) bool) ([]entry, error) {
	<-h.until
	return nil, errors.New("too late")
}

func TestOpeningGivesUpOnAHungDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := openOutput(t.Context(), []host{hungHost{until: t.Context().Done()}}, Config{}); !errors.Is(err, errHung) {
			t.Errorf("got %v", err)
		}
	})
}
