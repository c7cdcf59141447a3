//go:build portaudio && cgo

package device

/*
#include <stdio.h>

// ALSA, JACK and PortAudio all print through C's stderr, and Go does not. Swapping that stream
// leaves descriptor 2 alone, so the program can still speak while a driver hangs.
static void quiet(void) {
#ifdef __GLIBC__
	FILE *null = fopen("/dev/null", "we");
	if (null) stderr = null;
#endif
}
*/
import "C"

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gordonklaus/portaudio"

	"github.com/demix-audio/demix/audio"
)

// calls serialises the calls that touch PortAudio's global state. No callback takes it.
var calls sync.Mutex

var quiet = sync.OnceFunc(func() { C.quiet() })

// Quiet hides, for the rest of the process, what C libraries print on standard error. ALSA prints
// dozens of harmless lines as it starts. It works only with glibc.
func Quiet() { quiet() }

// portAudio is a host. PortAudio counts its users, and looks for devices afresh when the first arrives.
type portAudio struct {
	except string // An audio system that another host serves.
}

// initialize returns the devices. Unless it fails, terminate must follow.
func (h portAudio) initialize() ([]*portaudio.DeviceInfo, error) {
	calls.Lock()
	defer calls.Unlock()
	if err := portaudio.Initialize(); err != nil {
		return nil, fmt.Errorf("PortAudio does not start: %w", err)
	}
	devices, err := portaudio.Devices()
	if err != nil {
		_ = portaudio.Terminate()
		return nil, fmt.Errorf("PortAudio lists no devices: %w", err)
	}
	return slices.DeleteFunc(slices.Clone(devices), func(d *portaudio.DeviceInfo) bool { return d.HostApi.Name == h.except }), nil
}

func terminate() {
	calls.Lock()
	defer calls.Unlock()
	_ = portaudio.Terminate() // It fails only without a matching Initialize.
}

func (h portAudio) list(wanted func(string) bool) (entries []entry, _ error) {
	devices, err := h.initialize()
	if err != nil {
		return nil, err
	}
	defer terminate()
	calls.Lock()
	defer calls.Unlock()
	// These fail only when there is no default.
	input, _ := portaudio.DefaultInputDevice()
	output, _ := portaudio.DefaultOutputDevice()
	for _, d := range devices {
		if wanted(d.Name) {
			entries = append(entries, entry{host: h, hardware: d.HostApi.Name, Info: Info{
				Name: d.Name, Host: d.HostApi.Name, // HostApi.Type.String panics on newer hosts.
				Inputs: d.MaxInputChannels, Outputs: d.MaxOutputChannels, Rate: int(d.DefaultSampleRate),
				DefaultInput: d == input, DefaultOutput: d == output,
			}})
		}
	}
	return entries, nil
}

func (h portAudio) open(e entry, d direction) (port, error) {
	devices, err := h.initialize()
	if err != nil {
		return nil, err
	}
	for _, device := range devices {
		if device.Name == e.Name && device.HostApi.Name == e.Host && device.MaxInputChannels == e.Inputs && device.MaxOutputChannels == e.Outputs {
			return &portAudioPort{device: device, direction: d}, nil
		}
	}
	terminate()
	return nil, errAway
}

type portAudioPort struct {
	device    *portaudio.DeviceInfo
	direction direction
	stream    *portaudio.Stream
	move      callback
}

func (p *portAudioPort) accepts(channels, rate int) bool {
	calls.Lock()
	defer calls.Unlock()
	return portaudio.IsFormatSupported(p.parameters(channels, rate, 0), func([][]float32) {}) == nil
}

func (p *portAudioPort) prepare(channels, rate, period int) (_ int, err error) {
	const xruns = portaudio.InputOverflow | portaudio.OutputUnderflow
	calls.Lock()
	defer calls.Unlock()
	p.stream, err = portaudio.OpenStream(p.parameters(channels, rate, period),
		func(buffer [][]float32, _ portaudio.StreamCallbackTimeInfo, flags portaudio.StreamCallbackFlags) {
			p.move(audio.Block(buffer), flags&xruns != 0)
		})
	return period, err
}

func (p *portAudioPort) run(ctx context.Context, move callback) {
	p.move = move
	if p.stream.Start() == nil {
		<-ctx.Done()
		_ = p.stream.Stop() // It fails or hangs on a lost device, and there is nothing more to do about it.
	}
}

func (p *portAudioPort) close() {
	defer terminate()
	if p.stream != nil {
		calls.Lock()
		defer calls.Unlock()
		_ = p.stream.Close()
	}
}

func (p *portAudioPort) parameters(channels, rate, period int) portaudio.StreamParameters {
	// The driver gets this much on top of one buffer. On input it is room for a late callback, and on
	// output it is delay.
	const inputBuffers, outputBuffers = 3, 2
	buffer := time.Duration(period) * time.Second / time.Duration(rate)
	side := portaudio.StreamDeviceParameters{Device: p.device, Channels: channels}
	parameters := portaudio.StreamParameters{SampleRate: float64(rate), FramesPerBuffer: period, Flags: portaudio.DitherOff}
	if p.direction == capture {
		side.Latency = inputBuffers * buffer
		parameters.Input = side
	} else {
		side.Latency = outputBuffers * buffer
		parameters.Output = side
	}
	return parameters
}
