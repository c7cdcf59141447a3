package device

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/demix-audio/demix/audio"
)

// A clockPort captures the true time, as the sine and cosine of one turn a second. Its crystal drifts,
// and its callbacks are up to 3 ms late.
type clockPort struct {
	fakePort
	drift float64
	epoch time.Time
}

type clockHost struct {
	*fakeHost
	drift float64
	epoch time.Time
}

func (h clockHost) list(wanted func(string) bool) ([]entry, error) {
	entries, _ := h.fakeHost.list(wanted)
	for i := range entries {
		entries[i].host = h
	}
	return entries, nil
}

func (h clockHost) open(e entry, _ direction) (port, error) {
	return &clockPort{fakePort{host: h.fakeHost, device: e}, h.drift, h.epoch}, nil
}

func (p *clockPort) run(ctx context.Context, move callback) {
	buffer, random := audio.NewBlock(2, p.buffer.Frames()), rand.New(rand.NewPCG(1, uint64(p.device.Rate)))
	for at := time.Since(p.epoch).Seconds(); ctx.Err() == nil && len(*p.host.devices.Load()) > 0; move(buffer, false) {
		for i := range buffer[0] {
			sin, cos := math.Sincos(2 * math.Pi * at)
			buffer[0][i], buffer[1][i] = float32(sin), float32(cos)
			at += 1 / (float64(p.device.Rate) * (1 + p.drift))
		}
		time.Sleep(time.Until(p.epoch.Add(time.Duration((at + 0.003*random.Float64()) * float64(time.Second)))))
	}
}

// pairClocks pairs microphones at 2 kHz, which keeps the test quick, with a reference at 3 kHz that starts
// later. leads reads for some seconds, and returns how far the reference is ahead at the end of each.
func pairClocks(t *testing.T, drift float64) (monitor *fakeHost, leads func(seconds int) []float64) {
	t.Helper()
	epoch := time.Now()
	open := func(h clockHost) *Input {
		in, err := openInput(t.Context(), []host{h}, Config{Device: "clock", asItIs: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(in.Close)
		return in
	}
	mics := open(clockHost{newFakeHost(entry{Info: Info{Name: "clock", Inputs: 2, Rate: 2000}}), 0, epoch})
	time.Sleep(300 * time.Millisecond)
	monitor = newFakeHost(entry{Info: Info{Name: "clock", Inputs: 2, Rate: 3000}})
	paired, block := Pair(mics, open(clockHost{monitor, drift, epoch})), audio.NewBlock(4, 2000)
	return monitor, func(seconds int) (leads []float64) {
		for range seconds {
			for at := 0; at < block.Frames(); {
				n, err := paired.Read(block.Slice(nil, at, block.Frames()))
				at += n
				if err != nil {
					t.Fatal(err)
				}
			}
			turn := func(c int) float64 {
				return math.Atan2(float64(block[c][1999]), float64(block[c+1][1999])) / (2 * math.Pi)
			}
			leads = append(leads, math.Remainder(turn(2)-turn(0), 1))
		}
		if lost := mics.Health().Lost; lost > 0 {
			t.Errorf("%v of the microphones was lost", lost)
		}
		return leads
	}
}

func TestAReferenceStaysAheadAndGlidesWhateverItsClock(t *testing.T) {
	for _, drift := range []float64{0, 200e-6, -200e-6} {
		synctest.Test(t, func(t *testing.T) {
			_, read := pairClocks(t, drift)
			leads := read(400)[3:]
			for i := 2; i < len(leads); i++ {
				slope, bend := leads[i]-leads[i-1], leads[i]-2*leads[i-1]+leads[i-2]
				if leads[i] < 0.025 || leads[i] > 0.055 || math.Abs(bend) > 12e-6 || (drift == 0 || i > 350) && math.Abs(slope) > 10e-6 {
					t.Fatalf("with a drift of %g, after %d s the lead is %.4f s, its slope %.1e and the change of that %.1e", drift, i, leads[i], slope, bend)
				}
			}
		})
	}
}

func TestTheMicrophonesOutliveTheirReference(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		monitor, read := pairClocks(t, 0)
		read(3)
		devices := *monitor.devices.Load()
		monitor.plug()
		read(10)
		monitor.plug(devices...)
		if lead := read(5)[4]; math.Abs(lead-referenceLead.Seconds()) > 0.003 {
			t.Errorf("the reference returned with a lead of %.4f s", lead)
		}
	})
}
