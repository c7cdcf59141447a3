//go:build !portaudio || !cgo

package device

func hosts() ([]host, error) { return nil, ErrUnavailable }

// Quiet hides the messages of C libraries, and this build has none.
func Quiet() {}
