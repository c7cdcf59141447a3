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
	"fmt"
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
	native []*portaudio.DeviceInfo
	infos  []Info
}

func connect() (host, error) {
	calls.Lock()
	defer calls.Unlock()
	if err := portaudio.Initialize(); err != nil {
		return nil, fmt.Errorf("PortAudio does not start: %w", err)
	}
	native, err := portaudio.Devices()
	if err != nil {
		_ = portaudio.Terminate()
		return nil, fmt.Errorf("PortAudio lists no devices: %w", err)
	}
	// These fail only when there is no default.
	input, _ := portaudio.DefaultInputDevice()
	output, _ := portaudio.DefaultOutputDevice()
	p := &portAudio{native: native}
	for _, d := range native {
		p.infos = append(p.infos, Info{
			Name: d.Name, Host: d.HostApi.Name, // HostApi.Type.String panics on newer hosts.
			Inputs: d.MaxInputChannels, Outputs: d.MaxOutputChannels, Rate: int(d.DefaultSampleRate),
			DefaultInput: d == input, DefaultOutput: d == output,
		})
	}
	return p, nil
}

func (p *portAudio) devices() []Info { return p.infos }

func (p *portAudio) accepts(s settings) bool {
	if s.channels < 1 || s.channels > s.direction.channels(p.infos[s.index]) {
		return false
	}
	calls.Lock()
	defer calls.Unlock()
	return portaudio.IsFormatSupported(p.parameters(s), func([][]float32) {}) == nil
}

func (p *portAudio) start(s settings, move callback) (stop func(), err error) {
	const xruns = portaudio.InputOverflow | portaudio.OutputUnderflow
	calls.Lock()
	defer calls.Unlock()
	stream, err := portaudio.OpenStream(p.parameters(s),
		func(buffer [][]float32, _ portaudio.StreamCallbackTimeInfo, flags portaudio.StreamCallbackFlags) {
			move(audio.Block(buffer), flags&xruns != 0)
		})
	if err != nil {
		return nil, err
	}
	if err := stream.Start(); err != nil {
		_ = stream.Close()
		return nil, err
	}
	// Stopping fails on a lost device, and there is nothing more to do about it.
	return func() {
		_ = stream.Stop() // Outside the lock, since this is the call that hangs.
		calls.Lock()
		defer calls.Unlock()
		_ = stream.Close()
	}, nil
}

func (p *portAudio) close() {
	calls.Lock()
	defer calls.Unlock()
	_ = portaudio.Terminate() // It fails only without a matching Initialize.
}

func (p *portAudio) parameters(s settings) portaudio.StreamParameters {
	// ALSA gets this much on top of one buffer. On input it is room for a late callback, and on
	// output it is delay.
	const inputBuffers, outputBuffers = 3, 2
	buffer := time.Duration(s.buffer) * time.Second / time.Duration(s.rate)
	side := portaudio.StreamDeviceParameters{Device: p.native[s.index], Channels: s.channels}
	parameters := portaudio.StreamParameters{SampleRate: float64(s.rate), FramesPerBuffer: s.buffer, Flags: portaudio.DitherOff}
	if s.direction == capture {
		side.Latency = inputBuffers * buffer
		parameters.Input = side
	} else {
		side.Latency = outputBuffers * buffer
		parameters.Output = side
	}
	return parameters
}
