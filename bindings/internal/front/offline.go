package front

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

// Length returns how many frames each track has for a recording of some frames.
func (f *Front) Length(frames int64) int64 {
	rate := int64(f.rate)
	return (frames*int64(cmp.Or(f.options.outRate, f.rate)) + rate - 1) / rate
}

// Separate does to interleaved samples what demix separate does to a file. tracks holds Tracks of Length, one after
// the other, and starts as zeros: silence is not written, so that a spare track takes no memory.
func (f *Front) Separate(tracks, samples []float32) error {
	if !f.options.config.Offline {
		return errors.New("a whole recording needs an offline separator")
	}
	if len(samples) == 0 {
		return errors.New("the input holds no audio")
	}
	if err := f.takeAudio(); err != nil {
		return err
	}
	defer f.audio.Unlock()
	f.stage = ended
	r := recording.OpenSamples(samples, f.rate, f.width)
	defer r.Close()
	err := f.separate(r, &trackSink{samples: tracks, length: int(f.Length(r.Frames()))})
	if err != nil {
		f.abandonRoom()
	}
	if f.open.Err() != nil {
		return ErrClosed
	}
	return err
}

func (f *Front) separate(r *recording.Recording, out *trackSink) error {
	layout, err := f.inspect(r)
	if err != nil {
		return err
	}
	if err := f.start(cmp.Or(f.options.channels, layout.Mics())); err != nil {
		return err
	}
	if err := job.CheckTurnsFit(f.options.turns, float64(r.Frames())/float64(f.rate)); err != nil {
		return fmt.Errorf("turns: %w", err)
	}
	source := recording.Pick(r, f.picked)
	r.TimeReferences(f.picked[f.mics:], f.picked[:f.mics])
	for _, call := range r.CancelCalls(f.picked[:f.mics]) {
		f.events.note(0, fmt.Sprintf("channel %d was heard through loudspeakers, and its echo was taken off channels %s",
			call.Channel+1, job.ChannelList(call.Heard)))
	}
	if f.separator.Surveys() {
		if err := cmp.Or(f.separator.Survey(f.open, source), r.Rewind()); err != nil {
			return err
		}
	}
	if err := f.run(source, out); err != nil {
		return err
	}
	if f.status().Identical {
		return errors.New(status.Identical)
	}
	f.dropSpareTracks(out)
	f.sumUp()
	return f.closeRoom()
}

// inspect chooses the microphones among the channels of a desk, unless the options do.
func (f *Front) inspect(r *recording.Recording) (layout job.Layout, err error) {
	o := f.options
	references, err := job.ReferenceChannels(o.references, f.width)
	if err != nil {
		return layout, err
	}
	uses, err := r.Inspect(f.open, func(float64) {})
	if err != nil || o.channels != "" {
		return layout, err
	}
	layout = job.NewLayout(uses, job.Request{Files: 1, References: references, Sources: o.config.Sources, AllInOne: o.track.IsSelection()})
	for _, note := range layout.Notes() {
		f.events.note(0, note)
	}
	f.events.idleLines = layout.Desk
	return layout, nil
}

func (f *Front) run(source audio.Source, out *trackSink) error {
	sink, flush := resample.Into(out, f.tracks, f.rate, cmp.Or(f.options.outRate, f.rate))
	err := stream.Run(f.open, f.separator, &stream.Job{
		Source: source, Selections: f.options.selects(),
		Tracks: []audio.Sink{sinkFunc(func(all audio.Block) error {
			f.events.unwatched.Add(int64(all.Frames()))
			f.news.Lock()
			f.events.gather()
			f.news.Unlock()
			return sink.Write(f.wanted(all))
		})},
	})
	return cmp.Or(err, f.open.Err(), flush())
}

// dropSpareTracks keeps a track for each microphone, and those of further talkers. Any background moves up behind them.
func (f *Front) dropSpareTracks(out *trackSink) {
	f.news.Lock()
	defer f.news.Unlock()
	made := f.tracks - f.options.beside()
	kept := made
	for f.options.config.Sources == 0 && kept > f.mics && !out.sounded[kept-1] {
		kept--
	}
	if f.options.background && kept < made {
		copy(out.track(kept), out.track(made))
	}
	f.tracks = kept + f.options.beside()
}

type sinkFunc func(audio.Block) error

func (write sinkFunc) Write(b audio.Block) error { return write(b) }

// A trackSink fills tracks that lie one after the other.
type trackSink struct {
	samples    []float32
	length, at int                         // Frames.
	sounded    [stream.MaxSources + 1]bool // [track]: it is not digital silence.
}

func (s *trackSink) track(k int) []float32 { return s.samples[k*s.length:][:s.length] }

func (s *trackSink) Write(tracks audio.Block) error {
	for k, samples := range tracks {
		if vec.Peak(samples) > 0 {
			copy(s.track(k)[s.at:], samples)
			s.sounded[k] = true
		}
	}
	s.at += tracks.Frames()
	return nil
}
