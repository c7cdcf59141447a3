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
	eras []era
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
		h.eras[len(h.eras)-1].filter = clone(learned)
	}
	for len(h.eras) > 1 && h.eras[0].end <= position+int64(step/2) {
		h.eras = slices.Delete(h.eras, 0, 1)
	}
	if len(h.eras) == 0 || position < -int64(step) {
		return nil
	}
	due := h.eras[0].filter
	h.eras[0].filter = nil
	return due
}

func clone(f *design) *design {
	c := &design{Fit: Fit{slices.Clone(f.Mics), f.Misfit}}
	c.Settled = f.Settled
	for _, track := range f.Taps {
		track = slices.Clone(track)
		for mic := range track {
			track[mic] = slices.Clone(track[mic])
		}
		c.Taps = append(c.Taps, track)
	}
	return c
}
