// Package device captures and plays audio. On Linux it uses ALSA for cards, and records from
// PulseAudio or PipeWire directly. JACK and other systems go through PortAudio.
//
// It needs cgo and the build tag portaudio. Without them, List, OpenInput and OpenOutput return
// ErrUnavailable.
//
// Input and output are separate streams, each on its own clock. A stream whose device goes away is
// opened again when that same device returns, and no function here waits long for a driver that hangs.
package device

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// ErrUnavailable says that the program was built without PortAudio.
var ErrUnavailable = errors.New("this build cannot use sound devices; get the full one with 'make build'")

// IsAbsent reports whether a device did not open because it is missing, busy or not answering, so that it may open later.
func IsAbsent(err error) bool {
	return errors.As(err, new(absent)) || errors.Is(err, errBusy) || errors.Is(err, errHung)
}

// absent marks the error for a device that is not there.
type absent struct{ error }

// The default and the limits of Config.Buffer.
const (
	DefaultBuffer = 10 * time.Millisecond
	MinBuffer     = time.Millisecond
	MaxBuffer     = 200 * time.Millisecond
)

// Info describes a device, as its driver reports it.
type Info struct {
	Name            string
	Host            string // The audio system, such as ALSA.
	Inputs, Outputs int    // The most channels in each direction.
	Rate            int    // Frames per second that the driver suggests.

	DefaultInput, DefaultOutput bool

	// Another program holds the device in that direction, so its channels are not known. It keeps its
	// place in the list.
	InputBusy, OutputBusy bool
}

// Config chooses a device and how to run it. Each zero field has a default.
type Config struct {
	// Device is a name, a part of just one name, or a position in List counting from 1.
	// The default is the system's.
	Device string

	// Rate is in frames per second. The default is 48000, or the device's own if it refuses that.
	// Output converts to another rate where the device needs one.
	Rate int

	// Channels is how many to capture. The default is all of them, or MinChannels and at least 2 if the
	// device claims 32 or more, since such a claim says nothing of the hardware. A device that takes only
	// more gives its first ones. Output ignores it.
	Channels int

	// MinChannels is the fewest channels that are of use. The default is 2.
	MinChannels int

	// Buffer is how much audio the driver moves at once. The default is DefaultBuffer.
	// Some devices insist on another length.
	Buffer time.Duration

	// Burst is how much audio an Output is given at once, if that is more than Buffer: see Input.Burst.
	Burst time.Duration

	asItIs bool // Capture the device's own channels at its own rate.
}

// List returns the devices.
func List(ctx context.Context) ([]Info, error) {
	all, err := hosts()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, openLimit, errHung)
	defer cancel()
	return patiently(ctx, func() (devices []Info, failure error) {
		for _, h := range all {
			entries, err := h.list(everyName)
			failure = cmp.Or(failure, err)
			for _, e := range entries {
				devices = append(devices, e.Info)
			}
		}
		if devices == nil {
			return nil, failure
		}
		return devices, nil
	}, func([]Info) {})
}

func frames(d time.Duration, rate int) int {
	return int(d.Seconds()*float64(rate) + 0.5)
}

func span(frames int64, rate int) time.Duration {
	return time.Duration(float64(frames) / float64(rate) * float64(time.Second))
}
