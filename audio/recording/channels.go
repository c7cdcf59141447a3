package recording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// ParseChannels reads a list such as "2-5" or "1,3,4", which counts from 1, and returns indexes
// that count from 0. The input has the given number of channels.
func ParseChannels(list string, channels int) ([]int, error) {
	var picked []int
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if firstErr != nil || lastErr != nil || first > last {
			return nil, fmt.Errorf("cannot read the channel list %q: write it like 2-5 or 1,3,4", list)
		}
		for c := first; c <= last; c++ {
			if c < 1 || c > channels {
				return nil, missingChannel(list, c, channels)
			}
			if slices.Contains(picked, c-1) {
				return nil, fmt.Errorf("channel %d is in the list %q twice", c, list)
			}
			picked = append(picked, c-1)
		}
	}
	return picked, nil
}

// missingChannel also gives the likely cause if the list names just as many channels as there are.
func missingChannel(list string, channel, channels int) error {
	err := fmt.Errorf("there is no channel %d: the input has channels 1 to %d", channel, channels)
	if channels >= pcm.MaxChannels {
		return err
	}
	if wanted, _ := ParseChannels(list, pcm.MaxChannels); len(wanted) == channels {
		return fmt.Errorf("%w; a file from --record holds only the chosen channels, so leave --channels out", err)
	}
	return err
}

// Pick returns a source of the given channels of source, in that order.
// They are distinct and count from 0, as ParseChannels returns them. Its Read does not allocate.
func Pick(source audio.Source, channels []int) audio.Source {
	count := source.Format().Channels
	return &picker{
		source: source, channels: slices.Clone(channels),
		view: make(audio.Block, count), unwanted: audio.NewBlock(count, blockFrames),
	}
}

type picker struct {
	source         audio.Source
	channels       []int
	view, unwanted audio.Block
}

func (p *picker) Format() audio.Format {
	format := p.source.Format()
	format.Channels = len(p.channels)
	return format
}

func (p *picker) Read(dst audio.Block) (int, error) {
	frames := min(dst.Frames(), blockFrames)
	view := p.unwanted.Slice(p.view, 0, frames)
	for i, c := range p.channels {
		view[c] = dst[i][:frames]
	}
	return p.source.Read(view)
}

// A summer is a source with a channel for each group of another's.
type summer struct {
	source      audio.Source
	groups      [][]int
	block, view audio.Block
}

func newSummer(source audio.Source, groups ...[]int) *summer {
	return &summer{source: source, groups: groups, block: audio.NewBlock(source.Format().Channels, blockFrames)}
}

func (s *summer) Format() audio.Format {
	return audio.Format{Rate: s.source.Format().Rate, Channels: len(s.groups), Encoding: audio.Float32}
}

func (s *summer) Read(dst audio.Block) (int, error) {
	s.view = s.block.Slice(s.view, 0, min(dst.Frames(), blockFrames))
	n, err := s.source.Read(s.view)
	for i, group := range s.groups {
		clear(dst[i][:n])
		for _, c := range group {
			vec.MulAdd(dst[i][:n], s.view[c], 1)
		}
		muteGarbage(dst[i][:n])
	}
	return n, err
}
