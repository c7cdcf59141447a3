package session

import (
	"context"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/feedback"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/liveview"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

// listenFrames is the most audio that a listener takes at once.
const listenFrames = 4096

// A listener plays a track, a selection, a raw microphone or silence, and fades between them.
type listener struct {
	selector *stream.Selector // Of the job's output, then the microphones, then silence.
	sink     audio.Sink
	speaker  *device.Output
	guard    *feedback.Guard // Nil when the audio comes from files.

	silence, played     []float32
	choices, view, mono audio.Block
}

// attachListener applies --listen, and lets keys start playback later.
func (s *session) attachListener(ctx context.Context) error {
	s.playing = liveview.Choice{Track: liveview.None, Mic: liveview.None}
	s.job.Monitor = func(tracks, mics audio.Block) {
		if l := s.listener.Load(); l != nil {
			l.play(tracks, mics[:len(s.channels)])
		}
	}
	if s.Listen == job.NoTrack {
		return nil
	}
	s.playing.Track = s.Listen.Index()
	return s.listen(ctx, s.playing)
}

// listen changes what plays, and opens the speaker if nothing has yet. Calls must not overlap.
func (s *session) listen(ctx context.Context, choice liveview.Choice) (err error) {
	l := s.listener.Load()
	if l == nil {
		if l, err = s.openListener(ctx); err != nil {
			return err
		}
	}
	switch firstMic := s.separator.Tracks() + stream.Selections; {
	case choice.Mic != liveview.None:
		l.selector.Select(firstMic + choice.Mic)
	case choice.Track != liveview.None:
		l.selector.Select(s.channelOf(choice.Track))
	default:
		l.selector.Select(firstMic + len(s.channels))
	}
	s.listener.Store(l)
	return nil
}

// playback describes an output device that is fed from the audio path.
func (s *session) playback(name string) device.Config {
	config := device.Config{Device: name, Rate: s.rate(), Buffer: s.Buffer}
	if s.input.device != nil {
		config.Burst = s.input.device.Burst()
	}
	return config
}

func (s *session) openListener(ctx context.Context) (*listener, error) {
	speaker, err := device.OpenOutput(ctx, s.playback(s.Speaker))
	if err != nil {
		return nil, err
	}
	choices := s.separator.Tracks() + stream.Selections + len(s.channels) + 1
	l := &listener{
		selector: stream.NewSelector(s.rate(), choices), sink: speaker, speaker: speaker,
		silence: make([]float32, listenFrames), played: make([]float32, listenFrames),
		choices: make(audio.Block, choices), view: make(audio.Block, choices), mono: make(audio.Block, 1),
	}
	if s.input.live {
		l.guard = feedback.NewGuard(speaker, s.rate())
		l.sink = l.guard
	}
	return l, nil
}

func (s *session) closeListener() {
	if l := s.listener.Load(); l != nil {
		l.speaker.Close()
	}
}

// play is on the audio path.
func (l *listener) play(tracks, mics audio.Block) {
	for from := 0; from < tracks.Frames(); from += listenFrames {
		to := min(from+listenFrames, tracks.Frames())
		choices := append(tracks.Slice(l.choices, from, to), mics.Slice(l.view, from, to)...)
		l.mono[0] = l.played[:to-from]
		l.selector.Process(l.mono[0], append(choices, l.silence[:to-from]))
		_ = l.sink.Write(l.mono) // An Output never fails.
	}
}
