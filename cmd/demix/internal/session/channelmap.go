package session

import (
	"slices"

	"github.com/demix-audio/demix/audio/recording"
)

// A channelMap finds the channels that a list of names is for.
type channelMap struct {
	channels []inputChannel
	mics     []int // The channels that are separated, in the order of their tracks.
	chosen   bool  // The user has listed those.
}

type inputChannel struct {
	use       recording.Use
	file      int
	reference bool
}

// trackNames returns the name of each track. A name whose channel is not separated is dropped, and
// never passes to the next one. Names past the last channel are for further talkers.
func (m channelMap) trackNames(given []string) []string {
	named := m.named(given)
	names := make([]string, len(m.mics))
	for i, channel := range named[:min(len(named), len(given))] {
		if track := slices.Index(m.mics, channel); track >= 0 {
			names[track] = given[i]
		}
	}
	names = slices.Concat(names, given[min(len(named), len(given)):])
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

// named returns the channel that each of the names is for. People count the microphones that were used,
// their files, the inputs or all channels, and a list of just that length shows which. Any other list
// counts the inputs, so that a name stays with its own whether or not the others were used.
func (m channelMap) named(given []string) []int {
	all := m.where(func(inputChannel) bool { return true })
	if m.chosen {
		if m.countsAllChannels(given) {
			return all[:min(len(all), len(given))]
		}
		return m.mics
	}
	used := m.where(func(c inputChannel) bool { return !c.reference && c.use == recording.Sound })
	inputs := m.where(func(c inputChannel) bool {
		return !c.reference && (c.use == recording.Sound || c.use == recording.Unused)
	})
	if m.channels[len(m.channels)-1].file > 0 {
		inputs = m.onePerGuest(inputs)
	}
	switch n := len(given); {
	case n == len(used):
		return used
	case n > len(used) && m.skipsOthers(given, inputs):
		return all[:min(n, slices.Max(append(inputs, m.mics...))+1)]
	case n > len(inputs) && n == len(all) && slices.Max(m.mics) >= len(inputs):
		return all
	}
	return inputs
}

func (m channelMap) where(holds func(inputChannel) bool) (channels []int) {
	for channel, c := range m.channels {
		if holds(c) {
			channels = append(channels, channel)
		}
	}
	return channels
}

// onePerGuest drops the unused side of each stereo file, since such a file is one person's.
func (m channelMap) onePerGuest(inputs []int) []int {
	return slices.DeleteFunc(inputs, func(channel int) bool {
		own := m.where(func(c inputChannel) bool { return c.file == m.channels[channel].file })
		if len(own) != 2 || m.channels[channel].use != recording.Unused {
			return false
		}
		return channel == own[1] || m.channels[own[1]].use == recording.Sound
	})
}

// skipsOthers reports whether a list reaches channels that are not among the given ones before it reaches
// the last microphone, and has no name for any of them.
func (m channelMap) skipsOthers(given []string, channels []int) (skips bool) {
	for channel, name := range given[:min(len(given), slices.Max(m.mics))] {
		if !slices.Contains(channels, channel) {
			if name != "" {
				return false
			}
			skips = true
		}
	}
	return skips
}

// countsAllChannels reports whether a list is too long for the chosen microphones since it also counts the
// channels that were left out. An array is a run of channels, and its further names are for further talkers.
func (m channelMap) countsAllChannels(given []string) bool {
	first, last := slices.Min(m.mics), slices.Max(m.mics)
	if len(given) <= max(len(m.mics), last) {
		return false
	}
	hasGaps := last-first >= len(m.mics)
	return hasGaps || m.skipsOthers(given, m.mics) || len(given) == len(m.channels) && last == len(given)-1
}
