package report

import (
	"math"
	"math/bits"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// mostColumns bounds a Sketch. On reaching it, neighbours merge, which leaves half as many.
	mostColumns = 1600

	bands        = 56
	topFrequency = 8000 // Hz. Little of speech lies above it.
	mostSample   = 1000 // Anything larger is damage, and is drawn and played as silence.
)

// A Sketch is an audio.Sink that keeps enough to draw each channel's waveform and spectrogram.
// Its memory does not depend on the length of the audio.
type Sketch struct {
	rate   int
	frames int64

	window       *framer.Framer
	transform    *stft.Transform
	taper        []float32
	re, im       []float32
	edges        [bands + 1]int // Bins.
	span, filled int            // Windows in a full column, and in the last one.
	columns      [][]column     // [channel][time]
}

// A column sums up a stretch of one channel.
type column struct {
	peak  float32
	power [bands]float32 // The mean over its windows and each band's bins.
}

// NewSketch returns an empty Sketch.
func NewSketch(rate, channels int) *Sketch {
	size := 1 << bits.Len(uint(rate/50)) // 20 to 40 ms.
	s := &Sketch{
		rate: rate, window: framer.New(channels, size), transform: stft.New(size), span: 1, filled: 1,
		taper: stft.Hann(size, 2/float64(size)), re: make([]float32, size/2), im: make([]float32, size/2),
		columns: make([][]column, channels),
	}
	// The bands are even on the mel scale, and leave out DC.
	s.edges[0] = 1
	for b := 1; b <= bands; b++ {
		hertz := 700 * (math.Pow(1+float64(s.top())/700, float64(b)/bands) - 1)
		s.edges[b] = max(s.edges[b-1]+1, int(hertz*float64(size)/float64(rate)))
	}
	return s
}

// top returns the highest frequency that is drawn, in Hz.
func (s *Sketch) top() int { return min(topFrequency, s.rate/2) }

func (s *Sketch) seconds() float64 { return float64(s.frames) / float64(s.rate) }

// columnSeconds returns the time that a full column covers.
func (s *Sketch) columnSeconds() float64 { return float64(s.span*len(s.taper)) / float64(s.rate) }

// Write never fails.
func (s *Sketch) Write(src audio.Block) error {
	for done := 0; done < src.Frames(); {
		n := min(src.Frames()-done, s.window.Room())
		if s.window.Add(src, done, n) {
			s.addWindow()
		}
		done += n
	}
	s.frames += int64(src.Frames())
	return nil
}

func (s *Sketch) addWindow() {
	if s.filled == s.span {
		s.startColumn()
	}
	s.filled++
	for c, samples := range s.window.Block {
		last := &s.columns[c][len(s.columns[c])-1]
		last.peak = max(last.peak, mend(samples))
		if last.peak == 0 { // As on a track that is not in use.
			continue
		}
		s.transform.Power(s.re, s.im, samples, s.taper)
		for b := range last.power {
			var sum float32
			for k := s.edges[b]; k < s.edges[b+1]; k++ {
				sum += s.re[k]
			}
			last.power[b] += (sum/float32(s.edges[b+1]-s.edges[b]) - last.power[b]) / float32(s.filled)
		}
	}
}

func (s *Sketch) startColumn() {
	full := len(s.columns[0]) == mostColumns
	for c, columns := range s.columns {
		if full {
			columns = halve(columns)
		}
		s.columns[c] = append(columns, column{})
	}
	s.filled = 0
	if full {
		s.span *= 2
	}
}

func halve(columns []column) []column {
	merged := columns[:0]
	for pair := range slices.Chunk(columns, 2) {
		both := column{peak: max(pair[0].peak, pair[1].peak)}
		for b := range both.power {
			both.power[b] = (pair[0].power[b] + pair[1].power[b]) / 2
		}
		merged = append(merged, both)
	}
	return merged
}

// mend silences damaged samples, and returns the peak of the rest.
func mend(samples []float32) float32 {
	if peak := vec.Peak(samples); peak <= mostSample {
		return peak
	}
	for i, v := range samples {
		if sound := max(v, -v) <= mostSample; !sound { // NaN is not sound.
			samples[i] = 0
		}
	}
	return vec.Peak(samples)
}
