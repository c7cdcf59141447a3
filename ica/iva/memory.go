package iva

import (
	"cmp"
	"slices"

	"github.com/demix-audio/demix/audio"
)

// A page is a stretch of remembered audio. Positions count samples from the start of the stream.
type page struct {
	// audio starts with the longest frame's worth of earlier samples, so that every frame which ends
	// in this page lies within it.
	audio      audio.Block
	start, end int64 // What the page holds besides that context.
	validFrom  int64 // Earlier audio is out of date.
	power, frames float32
	doubted bool
	trustedFrom int64
	faulty     set   // Microphones.
	talkers    set   // Rows that are heard in the page.
}

// memory keeps the audio that the engine learns from. It favours recent pages, but each talker keeps
// a share however long they are silent.
type memory struct {
	pages            []*page // Oldest first. The last is being filled.
	capacity         int     // Pages.
	context, length  int     // Samples in a page before and after its start.
	mics             int
	lastFault, heard int64
}

func newMemory(mics, longestFrame, window int) *memory {
	length := 2 * longestFrame
	m := &memory{capacity: max(2, (window+length-1)/length), context: longestFrame, length: length, mics: mics}
	m.pages = []*page{{audio: audio.NewBlock(mics, m.context+length)}}
	return m
}

func (m *memory) newest() *page { return m.pages[len(m.pages)-1] }

// now returns the position of the next sample.
func (m *memory) now() int64 { return m.newest().end }

func (m *memory) full() bool { return m.newest().end-m.newest().start == int64(m.length) }

// record adds as many samples from the given one on as fit in the newest page, and returns that number.
func (m *memory) record(mics audio.Block, from int, faulty set) (n int) {
	p := m.newest()
	for c, samples := range mics {
		n = copy(p.audio[c][m.context+int(p.end-p.start):], samples[from:])
	}
	p.end += int64(n)
	p.faulty |= faulty
	if faulty != 0 {
		m.lastFault = p.end
	}
	return n
}

// turn starts a new page. If it had to reuse an old one, it passes that to release first.
func (m *memory) turn(release func(*page)) {
	last := m.newest()
	var next *page
	if len(m.pages) < m.capacity {
		next = &page{audio: audio.NewBlock(m.mics, m.context+m.length)}
	} else {
		i := m.leastNeeded()
		next = m.pages[i]
		release(next)
		m.pages = slices.Delete(m.pages, i, i+1)
	}
	for c, samples := range last.audio {
		copy(next.audio[c], samples[m.length:])
	}
	*next = page{audio: next.audio, start: last.end, end: last.end, validFrom: last.validFrom}
	if m.lastFault > next.start-int64(m.context) {
		next.faulty = last.faulty
	}
	m.pages = append(m.pages, next)
}

// leastNeeded picks the page to give up: first an outdated one, then one without speech, then one
// beyond every talker's share, and among equals the oldest.
func (m *memory) leastNeeded() int {
	const outdated, quiet, surplus, claimed = 0, 1, 2, 3
	var everyone set
	for _, p := range m.pages {
		everyone |= p.talkers
	}
	share := max(1, m.capacity/(everyone.len()+1))
	var claims [maxRows]int
	best, least := 0, claimed
	for i, p := range slices.Backward(m.pages) {
		need := quiet
		if p.talkers != 0 || i >= len(m.pages)-recentPages {
			need = surplus
		}
		for k := range claims {
			if p.talkers.has(k) && claims[k] < share {
				claims[k]++
				need = claimed
			}
		}
		if p.validFrom >= p.end {
			need = outdated
		}
		if i < len(m.pages)-1 && cmp.Less(need, least+1) {
			best, least = i, need
		}
	}
	return best
}

// recentPages is how many of the newest pages may not have been searched for talkers yet.
const recentPages = 4

// outdate drops the audio before a position, except for pages in which others talk and the given rows
// do not.
func (m *memory) outdate(before int64, rows set) {
	for _, p := range m.pages {
		if p.talkers&rows != 0 || p.talkers == 0 || p.end >= before {
			if p.end <= before && p.validFrom < p.end {
				p.talkers, p.doubted, p.trustedFrom = 0, true, p.validFrom
			}
			p.validFrom = max(p.validFrom, before)
		}
	}
}
