package job

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/audio/recording"
)

// PickChannels returns the channels that two lists take from an input of the given width, counting from 0, and
// how many of them are microphones. The references follow those. No list of channels means all others.
func PickChannels(channels, references string, width int) (picked []int, mics int, err error) {
	played, err := ReferenceChannels(references, width)
	if err != nil {
		return nil, 0, err
	}
	if picked, err = recording.ParseChannels(cmp.Or(channels, fmt.Sprint("1-", width)), width); err != nil {
		return nil, 0, err
	}
	picked = slices.DeleteFunc(picked, func(channel int) bool { return slices.Contains(played, channel) })
	if len(picked) == 0 {
		return nil, 0, fmt.Errorf("--reference %s leaves no channel for a microphone", references)
	}
	return append(picked, played...), len(picked), nil
}

// ReferenceChannels reads a list, which may be empty.
func ReferenceChannels(list string, width int) ([]int, error) {
	if list == "" {
		return nil, nil
	}
	references, err := recording.ParseChannels(list, width)
	if err != nil {
		return nil, fmt.Errorf("--reference: %w", err)
	}
	return references, nil
}

// ChannelList writes channels, which count from 0 and rise, as --channels takes them.
func ChannelList(channels []int) string {
	var ranges []string
	for i := 0; i < len(channels); i++ {
		first := channels[i]
		for i+1 < len(channels) && channels[i+1] == channels[i]+1 {
			i++
		}
		ranges = append(ranges, strconv.Itoa(first+1))
		if channels[i] > first {
			ranges[len(ranges)-1] += fmt.Sprint("-", channels[i]+1)
		}
	}
	return strings.Join(ranges, ",")
}
