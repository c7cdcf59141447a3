package wavfile

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// A Writer saves its audio and updates its header after this much audio, or sooner if it runs out of buffer.
const (
	saveSeconds    = 0.5
	maxBufferBytes = 1 << 20
)

// A Writer is an audio.Sink that writes a WAV file, which becomes RF64 when it reaches 4 GiB.
//
// The file is valid at every moment. If the process is killed, it lacks at most the last 0.5 s.
// If the disk fills, it keeps what was saved before, and every later call returns the error.
type Writer struct {
	file        Storage
	format      audio.Format
	formatChunk []byte
	extraChunks []byte // The label and the metadata.
	header      []byte
	buffer      []byte // Samples not yet saved. One byte of its capacity is kept for padding.
	saved       int64  // Bytes of samples in the file.
	view        audio.Block
	err         error
}

// Storage is the part of *os.File that a Writer needs.
type Storage interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
}

// Create starts a WAV file. Unless overwrite is set, it fails with an error that matches
// fs.ErrExist if anything is at path, even a dangling link.
func Create(path string, format audio.Format, overwrite bool) (*Writer, error) {
	if _, err := encodeFormat(format); err != nil {
		return nil, err
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if overwrite {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	w, err := NewWriter(file, format, "", Metadata{})
	if err != nil {
		// Without a header it is no WAV file. A device, or a link to one, is not ours to remove.
		info, statErr := os.Lstat(path)
		_ = file.Close()
		if statErr == nil && info.Mode().IsRegular() {
			_ = os.Remove(path)
		}
		return nil, err
	}
	return w, nil
}

// NewWriter starts a WAV file in empty storage, which Close closes. A label of up to 512 bytes goes
// in the header, where Label finds it and other programs pass over it.
func NewWriter(file Storage, format audio.Format, label string, metadata Metadata) (*Writer, error) {
	formatChunk, err := encodeFormat(format)
	if err != nil {
		return nil, err
	}
	frameSize := pcm.FrameSize(format)
	frames := max(1, min(int(saveSeconds*float64(format.Rate)), maxBufferBytes/frameSize))
	w := &Writer{
		file: file, format: format, formatChunk: formatChunk, extraChunks: append(encodeLabel(label), metadata.encode()...),
		buffer: make([]byte, 0, frames*frameSize+1), view: make(audio.Block, format.Channels),
	}
	if err := w.saveHeader(); err != nil {
		return nil, err
	}
	return w, nil
}

// Write encodes src as pcm.Encode does. It does not allocate.
func (w *Writer) Write(src audio.Block) error {
	if len(src) != w.format.Channels {
		return fmt.Errorf("wavfile: block has %d channels, need %d", len(src), w.format.Channels)
	}
	frameSize := pcm.FrameSize(w.format)
	for done := 0; done < src.Frames() && w.err == nil; {
		used := len(w.buffer)
		room := (cap(w.buffer) - 1 - used) / frameSize
		frames := min(src.Frames()-done, room)
		w.buffer = w.buffer[:used+frames*frameSize]
		pcm.Encode(w.buffer[used:], src.Slice(w.view, done, done+frames), w.format.Encoding)
		done += frames
		if frames == room {
			w.err = w.save()
		}
	}
	return w.err
}

// WriteSilence adds frames of silence. Where that is all zero bytes it only lengthens the file, which
// takes no time however long it is.
func (w *Writer) WriteSilence(frames int64) error {
	if pcm.Size(w.format.Encoding) > 1 && frames > 0 {
		if w.err == nil {
			w.err = w.save()
		}
		if w.err == nil {
			w.saved += frames * int64(pcm.FrameSize(w.format))
			w.err = w.file.Truncate(int64(len(w.header)) + w.saved + w.saved%2)
		}
		if w.err == nil {
			w.err = w.saveHeader()
		}
		return w.err
	}
	silence := audio.NewBlock(w.format.Channels, w.format.Rate)
	for ; frames > 0 && w.err == nil; frames -= int64(w.format.Rate) {
		w.err = w.Write(silence.Slice(nil, 0, int(min(frames, int64(w.format.Rate)))))
	}
	return w.err
}

// Close saves the remaining audio and closes the file. It returns the first error that the Writer met.
func (w *Writer) Close() error {
	if w.err == nil && len(w.buffer) > 0 {
		w.err = w.save()
	}
	err := cmp.Or(w.err, w.file.Close())
	w.err = cmp.Or(w.err, os.ErrClosed)
	return err
}

// save appends the buffer to the file. The header goes last, so it never claims more than is there.
func (w *Writer) save() error {
	size := int64(len(w.buffer))
	if (w.saved+size)%2 == 1 {
		w.buffer = append(w.buffer, 0) // The pad byte, which the next save overwrites.
	}
	end := int64(len(w.header)) + w.saved
	_, err := w.file.WriteAt(w.buffer, end)
	w.buffer = w.buffer[:0]
	if err != nil {
		_ = w.file.Truncate(end + w.saved%2) // Readers that trust the header manage without this.
		frames := w.saved / int64(pcm.FrameSize(w.format))
		return fmt.Errorf("%w; the file keeps the first %.1f s", err, float64(frames)/float64(w.format.Rate))
	}
	w.saved += size
	return w.saveHeader()
}

func (w *Writer) saveHeader() error {
	w.header = appendHeader(w.header[:0], w.formatChunk, w.extraChunks, w.format, w.saved)
	_, err := w.file.WriteAt(w.header, 0)
	return err
}

// NewStreamWriter writes a WAV header of unknown length to w, such as a pipe, and returns a sink
// for the samples. The sink holds nothing back and needs no closing.
func NewStreamWriter(w io.Writer, format audio.Format) (*pcm.Writer, error) {
	formatChunk, err := encodeFormat(format)
	if err != nil {
		return nil, err
	}
	b := append(appendChunkHeader(nil, "RIFF", unknownSize), "WAVE"...)
	b = append(appendChunkHeader(b, "fmt ", int64(len(formatChunk))), formatChunk...)
	if _, err := w.Write(appendChunkHeader(b, "data", unknownSize)); err != nil {
		return nil, err
	}
	return pcm.NewWriter(w, format, le), nil
}

// Plain returns a whole mono file of 16 bits, with the header of 44 bytes that the simplest readers count on.
// It is for less than 4 GiB, and panics on a rate that WAV cannot have.
func Plain(samples []float32, rate int) []byte {
	formatChunk, err := encodeFormat(audio.Format{Rate: rate, Channels: 1, Encoding: audio.Int16})
	if err != nil {
		panic(err)
	}
	data := make([]byte, 2*len(samples))
	pcm.Encode(data, audio.Block{samples}, audio.Int16)
	return appendChunk(nil, "RIFF", appendChunk(appendChunk([]byte("WAVE"), "fmt ", formatChunk), "data", data))
}

// WriteFile saves samples as a WAV file, which it starts as Create does.
func WriteFile(path string, samples audio.Block, format audio.Format, overwrite bool) error {
	w, err := Create(path, format, overwrite)
	if err != nil {
		return err
	}
	return cmp.Or(w.Write(samples), w.Close())
}
