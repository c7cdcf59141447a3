package stream

import (
	"context"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
)

// A runFilter is the audio path of Run. It takes the separator's latency out of the tracks.
type runFilter struct {
	separator          *Separator
	job                *Job
	tracksOut, micsOut outlets

	mics, tracks         audio.Block
	micsView, tracksView audio.Block

	early int       // Frames of output still to come that precede the input's first.
	began time.Time // When the first frame of the tracks was ready.
}

func newRunFilter(s *Separator, job *Job) *runFilter {
	frames, channels := runFrames, s.Tracks()
	if job.Selections {
		channels += Selections
	}
	if job.Pace > 0 {
		frames = max(1, s.config.frames(job.Pace))
	}
	return &runFilter{
		separator: s, job: job, early: s.Latency(),
		mics: audio.NewBlock(s.config.channels(), frames), tracks: audio.NewBlock(channels, frames),
		micsView: make(audio.Block, s.config.channels()), tracksView: make(audio.Block, channels),
	}
}

// run filters all that r yields until it ends or is abandoned. The end of ctx only lifts the pace.
func (f *runFilter) run(ctx, abandoned context.Context, r *conduit.Reader) {
	for {
		n, err := r.Read(abandoned, f.mics)
		if err != nil {
			break
		}
		f.micsOut.send(f.mics.Slice(f.micsView, 0, n))
		f.process(ctx, n)
	}
	f.micsOut.close()

	for _, channel := range f.mics {
		clear(channel)
	}
	for left := f.separator.Latency(); left > 0; left -= f.mics.Frames() {
		f.process(ctx, min(left, f.mics.Frames()))
	}
	f.separator.voices.turns.finish(f.separator.report)
	f.tracksOut.close()
}

// process filters the first n frames of f.mics.
func (f *runFilter) process(ctx context.Context, n int) {
	f.separator.Process(f.tracks.Slice(f.tracksView, 0, n), f.mics.Slice(f.micsView, 0, n))
	skip := min(n, f.early)
	if f.early -= skip; skip == n {
		return
	}
	if f.job.Pace > 0 && ctx.Err() == nil {
		f.keepPace()
	}
	tracks := f.tracks.Slice(f.tracksView, skip, n)
	if f.job.Monitor != nil {
		f.job.Monitor(tracks, f.mics.Slice(f.micsView, skip, n))
	}
	f.tracksOut.send(tracks)
	f.job.done.Add(int64(n - skip))
	f.job.lost.Store(max(f.tracksOut.lost(), f.micsOut.lost()))
}

// keepPace sleeps until the next frame of the tracks is due.
func (f *runFilter) keepPace() {
	if f.began.IsZero() {
		f.began = time.Now()
	}
	time.Sleep(time.Until(f.began.Add(f.separator.config.duration(f.job.Done()))))
}
