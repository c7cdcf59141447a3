package device

import (
	"context"
	"errors"

	"github.com/demix-audio/demix/audio"
)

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

// offeredBy reports whether the device works in this direction, now or once it is free.
func (d direction) offeredBy(device Info) bool {
	return d.channels(device) > 0 || d == capture && device.InputBusy || d == playback && device.OutputBusy
}

func (d direction) isDefault(device Info) bool {
	return d == capture && device.DefaultInput || d == playback && device.DefaultOutput
}

// errBusy says that another program holds a device.
var errBusy = errors.New("busy")

// A host is one way to reach devices. Any of its methods, and of its ports', may hang.
type host interface {
	// list returns the devices that are there now and have a wanted name. Looking at one may open it.
	list(wanted func(name string) bool) ([]entry, error)

	open(entry, direction) (port, error)
}

// A server is a host that other hosts' devices may lead to.
type server interface {
	// behind returns the source that an input of another host records from, if it is one of the server's.
	behind(context.Context, entry) (source entry, found bool)
}

// An entry is a device as its host knows it.
type entry struct {
	Info
	host     host
	address  string // What the host opens, if that is not the name.
	hardware string // The model of card that it leads to, where known.
}

// A port is one direction of an open device. It serves one goroutine.
type port interface {
	accepts(channels, rate int) bool

	// prepare sets the port up to move about the given frames at once, and returns how many it will.
	prepare(channels, rate, frames int) (period int, err error)

	// run moves audio until ctx ends or the device goes away.
	run(context.Context, callback)

	close()
}

// A callback moves up to one period. xrun says that the driver lost audio just before it.
type callback func(buffer audio.Block, xrun bool)

func everyName(string) bool { return true }
