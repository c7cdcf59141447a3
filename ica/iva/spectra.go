package iva

import (
	"cmp"
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// trebleSamples is about how much of the memory, over all microphones, has its treble transformed. A larger
// one leaves frames out, from 30 s of 10 microphones at 48 kHz on.
const trebleSamples = 7 << 20

// A frame says where the spectrum in one slot came from. A free slot has no page.
type frame struct {
	page *page
	end  int64 // Position in the stream.
}

// spectra holds the short-time transform of the memory, in slots of no particular order.
type spectra struct {
	*transform
	rate  int
	tiles int // That are modelled.
	core  int // The tiles that every sweep learns. The rest are the treble.
	mics  set // The others are zeros here.

	x      binwise.Stack // [tile][slot][mic], for the core.
	high   binwise.Stack // The same for the treble, with only the first of every stride slots.
	stride int
	frames []frame   // A multiple of binwise.FrameGroup of them.
	valid  []float32 // 1 for each slot in use, 0 for the rest.
	count  int       // Slots in use.
	done   int64     // Frames that end here or before have been dealt with.

	memory   *memory
	analyser *stft.Transform
	window   []float32
}

func (s *spectra) start(m *memory, rate, size int) {
	s.memory, s.rate, s.transform = m, rate, &transform{size: m.context}
	s.stride = max(1, m.mics*m.capacity*m.length/trebleSamples)
	s.resize(m.capacity * shortOverlap * m.length / m.context) // Room for every size at once, so that growing leaves no garbage.
	s.analyse(size, firstOf(m.mics))
}

// analyse starts afresh with another frame size or set of microphones.
func (s *spectra) analyse(size int, mics set) {
	if size != len(s.window) {
		s.transform, s.analyser = newTransform(size), stft.New(size)
		s.window = stft.Sine(size, math.Sqrt(2/float64(size))) // A bin's power then does not depend on the size.
	}
	s.resize(s.memory.capacity * s.framesPerPage())
	s.mics, s.frames, s.valid, s.count, s.done = mics, s.frames[:0], s.valid[:0], 0, s.memory.now()
	for _, p := range s.memory.pages {
		s.addPage(p, func(int) {})
	}
}

func (s *spectra) resize(slots int) {
	s.tiles, s.core = s.tileAt(highestHz), s.size/2/binwise.Bins
	for float64(s.core)*s.tileHz() > coreHz {
		s.core /= 2
	}
	slots += binwise.FrameGroup
	s.x.Resize(s.core, slots, s.memory.mics)
	s.high.Resize(s.tiles-s.core, slots/s.stride+1, s.memory.mics)
}

func (s *spectra) overlap() int {
	if float64(s.size) < shortSeconds*float64(s.rate) {
		return shortOverlap
	}
	return longOverlap
}

func (s *spectra) framesPerPage() int { return s.overlap() * s.memory.length / s.size }

// hopSeconds is the time from one frame to the next.
func (s *spectra) hopSeconds() float64 { return float64(s.size) / float64(s.overlap()*s.rate) }

// seconds is how much audio the frames cover.
func (s *spectra) seconds() float64 { return float64(s.count) * s.hopSeconds() }

// tileHz is the width of a tile.
func (s *spectra) tileHz() float64 { return binwise.Bins * float64(s.rate) / float64(s.size) }

// tileAt returns the tile that holds a frequency, or the number of tiles below Nyquist if that is less.
func (s *spectra) tileAt(hz float64) int { return min(int(hz/s.tileHz()), s.size/2/binwise.Bins) }

// atLongest returns at least as many tiles as some become with the longest frames.
func (s *spectra) atLongest(tiles int) int { return (tiles + 1) * (s.memory.context / s.size) }

// speechTiles returns up to the given number of tiles, spread over the band where speech is strong.
func (s *spectra) speechTiles(dst []int, most int) []int {
	low, high := s.tileAt(130), s.tileAt(4000)
	n := min(most, high-low)
	dst = dst[:0]
	for i := range n {
		dst = append(dst, low+i*(high-low)/n)
	}
	return dst
}

// tile returns [slot][mic] for one tile.
func (s *spectra) tile(i int) binwise.Matrix { return s.x.Tile(i).Slice(0, len(s.frames)) }

// inOrder returns the slots in use, oldest first.
func (s *spectra) inOrder() []int {
	order := make([]int, 0, s.count)
	for slot, f := range s.frames {
		if f.page != nil {
			order = append(order, slot)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(s.frames[a].end, s.frames[b].end) })
	return order
}

// catchUp transforms the frames that have ended in the newest page, and announces each one's slot.
func (s *spectra) catchUp(added func(slot int)) {
	p := s.memory.newest()
	s.addFrames(p, s.done, added)
	s.done = p.end
}

// addPage does that for all frames of a page.
func (s *spectra) addPage(p *page, added func(slot int)) { s.addFrames(p, p.start, added) }

func (s *spectra) addFrames(p *page, after int64, added func(slot int)) {
	if p.doubted || p.faulty&s.mics != 0 {
		return
	}
	for i := range s.framesPerPage() {
		end := p.start + int64((i+1)*s.size/s.overlap())
		current := p.validFrom == 0 || end-int64(s.size) >= p.validFrom
		if after < end && end <= p.end && current && s.sounds(p, end) {
			added(s.add(p, end))
		}
	}
}

func (s *spectra) samples(p *page, mic int, end int64) []float32 {
	stop := s.memory.context + int(end-p.start)
	return p.audio[mic][stop-s.size : stop]
}

// sounds reports whether a frame is more than digital silence on both sides of its middle.
func (s *spectra) sounds(p *page, end int64) bool {
	for mic := range s.mics.all() {
		x := s.samples(p, mic, end)
		if vec.Peak(x[s.size/4:s.size/3]) > 0 && vec.Peak(x[2*s.size/3:3*s.size/4]) > 0 {
			return true
		}
	}
	return false
}

func (s *spectra) add(p *page, end int64) (slot int) {
	slot = s.count // Right unless a page has been released.
	if slot == len(s.frames) {
		s.frames = append(s.frames, make([]frame, binwise.FrameGroup)...)
		s.valid = append(s.valid, make([]float32, binwise.FrameGroup)...)
	} else if s.valid[slot] != 0 {
		slot = slices.Index(s.valid, 0)
	}
	s.frames[slot], s.valid[slot] = frame{p, end}, 1
	s.count++
	for mic := range p.audio {
		if s.mics.has(mic) {
			s.analyser.Analyse(s.re, s.im, s.samples(p, mic, end), s.window)
			s.im[0] = 0 // Nyquist.
		} else {
			clear(s.re)
			clear(s.im)
		}
		s.x.Scatter(slot, mic, s.re, s.im)
		if s.high.Tiles > 0 && slot%s.stride == 0 {
			s.high.Scatter(slot/s.stride, mic, s.re[s.core*binwise.Bins:], s.im[s.core*binwise.Bins:])
		}
	}
	return slot
}

// release frees the slots of a page's frames.
func (s *spectra) release(p *page) {
	for slot, f := range s.frames {
		if f.page == p {
			s.frames[slot], s.valid[slot] = frame{}, 0
			s.count--
		}
	}
}

// pageMeans averages a power, given for each slot, over each page. It also returns the mean of those,
// weighted by themselves: the level of a typical page that has any.
func (s *spectra) pageMeans(power []float32) (means map[*page]float32, typical float32) {
	means, counts := map[*page]float32{}, map[*page]float32{}
	for slot, f := range s.frames {
		means[f.page] += power[slot]
		counts[f.page]++
	}
	sum, squares := silence, silence*silence
	for _, p := range s.memory.pages {
		total := float64(means[p])
		means[p] /= max(1, counts[p])
		sum, squares = sum+total, squares+total*float64(means[p])
	}
	return means, float32(squares / sum)
}
