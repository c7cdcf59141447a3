package iva

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A page is a stretch of remembered audio. Positions count samples from the start of the stream.
type page struct {
	// audio starts with the longest frame's worth of earlier samples, so that every frame which ends
	// in this page lies within it.
	audio      audio.Block
	start, end int64 // What the page holds besides that context.
	validFrom  int64 // Earlier audio is out of date. Zero if none is.
	doubted    bool  // The page is set aside until it is known whether it is out of date.
	faulty     set   // Microphones.
	talkers    set   // The rows that are heard in it,
	marked     bool  // once an update has looked.
}

// memory keeps the audio that the engine learns from. It favours recent pages, but each talker keeps
// a share however long they are silent.
type memory struct {
	pages           []*page // Oldest first. The last is being filled.
	capacity        int     // Pages.
	mics            int
	context, length int   // Samples in a page before and from its start.
	faultEnd        int64 // Where a microphone was last faulty.
}

func newMemory(mics, longestFrame, window int) *memory {
	length := 2 * longestFrame
	m := &memory{capacity: max(2, (window+length-1)/length), mics: mics, context: longestFrame, length: length}
	m.pages = []*page{{audio: audio.NewBlock(mics, m.context+length)}}
	return m
}

func (m *memory) newest() *page { return m.pages[len(m.pages)-1] }

// now returns the position of the next sample.
func (m *memory) now() int64 { return m.newest().end }

func (m *memory) full() bool { return m.now()-m.newest().start == int64(m.length) }

// record adds as many samples, from the given one on, as fit in the newest page. It returns that number.
func (m *memory) record(mics audio.Block, from int, faulty set) (n int) {
	p := m.newest()
	for c, samples := range mics {
		n = copy(p.audio[c][m.context+int(p.end-p.start):], samples[from:])
	}
	p.end += int64(n)
	p.faulty |= faulty
	if faulty != 0 {
		m.faultEnd = p.end
	}
	return n
}

// turn starts a new page. If it has to reuse an old one, it passes that to release first.
func (m *memory) turn(release func(*page)) {
	last := m.newest()
	var storage audio.Block
	switch {
	case !slices.ContainsFunc(last.audio, func(x []float32) bool { return vec.Peak(x) > 0 }):
		storage, m.pages = last.audio, m.pages[:len(m.pages)-1] // Digital silence has no frames, and needs no room.
	case len(m.pages) < m.capacity:
		storage = audio.NewBlock(m.mics, m.context+m.length)
	default:
		i := m.leastNeeded()
		storage = m.pages[i].audio
		release(m.pages[i])
		m.pages = slices.Delete(m.pages, i, i+1)
	}
	for c, samples := range last.audio {
		copy(storage[c], samples[m.length:])
	}
	next := &page{audio: storage, start: last.end, end: last.end, validFrom: last.validFrom}
	if m.faultEnd > next.start-int64(m.context) {
		next.faulty = last.faulty
	}
	m.pages = append(m.pages, next)
}

// leastNeeded picks the page to give up: first an outdated one, then one without speech, then one
// beyond every talker's share, and among equals the oldest.
func (m *memory) leastNeeded() int {
	const outdated, quiet, surplus, claimed = 0, 1, 2, 3
	share := max(1, m.capacity/(m.talkersSince(0).len()+1))
	var claims [maxRows]int
	best, least := 0, claimed
	for i, p := range slices.Backward(m.pages) {
		need := quiet
		if p.talkers != 0 || !p.marked {
			need = surplus
		}
		for k := range p.talkers.all() {
			claims[k]++
			if claims[k] <= share {
				need = claimed
			}
		}
		if p.validFrom >= p.end || p.doubted {
			need = outdated
		}
		if i < len(m.pages)-1 && need <= least {
			best, least = i, need
		}
	}
	return best
}

// talkersSince returns the rows heard in the pages that end after a position.
func (m *memory) talkersSince(position int64) (rows set) {
	for _, p := range m.pages {
		if p.end > position {
			rows |= p.talkers
		}
	}
	return rows
}

// doubt sets aside the audio before a position, except for pages in which only other rows talk.
func (m *memory) doubt(before int64, rows set) {
	for _, p := range m.pages {
		if p.end > before || p == m.newest() {
			p.validFrom = before
		} else if p.validFrom < p.end && (p.talkers&rows != 0 || p.talkers == 0) {
			p.doubted, p.talkers = true, 0
		}
	}
}

func (m *memory) doubts() bool {
	return slices.ContainsFunc(m.pages, func(p *page) bool { return p.doubted })
}

// samplesWith returns how much of the memory has all of some microphones.
func (m *memory) samplesWith(mics set) (n int64) {
	for _, p := range m.pages {
		if p.faulty&mics == 0 && !p.doubted {
			n += max(0, p.end-max(p.start, p.validFrom))
		}
	}
	return n
}
