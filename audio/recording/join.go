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

	// What lies outside the first file counts as silence if it stays this far under its own file's peak.
	silentDecibels = 40
)

// byPrecision orders the encodings so that each loses next to nothing of those before it.
var byPrecision = []audio.Encoding{
	audio.Uint8, audio.ALaw, audio.MuLaw, audio.Int16, audio.Int24, audio.Int32, audio.Float32, audio.Float64,
}

// A joined source plays several files side by side, at the rate and on the clock of the first.
type joined struct {
	format     audio.Format
	routes     []route
	alignments []Alignment
	frames     int64

	simultaneous bool // The user has said so, and no file is moved.

	tracks []*track
	left   int64 // Frames.
	view   audio.Block
}

// place finds each file's route and the length of the output, and returns notes on them.
func (j *joined) place(files []*file, placements []placement) (notes []string) {
	rate := float64(j.format.Rate)
	lead := math.Round(leadIn(placements)*rate) / rate
	gaps := findGaps(placements, rate)
	ends := make([]int64, len(files))
	for i, p := range placements {
		c := p.around(gaps[p.ref])
		j.routes = append(j.routes, c.route(lead, rate, p.rate, p.frames))
		j.alignments = append(j.alignments, c.alignment(p.ref, p.rate, lead))
		ends[i] = j.routes[i].frameOf(float64(p.frames))
		if untouched := j.routes[i].coincides() && p.offset == 0; untouched || float64(ends[i]-j.frames) > overhangSeconds*rate {
			j.frames = max(j.frames, ends[i])
		}
	}

	if !j.simultaneous {
		notes = describe(files, j.alignments)
	}
	if lead > 0 {
		notes = append(notes, fmt.Sprintf("the output starts %.3f s before %s, to keep what was recorded earlier", lead, printable(files[0].name)))
	}
	for i, end := range ends {
		if short := float64(j.frames-end) / rate; short >= notedSeconds {
			notes = append(notes, fmt.Sprintf("%s: ends %.1f s before the output does, and silence stands in", printable(files[i].name), short))
		}
	}
	return notes
}

// start plays the files, which are at their starts.
func (j *joined) start(files []*file) {
	j.tracks, j.left = nil, j.frames
	for i, f := range files {
		newResampler := resample.New
		if min(j.format.Rate, f.Format().Rate) < fullBandRate {
			newResampler = resample.NewSharp
		}
		j.tracks = append(j.tracks, newTrack(f, j.routes[i], newResampler))
	}
}

func joinedFormat(files []*file) (audio.Format, error) {
	format := audio.Format{Rate: files[0].Format().Rate, Encoding: byPrecision[0]}
	for _, f := range files {
		own := f.Format()
		if f.decode == nil {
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

// leadIn returns how many seconds before the first file the output must start, to lose no sound.
func leadIn(placements []placement) (seconds float64) {
	for _, p := range placements {
		if p.offset > max(seconds, overhangSeconds) && !p.silent(0, p.offset-overhangSeconds) {
			seconds = p.offset
		}
	}
	return seconds
}

// silent reports whether a file has nothing worth keeping between two of its own times.
func (p placement) silent(from, to float64) bool {
	return p.levels.between(from, to).quantile(1) <= p.levels.quantile(1)-silentDecibels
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
