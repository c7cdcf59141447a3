package stft

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A History holds the latest frames of a stream, in one piece for each channel. It starts as silence.
type History struct {
	buffer    audio.Block
	span, end int
	quiet     []int // [channel]: frames of silence at the end, up to the span. Then all of its buffer is. Nil unless it is sparse.
}

// NewHistory returns a History that reaches back by span frames.
func NewHistory(channels, span int) *History {
	const ample = 1 << 16 // Past this much room to grow, memory matters more than copying.
	return &History{buffer: audio.NewBlock(channels, span+max(min(span, ample), span/8)), span: span, end: span}
}

// NewSparseHistory is like NewHistory, for channels that are often digital silence. Those then cost next to nothing.
func NewSparseHistory(channels, span int) *History {
	h := NewHistory(channels, span)
	h.quiet = slices.Repeat([]int{span}, channels)
	return h
}

// Silent reports whether the history is sparse, and all that it has of a channel is digital silence.
func (h *History) Silent(channel int) bool { return h.quiet != nil && h.quiet[channel] == h.span }

// Grow makes n more frames, at most the span, the latest. The caller then fills Last(channel, n), or if the
// history is sparse, calls Put.
func (h *History) Grow(n int) {
	if h.end+n > h.buffer.Frames() {
		for c, samples := range h.buffer {
			if !h.Silent(c) {
				copy(samples, samples[h.end-h.span+n:h.end])
			}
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
		if samples := src[c][from+skip : from+n]; h.quiet == nil {
			copy(h.Last(c, len(samples)), samples)
		} else {
			h.Put(c, samples, vec.Peak(samples) == 0)
		}
	}
}

// Put sets the latest frames of a channel in a sparse history. silent says whether they are all zero.
func (h *History) Put(channel int, samples []float32, silent bool) {
	quiet := &h.quiet[channel]
	switch {
	case !silent:
		*quiet = 0
	case *quiet == h.span:
		return
	case *quiet+len(samples) >= h.span:
		*quiet = h.span
		clear(h.buffer[channel])
	default:
		*quiet += len(samples)
	}
	copy(h.Last(channel, len(samples)), samples)
}

// Last returns the latest n frames of a channel, until more are added.
func (h *History) Last(channel, n int) []float32 { return h.buffer[channel][h.end-n : h.end] }

// Clear makes all of the past silence.
func (h *History) Clear() {
	for _, samples := range h.buffer {
		clear(samples)
	}
}
