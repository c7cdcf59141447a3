//go:build !(portaudio && cgo && linux)

package device

import "errors"

func virtualHost(string, int) (_ host, remove func(), _ error) {
	return nil, nil, errors.New("a virtual microphone needs PulseAudio or PipeWire on Linux: pipe the track with -o - instead")
}
