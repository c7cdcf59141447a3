package convolve

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A stage applies one cut of each response. A spectrum is 2*block floats: all the real parts, then
// all the imaginary ones.
type stage struct {
	cut
	fft       *fft.Real
	heard     audio.Block // [input][partitions spectra]: a ring that runs from new to old.
	newest    int         // Where the ring starts, in floats.
	sum, wave []float32
}

func newStage(c cut, inputs int) *stage {
	size := 2 * c.block
	return &stage{
		cut:   c,
		fft:   fft.New(size),
		heard: audio.NewBlock(inputs, c.partitions*size),
		sum:   make([]float32, size),
		wave:  make([]float32, size),
	}
}

// hear transforms the two blocks of history before end. All outputs and filters share the result.
func (s *stage) hear(history audio.Block, end int) {
	size := 2 * s.block
	if s.newest == 0 {
		s.newest = s.heard.Frames()
	}
	s.newest -= size
	for m, ring := range s.heard {
		spectrum := ring[s.newest:][:size]
		s.fft.Forward(spectrum[:s.block], spectrum[s.block:], history[m][end-size:end])
	}
}

// render works out the stage's share of v's next block. The first stage overwrites; the rest add.
func (s *stage) render(v voice, index, at int) {
	for k, responses := range v.filter.responses {
		dst := v.ahead[k][at : at+s.block]
		if index == 0 {
			clear(dst)
		}
		if s.multiply(responses, index) {
			s.fft.Inverse(s.wave, s.sum[:s.block], s.sum[s.block:])
			vec.MulAdd(dst, s.wave[s.block:], 1)
		}
	}
}

// multiply leaves one output's spectrum in s.sum, and reports whether any response reached it.
func (s *stage) multiply(responses []response, index int) (reached bool) {
	clear(s.sum)
	for m, ring := range s.heard {
		spectra := responses[m].spectra[index]
		beforeWrap := min(len(spectra), len(ring)-s.newest)
		addProducts(s.sum, spectra[:beforeWrap], ring[s.newest:])
		addProducts(s.sum, spectra[beforeWrap:], ring)
		reached = reached || len(spectra) > 0
	}
	return reached
}
