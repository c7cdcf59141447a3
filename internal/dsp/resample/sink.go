package resample

import "github.com/demix-audio/demix/audio"

// A Sink passes audio on at another rate. Once flushed, it has passed on just what Block returns.
type Sink struct {
	sink             audio.Sink
	resampler        *Resampler
	fromRate, toRate int64
	taken, given     int64 // Frames.
	out, view, rest  audio.Block
}

// NewSink returns a Sink that writes to another.
func NewSink(sink audio.Sink, channels, fromRate, toRate int) *Sink {
	return &Sink{
		sink: sink, resampler: New(channels, float64(fromRate)/float64(toRate)), fromRate: int64(fromRate), toRate: int64(toRate),
		out: audio.NewBlock(channels, 8*chunkFrames), view: make(audio.Block, channels), rest: make(audio.Block, channels),
	}
}

// Into returns a Sink and its Flush or, if the rates are the same, the given sink with nothing to flush.
func Into(sink audio.Sink, channels, fromRate, toRate int) (_ audio.Sink, flush func() error) {
	if fromRate == toRate {
		return sink, func() error { return nil }
	}
	converter := NewSink(sink, channels, fromRate, toRate)
	return converter, converter.Flush
}

// Write holds back only the resampler's look-ahead, and does not allocate.
func (s *Sink) Write(src audio.Block) error {
	s.taken += int64(src.Frames())
	return s.convert(src)
}

// Flush passes on what was held back. No Write may follow.
func (s *Sink) Flush() error { return s.convert(audio.NewBlock(len(s.out), s.resampler.LookAhead()+1)) }

func (s *Sink) convert(src audio.Block) error {
	for at := 0; ; {
		due := (s.taken*s.toRate+s.fromRate-1)/s.fromRate - s.given
		out := s.out.Slice(s.view, 0, int(min(due, int64(s.out.Frames()))))
		written, consumed := s.resampler.Process(out, src.Slice(s.rest, at, src.Frames()))
		at, s.given = at+consumed, s.given+int64(written)
		if written == 0 {
			return nil
		}
		if err := s.sink.Write(s.out.Slice(s.view, 0, written)); err != nil {
			return err
		}
	}
}
