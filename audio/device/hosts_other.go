//go:build portaudio && cgo && !linux

package device

func hosts() ([]host, error) { return []host{portAudio{}}, nil }
