package iva

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/binwise"
	"github.com/demix-audio/demix/internal/fft"
	"github.com/demix-audio/demix/internal/vec"
)

// overlap is the number of frames that cover each sample.
var overlap = int(tune("OVERLAP", 3))

// highestHz is the top of the band that is separated. Tracks hold nothing above it.
const highestHz = 24000

// A frame says where the spectrum in one slot came from. A free slot has no page.
type frame struct {
	page *page
	end  int64 // Position in the stream.
}

// spectra holds the short-time transform of the memory, in slots of no particular order.
type spectra struct {
	rate, size int // Samples per second, and per frame.
	mics       set // The others are zeros here.

	x      binwise.Stack // [tile][slot][mic]
	frames []frame       // A multiple of binwise.FrameGroup of them.
	valid  []float32     // 1 for each slot in use, 0 for the rest.
	count  int           // Slots in use.
	done   int64         // The end of the newest frame that has been looked at.

	memory         *memory
	fft            *fft.Real
	window         []float32
	buffer, re, im []float32
}

// analyse starts afresh with another frame size or set of microphones.
func (s *spectra) analyse(size int, mics set) {
	if size != s.size {
		s.size, s.fft = size, fft.New(size)
		s.window = sineWindow(size)
		s.buffer, s.re, s.im = make([]float32, size), make([]float32, size/2), make([]float32, size/2)
	}
	s.mics = mics
	tiles := size / 2 / binwise.Bins
	if s.rate > 2*highestHz {
		tiles = s.tileAt(highestHz)
	}
	// A page has an even number of frames, so one spare group is enough for the rounding.
	if s.x.Data == nil {
		longest := s.memory.context
		s.x.Resize(tiles*longest/size+longest/size, s.memory.capacity*overlap*2+binwise.FrameGroup, s.memory.mics)
	}
	s.x.Resize(tiles, s.memory.capacity*s.framesPerPage()+binwise.FrameGroup, s.memory.mics)
	s.frames, s.valid, s.count = s.frames[:0], s.valid[:0], 0
	for _, p := range s.memory.pages {
		s.done = p.start
		s.catchUp(p, func(int) {})
	}
}

// sineWindow has a flatter autocorrelation than Hann's, so a frame holds more of a room's echoes.
// It is scaled so that a bin's power does not depend on the size.
func sineWindow(size int) []float32 {
	window := make([]float32, size)
	sin, cos := math.Sincos(math.Pi / float64(2*size))
	phase := complex(cos, sin)
	turn, gain := phase*phase, math.Sqrt(2/float64(size))
	for i := range window {
		window[i] = float32(gain * imag(phase))
		phase *= turn
	}
	return window
}

func (s *spectra) framesPerPage() int { return overlap * s.memory.length / s.size }

// hopSeconds is the time from one frame to the next.
func (s *spectra) hopSeconds() float64 { return float64(s.size) / float64(overlap*s.rate) }

// seconds is how much audio the frames cover.
func (s *spectra) seconds() float64 { return float64(s.count) * s.hopSeconds() }

// tileAt returns the tile that holds a frequency, or the number of tiles below Nyquist if that is less.
func (s *spectra) tileAt(hz float64) int {
	return int(min(hz/float64(s.rate), 0.5) * float64(s.size) / binwise.Bins)
}

// tile returns [slot][mic] for one tile.
func (s *spectra) tile(i int) binwise.Matrix { return s.x.Tile(i).Slice(0, len(s.frames)) }

// catchUp transforms the frames that have ended in p since the last call, and announces each one's slot.
func (s *spectra) catchUp(p *page, added func(slot int)) {
	for i := range s.framesPerPage() {
		end := p.start + int64((i+1)*s.size/overlap)
		if end <= s.done || end > p.end {
			continue
		}
		s.done = end
		current := p.validFrom == 0 || end-int64(s.size) >= p.validFrom
		if current && p.faulty&s.mics == 0 && s.sounds(p, end) {
			added(s.add(p, end))
		}
	}
}

func (s *spectra) samples(p *page, mic int, end int64) []float32 {
	stop := s.memory.context + int(end-p.start)
	return p.audio[mic][stop-s.size : stop]
}

// sounds reports whether a frame is more than digital silence, where its window is widest open.
func (s *spectra) sounds(p *page, end int64) bool {
	for mic := range p.audio {
		if s.mics.has(mic) && vec.Peak(s.samples(p, mic, end)[s.size/4:s.size/2]) > 0 {
			return true
		}
	}
	return false
}

func (s *spectra) add(p *page, end int64) (slot int) {
	// Slots mostly fill in order, so the search starts where a free one is likeliest.
	slot = s.count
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
			vec.Mul(s.buffer, s.samples(p, mic, end), s.window)
			s.fft.Forward(s.re, s.im, s.buffer)
			s.im[0] = 0 // Nyquist.
		} else {
			clear(s.re)
			clear(s.im)
		}
		s.x.Scatter(slot, mic, s.re, s.im)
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

// speechTiles returns up to the given number of tiles, spread over the band where speech is strong.
func (s *spectra) speechTiles(dst []int, most int) []int {
	const lowHz, highHz = 130, 4000
	low, high := s.tileAt(lowHz), s.tileAt(highHz)
	n := min(most, high-low)
	dst = dst[:0]
	for i := range n {
		dst = append(dst, low+i*(high-low)/n)
	}
	return dst
}
