package device

import (
	"context"
	"fmt"
	"regexp"
)

// virtualName is safe among a sound server's module arguments.
var virtualName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,63}$`)

// CheckVirtualName reports whether a virtual microphone can have the name.
func CheckVirtualName(name string) error {
	if !virtualName.MatchString(name) {
		return fmt.Errorf("%q cannot name a microphone: use up to 64 letters, digits, dots, dashes and underscores, starting with a letter", name)
	}
	return nil
}

// OpenVirtualMic makes c.Device a source of PulseAudio or PipeWire that any program can record, and
// returns the Output that feeds it. The source runs at the given rate. It takes over one that an earlier
// run left, and returns after a restart of the server. Close removes it, unless a program still records it:
// that then gets silence until the next run.
func OpenVirtualMic(ctx context.Context, c Config, rate int) (*Output, error) {
	if err := CheckVirtualName(c.Device); err != nil {
		return nil, err
	}
	if _, err := hosts(); err != nil {
		return nil, err
	}
	h, remove, err := virtualHost(c.Device, rate)
	if err != nil {
		return nil, err
	}
	out, err := openOutput(ctx, []host{h}, c)
	if err == nil {
		out.remove = remove
	}
	return out, err
}
