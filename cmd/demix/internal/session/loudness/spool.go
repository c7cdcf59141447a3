package loudness

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/system/scratch"
)

const sampleBytes = 4

// A spool keeps one channel in a temporary file. It is silent wherever nothing was written, which takes no room.
type spool struct {
	file  *os.File
	bytes []byte
}

func newSpool(dir string) (*spool, error) {
	file, err := scratch.Create(dir)
	if err != nil {
		return nil, err
	}
	return &spool{file: file}, nil
}

func (s *spool) close() {
	_ = s.file.Close() // It is of no more use.
}

func (s *spool) buffer(frames int) []byte {
	s.bytes = slices.Grow(s.bytes[:0], sampleBytes*frames)[:sampleBytes*frames]
	return s.bytes
}

func (s *spool) write(samples []float32, frame int64) error {
	if !hasSound(samples) {
		return nil
	}
	pcm.Encode(s.buffer(len(samples)), audio.Block{samples}, audio.Float32)
	_, err := s.file.WriteAt(s.bytes, sampleBytes*frame)
	return err
}

// read takes any frame, also one before the first.
func (s *spool) read(dst []float32, frame int64) error {
	early := int(max(0, -frame))
	n, err := s.file.ReadAt(s.buffer(len(dst)-early), sampleBytes*max(0, frame))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	clear(dst)
	pcm.Decode(audio.Block{dst[early:][:n/sampleBytes]}, s.bytes[:n], audio.Float32)
	return nil
}

func hasSound(samples []float32) bool { return vec.Peak(samples) > 0 }
