package session

import (
	"context"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/feedback"
	"github.com/demix-audio/demix/internal/ui/liveview"
	"github.com/demix-audio/demix/stream"
)

// The channels that a listener's last selection chooses from.
const (
	playSilence = iota
	playTrack
	playFirstMic
)

// A listener plays a track, a raw microphone or silence, and fades between them.
type listener struct {
	tracks  *stream.Selector
	last    *selection
	speaker *device.Output
	guard   *feedback.Guard // Nil when the audio comes from files.

	made                      audio.Block // Silence, and the chosen track.
	choices, tracksView, view audio.Block
}

// attachListener applies --listen, and lets keys start playback later.
func (s *session) attachListener(ctx context.Context) error {
	s.playing = liveview.Choice{Track: liveview.None, Mic: liveview.None}
	s.job.Monitor = func(tracks, mics audio.Block) {
		if l := s.listener.Load(); l != nil {
			l.play(tracks, mics)
		}
	}
	if s.Listen == NoTrack {
		return nil
	}
	s.playing.Track = s.Listen.selected()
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
	switch {
	case choice.Mic != liveview.None:
		l.last.Select(playFirstMic + choice.Mic)
	case choice.Track != liveview.None:
		l.tracks.Select(choice.Track)
		l.last.Select(playTrack)
	default:
		l.last.Select(playSilence)
	}
	s.listener.Store(l)
	return nil
}

func (s *session) openListener(ctx context.Context) (*listener, error) {
	config := device.Config{Device: s.Speaker, Rate: s.rate(), Buffer: s.Buffer}
	if s.input.device != nil {
		config.Burst = s.input.device.Burst()
	}
	speaker, err := device.OpenOutput(ctx, config)
	if err != nil {
		return nil, err
	}
	tracks, choices := s.separator.Tracks(), playFirstMic+len(s.channels)
	l := &listener{
		tracks: stream.NewSelector(s.rate(), tracks), speaker: speaker, made: audio.NewBlock(playFirstMic, selectionFrames),
		choices: make(audio.Block, choices), tracksView: make(audio.Block, tracks), view: make(audio.Block, choices),
	}
	var sink audio.Sink = speaker
	if s.input.live {
		l.guard = feedback.NewGuard(speaker, s.rate())
		sink = l.guard
	}
	l.last = newSelection(s.rate(), choices, playSilence, sink)
	return l, nil
}

func (s *session) closeListener() {
	if l := s.listener.Load(); l != nil {
		l.speaker.Close()
	}
}

// play is on the audio path.
func (l *listener) play(tracks, mics audio.Block) {
	for from := 0; from < tracks.Frames(); from += selectionFrames {
		to := min(from+selectionFrames, tracks.Frames())
		choices := append(l.made.Slice(l.choices, 0, to-from), mics.Slice(l.view, from, to)...)
		l.tracks.Process(choices[playTrack], tracks.Slice(l.tracksView, from, to))
		_ = l.last.Write(choices) // An Output never fails.
	}
}
