package recording

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// analysisRate is the rate at which files are compared. At 8 kHz, talkers near
// a small array sound so much alike that a change of talker passes for drift.
const analysisRate = 16000

// A scan slides a window along a file, from its start, without disturbing the file's own decoder.
type scan struct {
	track  *track
	window []float32 // Mono, at analysisRate.
	end    int64     // The window's end, in frames since the file's start.
	peak   float32   // Of all that the window has held.
}

func newScan(f *file, windowFrames int) (*scan, error) {
	f, err := f.reopen()
	if err != nil {
		return nil, err
	}
	format := f.Format()
	source := &monitor{source: f, block: audio.NewBlock(format.Channels, blockFrames)}
	return &scan{
		track:  newTrack(source, 0, float64(format.Rate)/analysisRate, resample.New),
		window: make([]float32, windowFrames),
	}, nil
}

// advance moves the window forward, so that it ends at the given frame.
func (s *scan) advance(end int64) error {
	fresh := int(min(end-s.end, int64(len(s.window))))
	s.track.skip(int(end-s.end) - fresh)
	s.end = end
	kept := copy(s.window, s.window[fresh:])
	err := s.track.fill(audio.Block{s.window[kept:]})
	s.peak = max(s.peak, vec.Peak(s.window[kept:]))
	return err
}

// exhausted reports whether the window has left the file behind.
func (s *scan) exhausted() bool {
	return s.track.ended && float64(s.end-int64(len(s.window)))*s.track.step >= float64(s.track.frames)
}

// finish reads on to the end and returns the file's true length, in its own frames.
func (s *scan) finish() (int64, error) {
	err := s.track.drain()
	return s.track.frames, err
}

// A monitor sums a source's channels, and differentiates the sum to remove DC and flatten speech.
// It mutes samples that are not finite, or so large that a transform of them would overflow.
type monitor struct {
	source      audio.Source
	block, view audio.Block
	previous    float32
}

func (m *monitor) Format() audio.Format {
	return audio.Format{Rate: m.source.Format().Rate, Channels: 1, Encoding: audio.Float32}
}

func (m *monitor) Read(dst audio.Block) (int, error) {
	m.view = m.block.Slice(m.view, 0, min(dst.Frames(), blockFrames))
	n, err := m.source.Read(m.view)
	sum := m.block[0][:n]
	for _, channel := range m.block[1:] {
		vec.MulAdd(sum, channel, 1)
	}
	out, previous := dst[0][:n], m.previous
	for i, x := range sum {
		if !(math.Abs(float64(x)) < 1e10) {
			x = previous
		}
		out[i], previous = x-previous, x
	}
	m.previous = previous
	return n, err
}
