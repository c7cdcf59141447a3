package stream

import (
	"context"
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
)

// A runFilter is the audio path of Run. It takes the separator's latency out of the tracks.
type runFilter struct {
	separator          *Separator
	job                *Job
	tracksOut, micsOut outlets

	tracks               audio.Block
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
		tracks:   audio.NewBlock(channels, frames),
		micsView: make(audio.Block, s.config.channels()), tracksView: make(audio.Block, channels),
	}
}

// run filters all that r yields until it ends or is abandoned. The end of ctx only lifts the pace.
func (f *runFilter) run(ctx, abandoned context.Context, r *conduit.Reader) {
	for {
		mics, err := r.Borrow(abandoned, f.tracks.Frames())
		if err != nil {
			break
		}
		f.micsOut.send(mics)
		f.process(ctx, mics)
		f.separator.intake.workAhead(mics.Frames()) // The tracks are out, and the next block is likely as long.
	}
	f.micsOut.close()

	silence := make([]float32, f.tracks.Frames())
	for left := f.separator.Latency(); left > 0; left -= len(silence) {
		f.process(ctx, slices.Repeat(audio.Block{silence[:min(left, len(silence))]}, f.separator.config.channels()))
	}
	f.separator.EndTurns()
	f.tracksOut.close()
}

func (f *runFilter) process(ctx context.Context, mics audio.Block) {
	n := mics.Frames()
	f.separator.Process(f.tracks.Slice(f.tracksView, 0, n), mics)
	skip := min(n, f.early)
	f.early -= skip
	if skip == n {
		return
	}
	if f.job.Pace > 0 && ctx.Err() == nil {
		f.keepPace()
	}
	tracks := f.tracks.Slice(f.tracksView, skip, n)
	if f.job.Monitor != nil {
		f.job.Monitor(tracks, mics.Slice(f.micsView, skip, n))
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
