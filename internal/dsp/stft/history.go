package stft

import "github.com/demix-audio/demix/audio"

// A History holds the latest frames of a stream, in one piece for each channel. It starts as silence.
type History struct {
	buffer    audio.Block
	span, end int
}

// NewHistory returns a History that reaches back by span frames.
func NewHistory(channels, span int) *History {
	const ample = 1 << 16 // Past this much room to grow, memory matters more than copying.
	return &History{buffer: audio.NewBlock(channels, span+max(min(span, ample), span/8)), span: span, end: span}
}

// Grow makes n more frames, at most the span, the latest. The caller then fills Last(channel, n).
func (h *History) Grow(n int) {
	if h.end+n > h.buffer.Frames() {
		for _, samples := range h.buffer {
			copy(samples, samples[h.end-h.span+n:h.end])
		}
		h.end = h.span - n
	}
	h.end += n
}

// Add appends n frames of src, starting at from.
func (h *History) Add(src audio.Block, from, n int) {
	skip := max(0, n-h.span)
	h.Grow(n - skip)
	for c := range h.buffer {
		copy(h.Last(c, n-skip), src[c][from+skip:])
	}
}

// Last returns the latest n frames of a channel, until more are added.
func (h *History) Last(channel, n int) []float32 { return h.buffer[channel][h.end-n : h.end] }

// Clear makes all of the past silence.
func (h *History) Clear() {
	for _, samples := range h.buffer {
		clear(samples)
	}
}
