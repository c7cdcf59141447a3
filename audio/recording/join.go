package recording

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/dsp/resample"
)

const (
	// minJoinRate keeps the ratio of any two rates within the resampler's range.
	minJoinRate = 1000

	// Below this rate, speech reaches the top of the band, and resampling must keep that too.
	fullBandRate = 32000

	// A corrected file that overhangs the first by less than this many seconds does not lengthen the
	// recording. An offset is known no better, and tracks should keep the first file's length.
	overhangSeconds = 0.02

	// A file that ends this many seconds early gets a note. Less is only recorders being stopped in turn.
	notedSeconds = 10

	// What precedes the first file counts as silence if it stays 40 dB under its own file's peak.
	silentShare = 0.01
)

// byPrecision orders the encodings so that each loses next to nothing of those before it.
var byPrecision = []audio.Encoding{
	audio.Uint8, audio.ALaw, audio.MuLaw, audio.Int16, audio.Int24, audio.Int32, audio.Float32, audio.Float64,
}

// A joined source plays several files side by side, at the rate and on the clock of the first.
type joined struct {
	format audio.Format
	tracks []*track
	starts []func() *track
	spans  []span // For each channel.
	left   int64  // Frames.
	view   audio.Block
}

// A span is the frames of the output over which a file has audio.
type span struct{ from, to int64 }

// place aligns the files, and returns notes on what it found.
func (j *joined) place(files []*file) ([]string, error) {
	placements, notes, err := align(files)
	if err != nil {
		return nil, err
	}
	lead, err := leadIn(files, placements)
	if err != nil {
		return nil, err
	}
	rate := float64(j.format.Rate)
	if lead > 0 {
		notes = append(notes, fmt.Sprintf("the output starts %.3f s before %s, to keep what was recorded earlier",
			float64(lead)/rate, printable(files[0].name)))
	}

	ends := make([]int64, len(files))
	for i, f := range files {
		p, fileRate := placements[i], float64(f.Format().Rate)
		step := (1 + p.drift) * fileRate / rate
		start := p.offset*fileRate - float64(lead)*step
		if step == 1 {
			start = math.Round(start) // Part of a frame is not worth resampling for.
		}
		newResampler := resample.New
		if min(rate, fileRate) < fullBandRate {
			newResampler = resample.NewSharp
		}
		j.starts = append(j.starts, func() *track { return newTrack(f, start, step, newResampler) })
		j.tracks = append(j.tracks, j.starts[i]())

		end := int64(math.Ceil((float64(p.frames) - start) / step))
		ends[i] = end
		j.spans = append(j.spans, slices.Repeat([]span{{int64(j.tracks[i].lead), end}}, f.Format().Channels)...)
		if untouched := step == 1 && p.offset == 0; untouched || float64(end-j.left) > overhangSeconds*rate {
			j.left = max(j.left, end)
		}
	}
	for i, end := range ends {
		if short := float64(j.left-end) / rate; short >= notedSeconds {
			notes = append(notes, fmt.Sprintf("%s: ends %.1f s before the output does, and silence stands in", printable(files[i].name), short))
		}
	}
	return notes, nil
}

func joinedFormat(files []*file) (audio.Format, error) {
	format := audio.Format{Rate: files[0].Format().Rate, Encoding: byPrecision[0]}
	for _, f := range files {
		own := f.Format()
		if f.content == nil {
			return format, named(f.name, errors.New("is a pipe, but aligning several files reads each twice: save it first"))
		}
		if own.Rate < minJoinRate {
			return format, named(f.name, fmt.Errorf("has a rate of %d Hz, but aligning needs %d", own.Rate, minJoinRate))
		}
		format.Channels += own.Channels
		if slices.Index(byPrecision, own.Encoding) > slices.Index(byPrecision, format.Encoding) {
			format.Encoding = own.Encoding
		}
	}
	if err := pcm.Check(format); err != nil {
		return format, fmt.Errorf("the files together have %w", err)
	}
	return format, nil
}

// leadIn returns how many frames before the first file the output must start, to lose no sound.
func leadIn(files []*file, placements []placement) (int64, error) {
	seconds := 0.0
	for i, p := range placements {
		if p.offset <= max(seconds, overhangSeconds) {
			continue
		}
		frames := int((p.offset - overhangSeconds) * analysisRate)
		s, err := newScan(files[i], frames)
		if err != nil {
			return 0, err
		}
		if err := s.advance(int64(frames)); err != nil {
			return 0, err
		}
		if s.peak > silentShare*p.peak {
			seconds = p.offset
		}
	}
	return int64(math.Round(seconds * float64(files[0].Format().Rate))), nil
}

func (j *joined) Format() audio.Format { return j.format }

func (j *joined) Read(dst audio.Block) (int, error) {
	if j.left == 0 {
		return 0, j.finish()
	}
	n := int(min(int64(dst.Frames()), j.left))
	channels := dst.Slice(j.view, 0, n)
	for _, t := range j.tracks {
		if err := t.fill(channels[:len(t.input)]); err != nil {
			return 0, err
		}
		channels = channels[len(t.input):]
	}
	j.left -= int64(n)
	return n, nil
}

// finish lets each decoder meet the end of its file, which is where it notices truncation.
func (j *joined) finish() error {
	for _, t := range j.tracks {
		if err := t.drain(); err != nil {
			return err
		}
	}
	return io.EOF
}
