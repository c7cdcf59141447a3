package flacfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"

	flac "github.com/tphakala/go-flac/pcm"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// MostChannels is the limit of the format.
const MostChannels = 8

const (
	blockFrames = 4096 // At 8 kHz, about the 0.5 s that a killed process may lose.

	// mostSummedSilence is the frames whose checksum would hold a live recording up for seconds on a small board.
	mostSummedSilence = 1 << 24

	// level is the library's first with linear prediction. Higher ones save little.
	level = 3

	// A label is an APPLICATION block, which directly follows the format's.
	labelID                        = "dmix"
	applicationBlock, commentBlock = 2, 4
)

// A Writer is an audio.Sink that writes FLAC of 16 or 24 bits.
//
// Each block of 4096 frames is written as soon as it is full, so a file is valid after a kill. Its header
// states the length and the checksum only after Close, and only if the output is an io.WriterAt.
type Writer struct {
	out      io.Writer
	format   audio.Format
	encoder  *flac.Encoder
	encoded  draft
	block    audio.Block
	view     audio.Block
	filled   int
	pcm      []byte
	numbered []byte
	saved    int64 // Frames.
	unsummed bool  // The library has not seen all of them, so its numbers and its sum are wrong.
	err      error
}

// A draft holds what the library writes. That seeks only to write the format again.
type draft struct{ bytes.Buffer }

func (*draft) Seek(offset int64, _ int) (int64, error) { return offset, nil }

// NewWriter writes the header. Other programs pass over the label, which Label finds. Each tag is the
// name and the text of a Vorbis comment.
func NewWriter(out io.Writer, format audio.Format, label string, tags [][2]string) (*Writer, error) {
	if err := pcm.Check(format); err != nil {
		return nil, err
	}
	if format.Encoding != audio.Int16 && format.Encoding != audio.Int24 || format.Channels > MostChannels {
		return nil, fmt.Errorf("FLAC holds up to %d channels of s16 or s24, not %d of %s", MostChannels, format.Channels, pcm.Name(format.Encoding))
	}
	w := &Writer{out: out, format: format, block: audio.NewBlock(format.Channels, blockFrames), pcm: make([]byte, blockFrames*pcm.FrameSize(format))}
	var err error
	config := flac.Config{SampleRate: format.Rate, Channels: format.Channels, BitDepth: 8 * pcm.Size(format.Encoding), CompressionLevel: level}
	if w.encoder, err = flac.NewEncoder(&w.encoded, config); err != nil {
		return nil, err
	}
	header := bytes.Clone(w.encoded.Next(afterFormat))
	header[formatAt-blockHeaderBytes] &^= lastBlock
	binary.BigEndian.PutUint32(header[formatAt:], blockFrames<<16|blockFrames) // The least and the most.
	if label != "" {
		header = appendBlock(header, applicationBlock, []byte(labelID+label))
	}
	_, err = out.Write(appendBlock(header, lastBlock|commentBlock, comments(tags)))
	return w, err
}

func appendBlock(dst []byte, kind uint32, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, kind<<24|uint32(len(body))), body...)
}

// comments leaves out any tag that would not fit in the block.
func comments(tags [][2]string) []byte {
	const mostBytes = 1<<24 - 64
	text := func(dst []byte, s string) []byte {
		return append(binary.LittleEndian.AppendUint32(dst, uint32(len(s))), s...)
	}
	var list []byte
	var count uint32
	for _, tag := range tags {
		if longer := text(list, tag[0]+"="+tag[1]); len(longer) <= mostBytes {
			list, count = longer, count+1
		}
	}
	return append(binary.LittleEndian.AppendUint32(text(nil, "demix"), count), list...)
}

// Label returns the label in the start of a file that a Writer wrote, or "".
func Label(start []byte) string {
	const textAt = afterFormat + blockHeaderBytes + len(labelID)
	if !Detect(start) || len(start) < textAt || start[afterFormat] != applicationBlock || string(start[textAt-len(labelID):textAt]) != labelID {
		return ""
	}
	end := afterFormat + blockHeaderBytes + int(binary.BigEndian.Uint32(start[afterFormat:])&0xFFFFFF)
	return strings.TrimRight(string(start[textAt:max(textAt, min(end, len(start)))]), "\x00")
}

