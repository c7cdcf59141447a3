package wavfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// lookAhead is enough bytes to tell what follows the audio: a pad byte and a RIFF header.
const lookAhead = 1 + riffHeaderSize

// A Reader is an audio.Source of one WAV stream. It yields all the audio that is there,
// whatever length the header claims, and Notes says where the two differed.
type Reader struct {
	samples *pcm.Reader
	data    *dataReader
	frames  int64
}

// NewReader reads the header from r, which is never asked to seek.
// If r is an *io.SectionReader or a *bytes.Reader, its size gives the true length.
func NewReader(r io.Reader) (*Reader, error) {
	buffered := bufio.NewReader(r)
	h, err := readHeader(buffered)
	if err != nil {
		return nil, err
	}
	data := &dataReader{r: buffered}
	data.start(h)
	reader := &Reader{samples: pcm.NewReader(data, h.format, h.order), data: data, frames: -1}
	if file, ok := r.(sizedReader); ok {
		data.isFile = true
		reader.frames = countFrames(file, h)
	}
	return reader, nil
}

type sizedReader interface {
	io.ReaderAt
	Size() int64
}

// countFrames returns the frames that Read will yield, or -1 if another WAV follows the first.
func countFrames(file sizedReader, h header) int64 {
	size := file.Size() - h.size
	if h.dataSize < size {
		next := make([]byte, lookAhead)
		n, _ := file.ReadAt(next, h.size+h.dataSize) // Read will meet the same error, and report it.
		if nextHeaderAt(next[:n]) >= 0 {
			return -1
		}
		if h.metadataFollows(next[:n]) {
			size = h.dataSize
		}
	}
	return size / int64(pcm.FrameSize(h.format))
}

// nextHeaderAt returns where another WAV starts in next, after a pad byte or none, or else -1.
func nextHeaderAt(next []byte) int {
	for pad := range min(2, len(next)) {
		if Detect(next[pad:]) {
			return pad
		}
	}
	return -1
}

// Format returns the format in the header.
func (r *Reader) Format() audio.Format { return r.samples.Format() }

// Frames returns the length, or -1 if it is unknown.
func (r *Reader) Frames() int64 { return r.frames }

// Read decodes the frames that have arrived, waiting only for the first.
func (r *Reader) Read(dst audio.Block) (int, error) { return r.samples.Read(dst) }

// Notes returns, once Read has returned io.EOF, a line for the user if the header's length was wrong.
func (r *Reader) Notes() []string {
	d := r.data
	frameSize := int64(pcm.FrameSize(d.header.format))
	seconds := func(size int64) float64 { return float64(size/frameSize) / float64(d.header.format.Rate) }
	switch {
	case !d.ended || d.read/frameSize == d.header.dataSize/frameSize:
		return nil
	case d.header.statesLength() && d.read < d.header.dataSize:
		return []string{fmt.Sprintf("truncated: read the %.3f s that remain of %.3f s",
			seconds(d.read), seconds(d.header.dataSize))}
	case d.header.statesLength():
		return []string{fmt.Sprintf("unfinished header: it claims %.3f s, but all %.3f s were read",
			seconds(d.header.dataSize), seconds(d.read))}
	case d.isFile:
		return []string{fmt.Sprintf("unfinished header: it gives no length, so all %.3f s were read", seconds(d.read))}
	case d.read%frameSize > 1: // One byte may be padding.
		return []string{"truncated in the middle of a frame"}
	}
	return nil
}

// A dataReader yields the bytes of the samples.
type dataReader struct {
	r      *bufio.Reader
	header header
	read   int64 // Bytes since the header.
	limit  int64 // The value of read at which to look at what follows.
	isFile bool
	ended  bool
}

func (d *dataReader) start(h header) {
	d.header, d.read = h, 0
	d.limit = h.dataSize - h.dataSize%int64(pcm.FrameSize(h.format))
}

func (d *dataReader) Read(p []byte) (int, error) {
	for !d.ended && d.read == d.limit {
		if err := d.crossLimit(); err != nil {
			return 0, err
		}
	}
	if d.ended {
		return 0, io.EOF
	}
	n, err := d.r.Read(p[:min(int64(len(p)), d.limit-d.read)])
	d.read += int64(n)
	d.ended = err == io.EOF
	return n, err
}

// crossLimit decides how to go on after the last whole frame that the header claims.
func (d *dataReader) crossLimit() error {
	partialFrame := int(d.header.dataSize - d.limit)
	next, err := d.r.Peek(partialFrame + lookAhead)
	if err != nil && err != io.EOF {
		return err
	}
	next = next[min(partialFrame, len(next)):]

	if pad := nextHeaderAt(next); pad >= 0 { // As when arecord has sent 2 GiB down a pipe.
		_, _ = d.r.Discard(partialFrame + pad) // The bytes are buffered.
		h, err := readHeader(d.r)
		if err != nil {
			return err
		}
		if h.format != d.header.format || h.order != d.header.order {
			return errors.New("a second WAV in another format follows the first: read them one at a time")
		}
		d.start(h)
		return nil
	}
	d.ended = d.header.metadataFollows(next)
	if !d.ended {
		d.limit = math.MaxInt64
	}
	return nil
}
