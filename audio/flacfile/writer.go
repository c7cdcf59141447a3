package flacfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mewkiz/flac"
	"github.com/mewkiz/flac/frame"
	"github.com/mewkiz/flac/meta"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

const (
	blockFrames  = 4096 // At 8 kHz, about the 0.5 s that a killed process may lose.
	mostChannels = 8

	// mostSummedSilence is the frames whose checksum would hold a live recording up for seconds on a small board.
	mostSummedSilence = 1 << 24

	// A label is an APPLICATION block, which directly follows the format's.
	labelID          = "dmix"
	formatAt         = 8 // After the signature and the block's header.
	labelBlockAt     = formatAt + 34
	blockHeaderBytes = 4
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
	samples  [][]int32
	residual []int32
	saved    int64 // Frames.
	unsummed bool  // The library has not seen all of them.
	err      error
}

// A draft holds what the library writes, byte by byte. That seeks only to write the header again.
type draft struct{ bytes.Buffer }

func (*draft) Seek(offset int64, _ int) (int64, error) { return offset, nil }

// NewWriter writes the header. Other programs pass over the label, which Label finds. Each tag is the
// name and the text of a Vorbis comment.
func NewWriter(out io.Writer, format audio.Format, label string, tags [][2]string) (*Writer, error) {
	if err := pcm.Check(format); err != nil {
		return nil, err
	}
	if format.Encoding != audio.Int16 && format.Encoding != audio.Int24 || format.Channels > mostChannels {
		return nil, fmt.Errorf("FLAC holds up to %d channels of s16 or s24, not %d of %s", mostChannels, format.Channels, pcm.Name(format.Encoding))
	}
	w := &Writer{
		out: out, format: format, block: audio.NewBlock(format.Channels, blockFrames), view: make(audio.Block, 1),
		pcm: make([]byte, 3*blockFrames+1), residual: make([]int32, blockFrames),
	}
	for range format.Channels {
		w.samples = append(w.samples, make([]int32, blockFrames))
	}
	var blocks []*meta.Block
	add := func(kind meta.Type, body any) { // The library works out any length but zero.
		blocks = append(blocks, &meta.Block{Header: meta.Header{Type: kind, Length: 1}, Body: body})
	}
	if label != "" {
		add(meta.TypeApplication, &meta.Application{ID: binary.BigEndian.Uint32([]byte(labelID)), Data: []byte(label)})
	}
	add(meta.TypeVorbisComment, &meta.VorbisComment{Vendor: "demix", Tags: tags})
	var err error
	if w.encoder, err = flac.NewEncoder(&w.encoded, &meta.StreamInfo{
		BlockSizeMin: blockFrames, BlockSizeMax: blockFrames, SampleRate: uint32(format.Rate),
		NChannels: uint8(format.Channels), BitsPerSample: uint8(8 * pcm.Size(format.Encoding)),
	}, blocks...); err != nil {
		return nil, err
	}
	w.encoder.EnablePredictionAnalysis(false)
	_, err = w.encoded.WriteTo(out)
	return w, err
}

// Label returns the label in the start of a file that a Writer wrote, or "".
func Label(start []byte) string {
	const textAt = labelBlockAt + blockHeaderBytes + len(labelID)
	if !Detect(start) || len(start) < textAt || meta.Type(start[labelBlockAt]) != meta.TypeApplication || string(start[textAt-len(labelID):textAt]) != labelID {
		return ""
	}
	end := labelBlockAt + blockHeaderBytes + int(binary.BigEndian.Uint32(start[labelBlockAt:])&0xFFFFFF)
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
			w.err = w.encode(w.quantise)
		}
	}
	return w.err
}

// WriteSilence adds frames of silence. Minutes of it take a moment, but leave the file without a checksum.
func (w *Writer) WriteSilence(frames int64) error {
	silence := audio.NewBlock(w.format.Channels, blockFrames)
	w.unsummed = w.unsummed || frames > mostSummedSilence
	for frames > 0 && w.err == nil {
		n := int(min(frames, int64(blockFrames-w.filled)))
		if w.unsummed && n == blockFrames { // The library visits every sample that it is given, and a constant block needs only one.
			w.filled = n
			w.err = w.encode(func(int) []int32 { return []int32{0} })
		} else {
			w.err = w.Write(silence.Slice(nil, 0, n))
		}
		frames -= int64(n)
	}
	return w.err
}

// Close writes the remaining audio, and leaves the output open. It returns the first error that the Writer met.
func (w *Writer) Close() error {
	if w.err == nil && w.filled > 0 {
		w.err = w.encode(w.quantise)
	}
	if file, ok := w.out.(io.WriterAt); ok && w.err == nil {
		w.err = w.completeHeader(file)
	}
	err := w.err
	w.err = cmp.Or(err, os.ErrClosed)
	return err
}

func (w *Writer) completeHeader(file io.WriterAt) error {
	if err := w.encoder.Close(); err != nil {
		return err
	}
	// The library counts the last block among the sizes, by which decoders would take them all to vary.
	const sizesBytes, lengthAt, lengthBits, sumAt = 4, 10, 36, 18
	header := w.encoded.Bytes()[blockHeaderBytes:]
	if w.unsummed {
		binary.BigEndian.PutUint64(header[lengthAt:], binary.BigEndian.Uint64(header[lengthAt:])>>lengthBits<<lengthBits|uint64(w.saved))
		clear(header[sumAt:])
	}
	_, err := file.WriteAt(header[sizesBytes:], formatAt+sizesBytes)
	return err
}

func (w *Writer) encode(samplesOf func(channel int) []int32) error {
	f := &frame.Frame{Header: frame.Header{
		HasFixedBlockSize: true, BlockSize: uint16(w.filled),
		Channels: frame.Channels(w.format.Channels - 1), BitsPerSample: w.encoder.Info.BitsPerSample,
	}}
	if rate := w.encoder.Info.SampleRate; rate < 1<<16 || rate%10 == 0 && rate/10 < 1<<16 { // No other fits a frame's header.
		f.SampleRate = rate
	}
	for c := range w.block {
		samples := samplesOf(c)
		f.Subframes = append(f.Subframes, &frame.Subframe{SubHeader: predict(samples, w.residual), Samples: samples, NSamples: len(samples)})
	}
	if err := w.encoder.WriteFrame(f); err != nil {
		return err
	}
	if _, err := w.encoded.WriteTo(w.out); err != nil {
		return fmt.Errorf("%w; the file keeps the first %.1f s", err, float64(w.saved)/float64(w.format.Rate))
	}
	w.saved, w.filled = w.saved+int64(w.filled), 0
	return nil
}

func (w *Writer) quantise(channel int) []int32 {
	w.view[0] = w.block[channel][:w.filled]
	pcm.Encode(w.pcm, w.view, w.format.Encoding)
	samples, size := w.samples[channel][:w.filled], pcm.Size(w.format.Encoding)
	spare := 32 - 8*size
	for i := range samples {
		samples[i] = int32(binary.LittleEndian.Uint32(w.pcm[size*i:])) << spare >> spare
	}
	return samples
}