// Write rounds and clips src as pcm.Encode does.
func (w *Writer) Write(src audio.Block) error {
	if len(src) != w.format.Channels {
		return fmt.Errorf("flacfile: block has %d channels, need %d", len(src), w.format.Channels)
	}
	for done := 0; done < src.Frames() && w.err == nil; {
		n := min(src.Frames()-done, blockFrames-w.filled)
		for c, samples := range src {
			copy(w.block[c][w.filled:], samples[done:done+n])
		}
		done, w.filled = done+n, w.filled+n
		if w.filled == blockFrames {
			w.err = w.encode()
		}
	}
	return w.err
}

// WriteSilence adds frames of silence. Minutes of it take a moment, but leave the file without a checksum.
func (w *Writer) WriteSilence(frames int64) error {
	silence := audio.NewBlock(w.format.Channels, blockFrames)
	long := frames > mostSummedSilence
	var silent []byte // A block as the library has encoded it.
	for frames > 0 && w.err == nil {
		n := int(min(frames, int64(blockFrames-w.filled)))
		if n == blockFrames && silent != nil {
			w.unsummed, w.filled = true, n
			w.err = w.save(silent)
		} else if w.err = w.Write(silence.Slice(nil, 0, n)); long && n == blockFrames {
			silent = bytes.Clone(w.encoded.Bytes())
		}
		frames -= int64(n)
	}
	return w.err
}

// Close writes the remaining audio, and leaves the output open. It returns the first error that the Writer met.
func (w *Writer) Close() error {
	if w.err == nil {
		w.err = w.finish()
	}
	err := w.err
	w.err = cmp.Or(err, os.ErrClosed)
	return err
}

func (w *Writer) finish() error {
	if err := cmp.Or(w.feed(), w.encoder.Close()); err != nil {
		return err
	}
	last := w.encoded.Next(w.encoded.Len() - (afterFormat - formatAt))
	if len(last) > 0 {
		if err := w.save(last); err != nil {
			return err
		}
	}
	file, ok := w.out.(io.WriterAt)
	if !ok {
		return nil
	}
	const blockSizesBytes, lengthAt, lengthBits, sumAt = 4, 10, 36, 18
	format := w.encoded.Bytes()
	if w.unsummed {
		binary.BigEndian.PutUint64(format[lengthAt:], binary.BigEndian.Uint64(format[lengthAt:])>>lengthBits<<lengthBits|uint64(w.saved))
		clear(format[:lengthAt]) // Longer numbers have changed the frames' sizes.
		clear(format[sumAt:])
	}
	_, err := file.WriteAt(format[blockSizesBytes:], formatAt+blockSizesBytes)
	return err
}

// feed gives the block to the library, which encodes a full one at once.
func (w *Writer) feed() error {
	w.view = w.block.Slice(w.view, 0, w.filled)
	pcm.Encode(w.pcm, w.view, w.format.Encoding)
	w.encoded.Reset()
	_, err := w.encoder.Write(w.pcm[:w.filled*pcm.FrameSize(w.format)])
	return err
}

func (w *Writer) encode() error {
	if err := w.feed(); err != nil {
		return err
	}
	return w.save(w.encoded.Bytes())
}

// save writes the block as a FLAC frame.
func (w *Writer) save(frame []byte) error {
	if w.unsummed {
		w.numbered = appendNumbered(w.numbered[:0], frame, w.saved/blockFrames)
		frame = w.numbered
	}
	if _, err := w.out.Write(frame); err != nil {
		return fmt.Errorf("%w; the file keeps the first %.1f s", err, float64(w.saved)/float64(w.format.Rate))
	}
	w.saved, w.filled = w.saved+int64(w.filled), 0
	return nil
}
