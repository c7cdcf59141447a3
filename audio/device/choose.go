package device

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// preferredRate is what most hardware and sound servers run at, whatever they report.
	preferredRate = 48000

	// softwareChannels is the fewest channels that ALSA's software devices claim: pulse says 32,
	// pipewire 64 and plug 128. They copy the hardware's channels to fill the rest.
	softwareChannels = 32

	// defaultName is what ALSA calls the default device.
	defaultName = "default"
)

// commonRates are tried when a device refuses the one that is wanted.
var commonRates = []int{8000, 11025, 16000, 22050, 32000, 44100, 48000, 88200, 96000, 176400, 192000}

// find returns the device that a Config names. It looks no further than it must.
func find(hosts []host, d direction, query string) (entry, error) {
	fits := func(name string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(query)) }
	number, notNumber := strconv.Atoi(query)
	if notNumber == nil {
		fits = everyName
	}
	if query == "" { // Usually no other device need be opened.
		if named, _ := hosts[0].list(func(name string) bool { return name == defaultName }); len(named) > 0 && d.isDefault(named[0].Info) {
			return named[0], nil
		}
	}
	var partial []entry
	var failure error
	for _, h := range hosts {
		entries, err := h.list(fits)
		failure = cmp.Or(failure, err)
		for _, e := range entries {
			number--
			switch {
			case !d.offeredBy(e.Info):
			case query == e.Name, number == 0, query == "" && d.isDefault(e.Info):
				return e, nil
			case notNumber != nil && query != "":
				partial = append(partial, e)
			}
		}
		if partial != nil {
			break // A later host may list the same card again.
		}
	}
	switch {
	case len(partial) == 1:
		return partial[0], nil
	case len(partial) > 1:
		var names []string
		for _, e := range partial {
			names = append(names, e.Name)
		}
		return entry{}, fmt.Errorf("%q fits several %s devices; choose one of %q", query, d, names)
	case failure != nil:
		return entry{}, failure
	case query == "":
		return entry{}, absent{fmt.Errorf("there is no default %s device; 'demix devices' lists the choices", d)}
	}
	return entry{}, absent{fmt.Errorf("there is no %s device %q; 'demix devices' lists the choices", d, query)}
}

// direct returns the sound server's source in place of an input that only leads to it. On the way
// through such an input, channels are mixed by their supposed positions, and a source that is
// unplugged is silently replaced by another.
func direct(ctx context.Context, hosts []host, input entry) entry {
	for _, h := range hosts {
		if s, ok := h.(server); ok && h != input.host && input.Inputs >= softwareChannels {
			if source, found := s.behind(ctx, input); found {
				return source
			}
		}
	}
	return input
}

// settings are a Config with every choice made.
type settings struct {
	channels, rate             int // Of the audio that the caller gets or gives.
	deviceChannels, deviceRate int // Capture may open more channels, and playback another rate too.
	period                     int // Frames at deviceRate.
}

// negotiate fills in the defaults of c, and finds the nearest format that the port takes.
func negotiate(p port, d direction, device Info, c Config) (settings, error) {
	most := d.channels(device)
	s := settings{channels: min(2, most)}
	if d == capture {
		s.channels = cmp.Or(c.MinChannels, 2)
		if most < softwareChannels {
			s.channels = max(s.channels, most)
		} else {
			s.channels = max(s.channels, 2)
		}
		s.channels = cmp.Or(c.Channels, s.channels)
	}
	rates := []int{cmp.Or(c.Rate, preferredRate)}
	if c.asItIs && c.Rate == 0 {
		rates[0], s.channels = device.Rate, min(s.channels, most, mostReferences)
	}
	if d == playback || c.Rate == 0 {
		rates = slices.Concat(rates, []int{preferredRate, device.Rate}, commonRates)
	}
	for _, s.deviceRate = range rates {
		s.deviceChannels = fewestChannels(p, s.channels, most, s.deviceRate)
		if s.deviceChannels > 0 {
			s.rate = cmp.Or(c.Rate, s.deviceRate)
			return s, nil
		}
	}

	var accepted []string
	for _, rate := range commonRates {
		if fewestChannels(p, min(s.channels, most), most, rate) > 0 {
			accepted = append(accepted, strconv.Itoa(rate))
		}
	}
	if accepted == nil {
		return s, fmt.Errorf("%s device %q accepts no usual sample rate; close any other program that uses it", d, device.Name)
	}
	return s, fmt.Errorf("%s device %q refuses %d channels at %d Hz; it accepts up to %d at %s Hz",
		d, device.Name, s.channels, cmp.Or(c.Rate, device.Rate), most, strings.Join(accepted, ", "))
}

// fewestChannels returns the least count in a range that the port takes at a rate, or 0.
func fewestChannels(p port, least, most, rate int) int {
	for channels := max(1, least); channels <= most && rate > 0; channels++ {
		if p.accepts(channels, rate) {
			return channels
		}
	}
	return 0
}
