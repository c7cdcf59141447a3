// Package front is what the C library does, in Go: it runs a stream.Separator on interleaved samples,
// with options and events that are the command's.
package front

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

// ErrClosed is what every method returns after Close.
var ErrClosed = errors.New("the separator has been closed")

// A stage is how far the audio has come.
type stage int

const (
	fresh stage = iota
	running
	ended
)

// A Front is one stream, or one finished recording. Any goroutine may call any method.
type Front struct {
	options     *options
	rate, width int // Of the input.

	open  context.Context // Until Close.
	close context.CancelFunc

	// audio is held by whatever counts as a call to Process. Nothing but Close waits for it.
	audio  sync.Mutex
	stage  stage
	blocks blocks

	// news guards the rest, which never changes while a stream runs, but for the events.
	news      sync.Mutex
	separator *stream.Separator // Nil offline, until the microphones are chosen.
	picked    []int             // The input's channels that are microphones, and then the references.
	mics      int
	tracks    int // That the caller gets.
	names     timeline.Names
	followed  string      // The person whose track is wanted.
	view      audio.Block // For wanted.
	settled   bool        // The names are final.
	events    events
	room      *job.Room // That of the options, while it is claimed.
}

// New returns a Front for Process or, if it is offline, for Separate. Options are such as "sources=2".
func New(rate, channels int, items []string, offline bool) (*Front, error) {
	if err := pcm.Check(audio.Format{Rate: rate, Channels: channels}); err != nil {
		return nil, err
	}
	o, err := parseOptions(items, offline)
	if err != nil {
		return nil, err
	}
	f := &Front{options: o, rate: rate, width: channels, tracks: stream.MaxSources + o.beside()}
	if o.track != job.NoTrack {
		f.tracks = 1 + o.beside()
	}
	f.open, f.close = context.WithCancel(context.Background())
	f.view = make(audio.Block, f.tracks)
	if offline {
		return f, nil
	}
	if err := f.start(o.channels); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.blocks = newBlocks(f)
	return f, nil
}

// start makes the separator, for a list of microphones, and tells it what is known of the room and the people.
func (f *Front) start(channels string) error {
	if err := f.newSeparator(channels); err != nil {
		return err
	}
	if err := f.openRoom(); err != nil {
		return err
	}
	return f.introducePeople()
}

func (f *Front) introducePeople() (err error) {
	var names []string
	o := f.options
	switch {
	case o.voices != "":
		names, _, err = job.Voices{Dir: o.voices}.Enrol(f.open, f.separator)
	case o.turns != nil:
		if names, err = job.FollowTurns(f.separator, o.turns); err != nil {
			return fmt.Errorf("turns: %w", err)
		}
	}
	if err != nil || o.track != job.Person {
		return err
	}
	f.news.Lock()
	defer f.news.Unlock()
	f.followed, err = job.Follow(f.separator, o.trackText, names)
	return err
}

func (f *Front) newSeparator(channels string) (err error) {
	f.news.Lock()
	defer f.news.Unlock()
	o, c := f.options, f.options.config
	if f.picked, f.mics, err = job.PickChannels(channels, o.references, f.width); err != nil {
		return err
	}
	if o.array != nil {
		if c.Geometry, err = o.array.Pick(f.width, f.picked[:f.mics], f.picked[f.mics:]); err != nil {
			return err
		}
	}
	c.Rate, c.Mics, c.References = f.rate, f.mics, len(f.picked)-f.mics
	c.ExtraTracks = c.Offline || o.track != job.NoTrack // A stream of all tracks keeps one for each microphone.
	c.ForegroundOnly = o.track.InForeground()
	if f.separator, err = stream.New(c); err != nil {
		return err
	}
	f.events.follow(f)
	switch tracks := f.separator.Tracks(); {
	case o.track == job.NoTrack:
		f.tracks = tracks + o.beside()
	case int(o.track) > tracks:
		return fmt.Errorf("there is no track %s: choose 1 to %d, or loudest or foreground", o.track, tracks)
	}
	return nil
}

// wanted returns, until the next call, the caller's tracks of the separator's and any selections.
func (f *Front) wanted(all audio.Block) audio.Block {
	tracks, selections := all[:f.separator.Tracks()], all[f.separator.Tracks():]
	if track := f.options.track; track != job.NoTrack {
		tracks = all[track.Channel(len(tracks)):][:1]
	}
	if !f.options.background {
		return tracks
	}
	return append(append(f.view[:0], tracks...), selections[stream.NoiseSelection])
}

// takeAudio locks f.audio, unless it fails.
func (f *Front) takeAudio() error {
	free := f.audio.TryLock()
	switch {
	case f.open.Err() != nil:
		if free {
			f.audio.Unlock()
		}
		return ErrClosed
	case !free:
		return errors.New("another thread is giving this separator audio: give each thread its own")
	case f.stage == ended:
		f.audio.Unlock()
		return errors.New("the audio has ended: make a new separator for more")
	}
	return nil
}

// Channels returns how many samples a frame of the input has.
func (f *Front) Channels() int { return f.width }

// Tracks returns how many the caller gets. Until Separate has returned, that is the most that it may write.
func (f *Front) Tracks() int {
	if f.options.config.Offline {
		f.news.Lock()
		defer f.news.Unlock()
	}
	return f.tracks
}

// Latency returns the frames by which the tracks of Process run behind. Those of Separate are aligned.
func (f *Front) Latency() int {
	if f.options.config.Offline {
		return 0
	}
	return f.separator.Latency()
}

// A Track describes one of the caller's.
type Track struct {
	Name                  string
	Speaking              bool
	Level                 float64
	Azimuth, UsualAzimuth float64 // NaN unless they are known.
}

// Track describes one, counting from 0.
func (f *Front) Track(k int) (Track, error) {
	f.news.Lock()
	defer f.news.Unlock()
	track, chosen := Track{Azimuth: math.NaN(), UsualAzimuth: math.NaN()}, f.options.track
	switch {
	case f.separator == nil:
		return track, errNothingYet
	case k < 0 || k >= f.tracks:
		return track, fmt.Errorf("there is no track %d: they count from 0 to %d", k, f.tracks-1)
	case f.options.background && k == f.tracks-1:
		track.Name = job.NoiseName
		return track, nil
	case chosen.IsSelection():
		track.Name = cmp.Or(f.followed, "track-"+chosen.String())
		return track, nil
	}
	k += max(0, chosen.Index())
	stats := f.separator.Stats().Tracks[k]
	track.Name, track.Speaking, track.Level = f.namesNow().Of(k), stats.Speaking, stats.Level
	if stats.Bearing.Known {
		track.Azimuth, track.UsualAzimuth = stats.Bearing.Latest, stats.Bearing.Usual
	}
	return track, nil
}

var errNothingYet = errors.New("nothing has been separated yet")

func (f *Front) namesNow() timeline.Names {
	if !f.options.named() || f.settled {
		return f.names
	}
	return job.TrackNames(f.separator.People(), f.separator.Tracks())
}

func (f *Front) status() status.Status {
	now := status.Status{Stats: f.separator.Stats(), Rate: f.rate, Channels: f.picked[:f.mics]}
	now.Identical = now.Identical && f.options.config.Denoise == 0 // Mono can be denoised.
	now.Done = now.Duration(max(0, now.Frames-int64(f.separator.Latency())))
	return now
}

// Close stops any Separate, waits for it, and saves the room of the options.
func (f *Front) Close() error {
	f.close()
	f.audio.Lock()
	defer f.audio.Unlock()
	if f.separator == nil {
		return nil
	}
	defer f.separator.Close()
	return f.closeRoom()
}
