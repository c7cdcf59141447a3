package recording

import (
	"errors"
	"io"

	"github.com/demix-audio/demix/audio"
)

// A tap is a channel of a source, some frames early. If they are negative, it is late.
type tap struct{ channel, early int }

// taps returns one for each of the first channels, as they are.
func taps(channels int) (all []tap) {
	for c := range channels {
		all = append(all, tap{channel: c})
	}
	return all
}

// A shifter is a source of taps on another, of the same length. Silence stands in beyond that one's ends.
type shifter struct {
	source        audio.Source
	taps          []tap
	behind, ahead int // The most frames by which a tap is late, and early.

	buffer, view audio.Block
	at, filled   int // The next frame of the output, and the end of what has been read, in buffer.
	ended        bool
}

func newShifter(source audio.Source, taps []tap) *shifter {
	s := &shifter{source: source, taps: taps}
	for _, t := range taps {
		s.behind, s.ahead = max(s.behind, -t.early), max(s.ahead, t.early)
	}
	s.buffer, s.at, s.filled = audio.NewBlock(source.Format().Channels, 2*(s.behind+s.ahead+blockFrames)), s.behind, s.behind
	return s
}

func (s *shifter) Format() audio.Format {
	format := s.source.Format()
	format.Channels = len(s.taps)
	return format
}

func (s *shifter) Read(dst audio.Block) (int, error) {
	for !s.ended && s.filled <= s.at+s.ahead {
		if err := s.readMore(); err != nil {
			return 0, err
		}
	}
	n := min(dst.Frames(), s.filled-s.at)
	if !s.ended {
		n = min(n, s.filled-s.at-s.ahead)
	} else if n == 0 {
		return 0, io.EOF
	}
	for i, t := range s.taps {
		copied := copy(dst[i][:n], s.buffer[t.channel][min(s.filled, s.at+t.early):s.filled])
		clear(dst[i][copied:n])
	}
	s.at += n
	return n, nil
}

func (s *shifter) readMore() error {
	if s.filled+blockFrames > s.buffer.Frames() {
		spent := s.at - s.behind
		for _, samples := range s.buffer {
			copy(samples, samples[spent:s.filled])
		}
		s.at, s.filled = s.at-spent, s.filled-spent
	}
	s.view = s.buffer.Slice(s.view, s.filled, s.filled+blockFrames)
	n, err := s.source.Read(s.view)
	s.filled, s.ended = s.filled+n, errors.Is(err, io.EOF)
	if s.ended {
		return nil
	}
	return err
}
