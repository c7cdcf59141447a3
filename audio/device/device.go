// Package device captures and plays audio through PortAudio.
//
// It needs cgo and the build tag portaudio. Without them, List, OpenInput and OpenOutput return
// ErrUnavailable.
//
// Input and output are separate streams, because PortAudio 19.6's duplex streams replay stale
// audio. A stream whose device goes away is opened again when it returns, and no function here
// waits long for a driver that hangs.
package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/demix-audio/demix/audio"
)

// ErrUnavailable says that the program was built without PortAudio.
var ErrUnavailable = errors.New("this build cannot use sound devices; get the full one with 'make build'")

// The default and the limits of Config.Buffer.
const (
	DefaultBuffer = 10 * time.Millisecond
	MinBuffer     = time.Millisecond
	MaxBuffer     = 200 * time.Millisecond
)

const (
	// preferredRate is what most hardware and sound servers run at, whatever they report.
	preferredRate = 48000

	// softwareChannels is the fewest channels that ALSA's software devices claim: pulse says 32,
	// pipewire 64 and plug 128. They copy the hardware's channels to fill the rest.
	softwareChannels = 32
)

// commonRates are tried in order to tell the user what a device accepts.
var commonRates = []int{8000, 11025, 16000, 22050, 32000, 44100, 48000, 88200, 96000, 176400, 192000}

// Info describes a device, as its driver reports it.
type Info struct {
	Name            string
	Host            string // The audio system, such as ALSA.
	Inputs, Outputs int    // The most channels in each direction.
	Rate            int    // Frames per second that the driver suggests.

	DefaultInput, DefaultOutput bool
}

// Config chooses a device and how to run it. Each zero field has a default.
type Config struct {
	// Device is a name, a part of just one name, or a position in List counting from 1.
	// The default is the system's.
	Device string

	// Rate is in frames per second. The default is 48000, or the device's own if it refuses that.
	Rate int

	// Channels is how many to capture. The default is all of them, or MinChannels if the device
	// claims 32 or more, since such a claim says nothing of the hardware. Output ignores it.
	Channels int

	// MinChannels is the fewest channels that are of use. The default is 2.
	MinChannels int

	// Buffer is how much audio the driver moves at once. The default is DefaultBuffer.
	Buffer time.Duration
}

type direction string

const (
	capture  direction = "input"
	playback direction = "output"
)

func (d direction) channels(device Info) int {
	if d == capture {
		return device.Inputs
	}
	return device.Outputs
}

func (d direction) isDefault(device Info) bool {
	return d == capture && device.DefaultInput || d == playback && device.DefaultOutput
}

// settings are a Config with every choice made.
type settings struct {
	direction direction
	index     int // Into host.devices.
	name      string
	channels  int
	rate      int
	buffer    int // Frames.
}

// A callback moves one buffer. xrun says that the driver lost audio just before it.
type callback func(buffer audio.Block, xrun bool)

// A host is a connection to the audio system. Any of its methods may hang.
type host interface {
	devices() []Info
	accepts(settings) bool
	start(settings, callback) (stop func(), err error)
	close()
}

// List returns the devices.
func List(ctx context.Context) ([]Info, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openLimit, errHung)
	defer cancel()
	return patiently(ctx, func() ([]Info, error) {
		h, err := connect()
		if err != nil {
			return nil, err
		}
		defer h.close()
		return h.devices(), nil
	}, func([]Info) {})
}

// resolve fills in the defaults of c, and checks them with the device.
func resolve(h host, d direction, c Config) (settings, error) {
	buffer := cmp.Or(c.Buffer, DefaultBuffer)
	if buffer < MinBuffer || buffer > MaxBuffer {
		return settings{}, fmt.Errorf("the buffer is %v, need %v to %v", buffer, MinBuffer, MaxBuffer)
	}
	devices := h.devices()
	index, err := find(devices, d, c.Device)
	if err != nil {
		return settings{}, err
	}
	device := devices[index]
	s := settings{direction: d, index: index, name: device.Name, channels: min(2, device.Outputs), rate: cmp.Or(c.Rate, preferredRate)}
	if d == capture {
		s.channels = cmp.Or(c.MinChannels, 2)
		if device.Inputs < softwareChannels {
			s.channels = max(s.channels, device.Inputs)
		}
		s.channels = cmp.Or(c.Channels, s.channels)
	}
	if c.Rate == 0 && !h.accepts(s) {
		s.rate = device.Rate
	}
	if !h.accepts(s) {
		return settings{}, refusal(h, s, d.channels(device))
	}
	s.buffer = frames(buffer, s.rate)
	return s, nil
}

func find(devices []Info, d direction, query string) (int, error) {
	var partial []int
	var names []string
	for i, device := range devices {
		switch {
		case d.channels(device) == 0:
		case query == device.Name, query == strconv.Itoa(i+1), query == "" && d.isDefault(device):
			return i, nil
		case strings.Contains(strings.ToLower(device.Name), strings.ToLower(query)):
			partial, names = append(partial, i), append(names, device.Name)
		}
	}
	_, notNumber := strconv.Atoi(query)
	switch {
	case query == "":
		return 0, fmt.Errorf("there is no default %s device; 'demix devices' lists the choices", d)
	case len(partial) == 0 || notNumber == nil:
		return 0, fmt.Errorf("there is no %s device %q; 'demix devices' lists the choices", d, query)
	case len(partial) > 1:
		return 0, fmt.Errorf("%q fits several %s devices; choose one of %q", query, d, names)
	}
	return partial[0], nil
}

// refusal says what the device would take instead of s.
func refusal(h host, s settings, maxChannels int) error {
	var rates []string
	probe := s
	probe.channels = min(s.channels, maxChannels)
	for probe.rate = range slices.Values(commonRates) {
		if h.accepts(probe) {
			rates = append(rates, strconv.Itoa(probe.rate))
		}
	}
	if len(rates) == 0 {
		return fmt.Errorf("%s device %q does not open; close any other program that uses it", s.direction, s.name)
	}
	return fmt.Errorf("%s device %q refuses %d channels at %d Hz; it accepts up to %d at %s Hz",
		s.direction, s.name, s.channels, s.rate, maxChannels, strings.Join(rates, ", "))
}

func frames(d time.Duration, rate int) int {
	return int(d.Seconds()*float64(rate) + 0.5)
}
