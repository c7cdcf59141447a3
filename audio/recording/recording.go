// Package recording opens what a user recorded, in one file or several, as one audio.Source.
package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/ffmpeg"
)

// A Recording is an audio.Source of all the microphones in its files, in order.
type Recording struct {
	files  []*file
	source audio.Source // The only file, or joined.
	joined *joined      // Nil for one file.
	frames int64
	notes  []string

	calls  []Call
	mixes  []int // The files that hold only the sound of others.
	echoes echoStages

	open    context.Context // Until Close.
	close   context.CancelFunc
	endPass context.CancelFunc // Stops the files' decoders, when others take over.
}

// Open opens WAV and FLAC files, telling them apart by content, and any others that the installed
// ffmpeg can read. Each error is one line that names the file and says what to change.
//
// Several files play side by side, at the rate of the first, until the last one ends. Open reads
// them through once, to find and undo the start offset, clock drift and dropouts of separate
// recorders. Files from one recorder pass untouched.
func Open(paths ...string) (*Recording, error) {
	r, err := OpenUnaligned(paths...)
	if err != nil {
		return nil, err
	}
	if err := r.Align(context.Background(), func(float64) {}); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func newRecording() *Recording {
	r := &Recording{frames: -1, endPass: func() {}}
	r.open, r.close = context.WithCancel(context.Background())
	return r
}

// OpenUnaligned is the quick half of Open: it reads only headers, which is enough for Format.
// Align must follow before Read.
func OpenUnaligned(paths ...string) (*Recording, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file to read")
	}
	r := newRecording()
	if err := r.openFiles(paths); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if len(paths) == 1 {
		r.source, r.frames = r.files[0], r.files[0].Frames()
		return r, nil
	}
	format, err := joinedFormat(r.files)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.joined = &joined{format: format, view: make(audio.Block, format.Channels)}
	r.source = r.joined
	return r, nil
}

// openFiles returns the first error, or else one about all the files that wait for ffmpeg.
func (r *Recording) openFiles(paths []string) error {
	files, failures := make([]*file, len(paths)), make([]error, len(paths))
	_ = inParallel(len(paths), func(i int) error {
		files[i], failures[i] = openFile(r.open, paths[i])
		return nil
	})
	r.files = slices.DeleteFunc(files, func(f *file) bool { return f == nil })
	var unread []string
	for i, err := range failures {
		if errors.Is(err, ffmpeg.ErrMissing) {
			unread = append(unread, printable(paths[i]))
		} else if err != nil {
			return err
		}
	}
	if unread != nil {
		return fmt.Errorf("%s: only WAV and FLAC can be read without ffmpeg: install it, as with 'apt install ffmpeg' or 'brew install ffmpeg'",
			strings.Join(unread, ", "))
	}
	return nil
}

// inParallel does jobs 0 to n-1 on all cores, and returns the error of the first that fails.
func inParallel(n int, job func(int) error) error {
	var jobs errgroup.Group
	jobs.SetLimit(runtime.GOMAXPROCS(0))
	failures := make([]error, n)
	for i := range n {
		jobs.Go(func() error {
			failures[i] = job(i)
			return nil
		})
	}
	return cmp.Or(jobs.Wait(), cmp.Or(failures...))
}

// Align is the slow half of Open. For one file it does nothing. It tells progress what share is done,
// from any goroutine, and gives up when ctx ends.
func (r *Recording) Align(ctx context.Context, progress func(done float64)) error {
	if r.joined == nil || r.joined.tracks != nil {
		return nil
	}
	r.decodeOnce()
	placements, err := align(ctx, r.files, progress)
	if err != nil {
		return err
	}
	if r.mixes, err = mixesAmong(ctx, r.files, placements); err != nil {
		return err
	}
	if r.joined.simultaneous {
		unplace(r.files, placements)
	}
	r.notes = append(r.notes, r.joined.place(r.files, placements)...)
	r.calls = append(r.calls, callsAmong(r.files, placements)...)
	r.frames = r.joined.frames
	r.joined.start(r.files)
	return nil
}

// TakeAsSimultaneous keeps Align, which it comes before, from moving, stretching or repairing any file.
func (r *Recording) TakeAsSimultaneous() {
	if r.joined != nil {
		r.joined.simultaneous = true
	}
}

