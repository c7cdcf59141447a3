//go:build portaudio && cgo && linux

package device

/*
#cgo LDFLAGS: -lasound
#include <alsa/asoundlib.h>
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unsafe"
)

const (
	mostChannels   = 128   // What a device is said to have if it takes any number.
	otherUsualRate = 44100 // A device that refuses preferredRate suggests the rate nearest to this.
)

// unlisted are the definitions in ALSA's configuration that are building blocks and not devices.
var unlisted = []string{"hw", "plughw", "plug", "dsnoop", "tee", "file", "null", "shm", "cards", "rate_convert"}

// alsa is the host for Linux's sound cards. PortAudio 19.6 would hide a busy card, keep its list stale
// while any stream is open, and stop for good at some cards' first overrun. Names and order are PortAudio's.
type alsa struct{}

func hosts() ([]host, error) { return []host{alsa{}, portAudio{except: "ALSA"}, pulse{}}, nil }

func (h alsa) list(wanted func(string) bool) ([]entry, error) {
	var entries []entry
	var input, output defaultChoice
	for _, e := range slices.Concat(alsaCards(), alsaDefinitions()) {
		if !wanted(e.Name) {
			continue
		}
		e.host, e.Host = h, "ALSA"
		outErr, inErr := probe(&e, playback), probe(&e, capture) // The input's rate and hardware win.
		e.InputBusy, e.OutputBusy = errors.Is(inErr, errBusy), errors.Is(outErr, errBusy)
		input.consider(len(entries), e.Name, inErr)
		output.consider(len(entries), e.Name, outErr)
		if capture.offeredBy(e.Info) || playback.offeredBy(e.Info) {
			entries = append(entries, e)
		}
	}
	for i := range entries {
		entries[i].DefaultInput, entries[i].DefaultOutput = input.is(i), output.is(i)
	}
	return entries, nil
}

// A defaultChoice picks the device that is called "default" or, if that lacks the direction, the first
// that has it. A device that is busy, or whose sound server is down, does not give way to another.
type defaultChoice struct {
	index         int
	made, refused bool
}

func (c *defaultChoice) consider(index int, name string, err error) {
	if (err == nil || errors.Is(err, errBusy)) && (!c.made || name == defaultName) {
		c.index, c.made = index, true
	}
	c.refused = c.refused || name == defaultName && (errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.EHOSTDOWN))
}

func (c *defaultChoice) is(index int) bool { return c.made && !c.refused && c.index == index }

// probe fills in what a device takes in one direction.
func probe(e *entry, d direction) error {
	p, err := openALSA(cmp.Or(e.address, e.Name), d)
	if err != nil {
		return err
	}
	defer p.close()
	channels, rate := C.uint(0), C.uint(preferredRate)
	C.snd_pcm_hw_params_get_channels_max(p.hw, &channels)
	if C.snd_pcm_hw_params_test_rate(p.pcm, p.hw, rate, 0) < 0 {
		rate = otherUsualRate
		C.snd_pcm_hw_params_set_rate_near(p.pcm, p.hw, &rate, nil)
	}
	e.Rate = int(rate)
	if d == capture {
		e.Inputs = int(min(channels, mostChannels))
	} else {
		e.Outputs = int(min(channels, mostChannels))
	}

	var info *C.snd_pcm_info_t
	C.snd_pcm_info_malloc(&info)
	defer C.snd_pcm_info_free(info)
	if C.snd_pcm_info(p.pcm, info) == 0 && C.snd_pcm_info_get_card(info) >= 0 {
		e.hardware = cardName(C.snd_pcm_info_get_card(info))
	}
	return nil
}

func cardName(card C.int) string {
	var name *C.char
	if C.snd_card_get_name(card, &name) < 0 {
		return ""
	}
	defer C.free(unsafe.Pointer(name))
	return C.GoString(name)
}

// alsaCards returns the name and address of each device of each card.
func alsaCards() (entries []entry) {
	var info *C.snd_pcm_info_t
	C.snd_pcm_info_malloc(&info)
	defer C.snd_pcm_info_free(info)
	for card := C.int(-1); C.snd_card_next(&card) == 0 && card >= 0; {
		var control *C.snd_ctl_t
		if withCString(fmt.Sprintf("hw:%d", card), func(name *C.char) C.int { return C.snd_ctl_open(&control, name, 0) }) < 0 {
			continue
		}
		for device := C.int(-1); C.snd_ctl_pcm_next_device(control, &device) == 0 && device >= 0; {
			has := func(stream C.snd_pcm_stream_t) bool {
				C.snd_pcm_info_set_device(info, C.uint(device))
				C.snd_pcm_info_set_subdevice(info, 0)
				C.snd_pcm_info_set_stream(info, stream)
				return C.snd_ctl_pcm_info(control, info) == 0
			}
			if has(C.SND_PCM_STREAM_PLAYBACK) || has(C.SND_PCM_STREAM_CAPTURE) {
				address := fmt.Sprintf("hw:%d,%d", card, device)
				name := fullName(cardName(card), C.GoString(C.snd_pcm_info_get_name(info)), address)
				entries = append(entries, entry{Info: Info{Name: name}, address: address})
			}
		}
		C.snd_ctl_close(control)
	}
	return entries
}

// fullName joins a card's name to its device's, without what that repeats of it.
func fullName(card, device, address string) string {
	words := strings.Fields(device)
	for _, repeated := range append(strings.Fields(card), "-") {
		if len(words) > 0 && words[0] == repeated {
			words = words[1:]
		}
	}
	return fmt.Sprintf("%s: %s (%s)", card, cmp.Or(strings.Join(words, " "), "-"), address)
}

// alsaDefinitions returns the devices that ALSA's configuration names.
func alsaDefinitions() (entries []entry) {
	var top, definitions *C.snd_config_t
	if C.snd_config_update_ref(&top) < 0 {
		return nil
	}
	defer C.snd_config_unref(top)
	if withCString("pcm", func(key *C.char) C.int { return C.snd_config_search(top, key, &definitions) }) < 0 ||
		C.snd_config_get_type(definitions) != C.SND_CONFIG_TYPE_COMPOUND {
		return nil
	}
	for i := C.snd_config_iterator_first(definitions); i != C.snd_config_iterator_end(definitions); i = C.snd_config_iterator_next(i) {
		var id *C.char
		if C.snd_config_get_id(C.snd_config_iterator_entry(i), &id) == 0 && !slices.Contains(unlisted, C.GoString(id)) {
			entries = append(entries, entry{Info: Info{Name: C.GoString(id)}})
		}
	}
	return entries
}

func (alsa) open(e entry, d direction) (port, error) {
	p, err := openALSA(cmp.Or(e.address, e.Name), d)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func withCString(s string, call func(*C.char) C.int) C.int {
	c := C.CString(s)
	defer C.free(unsafe.Pointer(c))
	return call(c)
}

// alsaError returns nil for a result that is not negative.
func alsaError(result C.int) error {
	switch {
	case result >= 0:
		return nil
	case result == -C.EBUSY:
		return errBusy
	}
	return syscall.Errno(-result)
}
