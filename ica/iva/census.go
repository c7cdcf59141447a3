package iva

import (
	"cmp"
	"slices"
)

var (
	burstLevel  = tune32("BURST", 1.5)
	burstMargin = tune32("MARGIN", 4)
	echoMargin  = tune32("ECHO", 2)
	ownTiles    = tune32("OWN", 0.12)
)

// A census finds when each row holds a talker of its own. Echoes and leaks only rise when another
// row does, and steady noise never rises, so a talker shows as bursts that no other row shares.
type census struct {
	seconds [maxRows]float64 // For each row, how long it was heard.
	heard   []set            // For each slot, the rows heard in it.

	tiles, order, before []int
	bursts               []uint8 // [row][slot]: in how many of the tiles.
}

func (c *census) take(e *envelopes) {
	s := e.spectra
	c.linkFrames(s)
	c.tiles = s.speechTiles(c.tiles, 48)
	c.bursts = resized(c.bursts, e.rows*e.frames)
	clear(c.bursts)
	for _, tile := range c.tiles {
		c.countBursts(e, tile)
	}
	c.seconds, c.heard = [maxRows]float64{}, resized(c.heard, e.frames)
	clear(c.heard)
	for _, slot := range c.order {
		s.frames[slot].page.talkers = 0
	}
	for _, slot := range c.order {
		for k := range e.rows {
			if float32(c.bursts[k*e.frames+slot]) >= ownTiles*float32(len(c.tiles)) {
				c.seconds[k] += s.hopSeconds()
				c.heard[slot] |= 1 << k
			}
		}
		s.frames[slot].page.talkers |= c.heard[slot]
	}
}

// linkFrames lists the slots in order of time, and finds for each the one a frame's length earlier.
func (c *census) linkFrames(s *spectra) {
	c.order, c.before = c.order[:0], resized(c.before, len(s.frames))
	for slot, f := range s.frames {
		if f.page != nil {
			c.order = append(c.order, slot)
		}
	}
	slices.SortFunc(c.order, func(a, b int) int { return cmp.Compare(s.frames[a].end, s.frames[b].end) })
	for i, slot := range c.order {
		c.before[slot] = c.order[max(0, i-overlap+1)]
	}
}

func (c *census) countBursts(e *envelopes, tile int) {
	mean := e.mean[tile*e.rows:][:e.rows]
	faint := 3e-3 * slices.Max(mean)
	for k := range e.rows {
		least := max(burstLevel*mean[k], faint)
	frames:
		for slot, power := range e.at(tile, k) {
			if power < least {
				continue
			}
			for j := range e.rows {
				other := e.at(tile, j)
				if j != k && power/mean[k]*mean[j] < max(burstMargin*other[slot], echoMargin*other[c.before[slot]]) {
					continue frames
				}
			}
			c.bursts[k*e.frames+slot]++
		}
	}
}