// Rewind makes Read start again, and yield the same. It fails on a pipe.
func (r *Recording) Rewind() error {
	r.echoes.output = nil
	return r.rewindFiles()
}

func (r *Recording) rewindFiles() error {
	if r.joined == nil {
		r.frames = r.files[0].Frames() // It may be known better by now.
	}
	pass, endPass := context.WithCancel(r.open)
	r.endPass()
	r.endPass = endPass
	for _, f := range r.files {
		again, err := f.reopen(pass)
		if err != nil {
			return err
		}
		f.decoder = again.decoder
	}
	if r.joined != nil {
		r.joined.start(r.files)
	}
	return nil
}

// Span returns the frames over which a channel's file has audio. Outside them, silence stands in.
func (r *Recording) Span(channel int) (from, to int64) {
	if r.joined == nil || r.joined.routes == nil {
		return 0, math.MaxInt64
	}
	route := r.joined.routes[r.Origin(channel).File]
	return max(0, route.frameOf(0)), route.frameOf(float64(route.frames))
}

// An Origin is where one of a Recording's channels comes from.
type Origin struct {
	File, Channel int    // Counting from 0, as the files were given and within that file.
	Channels      int    // That the file has.
	Name          string // As the recorder noted it, or "".
}

// Origin returns that of a channel, which counts from 0.
func (r *Recording) Origin(channel int) Origin {
	for i, f := range r.files {
		channels := f.Format().Channels
		if channel < channels {
			return Origin{File: i, Channel: channel, Channels: channels, Name: f.metadata.TrackNames[channel]}
		}
		channel -= channels
	}
	panic("recording: no such channel")
}

// channelsOf returns the channels of the recording that one of its files has.
func channelsOf(files []*file, index int) (channels []int) {
	first := 0
	for _, f := range files[:index] {
		first += f.Format().Channels
	}
	for c := range files[index].Format().Channels {
		channels = append(channels, first+c)
	}
	return channels
}

// OpenReader reads WAV or FLAC from a stream such as standard input, which messages call name.
// Close leaves the stream open.
func OpenReader(stream io.Reader, name string) (*Recording, error) {
	f, err := openStream(stream, name)
	if err != nil {
		return nil, err
	}
	r := newRecording()
	r.source, r.frames, r.files = f, f.Frames(), []*file{f}
	return r, nil
}

// Format returns the format of what Read yields.
func (r *Recording) Format() audio.Format { return r.source.Format() }

// Frames returns the length, or -1 if it is unknown. A truncated FLAC file turns out shorter, and one
// file that ffmpeg reads may turn out shorter or longer.
func (r *Recording) Frames() int64 { return r.frames }

// Read yields the frames that are ready, waiting only for the first.
func (r *Recording) Read(dst audio.Block) (int, error) {
	if r.echoes.output == nil {
		if err := r.startEchoStages(); err != nil {
			return 0, err
		}
	}
	return r.echoes.output.Read(dst)
}

// Notes returns the lines for the user that have arisen since the last call. Call it after Open,
// for how the files were aligned, and after the last Read, for truncation. It must not overlap a Read.
func (r *Recording) Notes() []string {
	notes := r.notes
	r.notes = nil
	for _, f := range r.files {
		all := f.Notes()
		for _, note := range all[min(f.noted, len(all)):] {
			notes = append(notes, printable(f.name)+": "+note)
		}
		f.noted = max(f.noted, len(all))
	}
	return notes
}

// Close closes the files that Open opened.
func (r *Recording) Close() error {
	r.close()
	var err error
	for _, f := range r.files {
		if f.handle != nil {
			err = errors.Join(err, f.handle.Close())
		}
		if f.spool != nil {
			err = errors.Join(err, f.spool.store.Close())
		}
	}
	return err
}

// ReadAll reads source to its end.
func ReadAll(source audio.Source) (audio.Block, error) {
	all := make(audio.Block, source.Format().Channels)
	block := audio.NewBlock(len(all), blockFrames)
	for {
		n, err := source.Read(block)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		for c := range all {
			all[c] = append(all[c], block[c][:n]...)
		}
	}
}

// blockFrames is how much this package reads at a time.
const blockFrames = 4096
