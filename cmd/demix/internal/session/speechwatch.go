package session

import (
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/cmd/demix/internal/session/transcribe"
	"github.com/demix-audio/demix/stream"
)

// A speechWatch tells a cutter whenever a track's talk time has grown. The tracks only pace it.
type speechWatch struct {
	*session
	cutter *transcribe.LiveCutter
	active [stream.MaxSources]time.Duration
	frames int // Since the last look.
}

func (w *speechWatch) Write(tracks audio.Block) error {
	const looksPerSecond = 25
	w.frames += tracks.Frames()
	if w.frames < w.rate()/looksPerSecond {
		return nil
	}
	stats := w.separator.Stats()
	for k, track := range stats.Tracks {
		if track.Active != w.active[k] {
			w.cutter.Spoke(k, stats.Frames)
		}
		w.active[k] = track.Active
	}
	w.frames = 0
	return nil
}
