package iva

import (
	"math"
	"slices"
)

// unfinished is the end of the present era.
const unfinished = math.MaxInt64

// An era is a stretch of the stream in which nobody arrives or moves.
type era struct {
	end    int64
	filter *design // The last that was learned in it, or nil once that has been handed out.
}

// hindsight serves finished recordings, where the learner runs far ahead of the filtered audio. Each
// stretch gets the latest filter from before the next change.
type hindsight struct {
	eras  []era
	spare *design // The last that was handed out, which is valid only until the next call.
}

// cut ends the present era at a position.
func (h *hindsight) cut(at int64) {
	if last := len(h.eras) - 1; last >= 0 && h.eras[last].end == unfinished {
		h.eras[last].end = at
	}
}

// next takes the learner's new filter, if any. It returns the filter for the step that starts at a
// position, or nil to keep the last.
func (h *hindsight) next(learned *design, position int64, step int) *design {
	if learned != nil {
		if len(h.eras) == 0 || h.eras[len(h.eras)-1].end != unfinished {
			h.eras = append(h.eras, era{end: unfinished})
		}
		last := &h.eras[len(h.eras)-1]
		if last.filter == nil {
			last.filter, h.spare = h.spare, nil
		}
		last.filter = copyOf(learned, last.filter)
	}
	for len(h.eras) > 1 && h.eras[0].end <= position+int64(step/2) {
		h.eras = slices.Delete(h.eras, 0, 1)
	}
	if len(h.eras) == 0 || position < -int64(step) {
		return nil
	}
	due := h.eras[0].filter
	if due != nil {
		h.eras[0].filter, h.spare = nil, due
	}
	return due
}

// copyOf returns a copy of f in the storage of c, which may be nil.
func copyOf(f, c *design) *design {
	if c == nil {
		c = &design{}
		for _, track := range f.Taps {
			c.Taps = append(c.Taps, make([][]float32, len(track)))
		}
	}
	c.Fit, c.Settled = Fit{append(c.Mics[:0], f.Mics...), f.Misfit, f.Hindsight}, f.Settled
	for k, track := range f.Taps {
		for mic, taps := range track {
			c.Taps[k][mic] = append(slices.Grow(c.Taps[k][mic][:0], cap(taps)), taps...)
		}
	}
	return c
}
