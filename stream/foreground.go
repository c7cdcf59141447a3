package stream

import (
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/level"
)

const (
	// A track is background if it has been in a turn for over backgroundShare of the last
	// backgroundSeconds, or of all time so far. It stays so until that falls under foregroundShare.
	backgroundSeconds                = 40
	backgroundShare, foregroundShare = 0.8, 0.5

	// patienceSeconds is the least time in turns that makes a track background. Commands are shorter.
	patienceSeconds = 5.5
)

// A foreground chooses the tracks that make up Foreground: all but those that sound all the time.
type foreground struct {
	shares []level.Mean
	faders []fade.Fader
}

func newForeground(rate, tracks int) *foreground {
	f := &foreground{shares: make([]level.Mean, tracks), faders: fade.New(tracks, rate, fadeSeconds)}
	for k := range f.faders {
		f.faders[k].Jump(true)
	}
	return f
}

// follow ends a tick.
func (f *foreground) follow(ts *turns) {
	if len(f.shares) == 1 { // Everyone shares that track.
		return
	}
	for k := range f.shares {
		share, fader, sounds := &f.shares[k], &f.faders[k], 0.0
		if ts.tracks[k].speaking.Load() {
			sounds = 1
		}
		share.Add(sounds, 1.0/ticksPerSecond, backgroundSeconds)
		switch {
		case share.Value > backgroundShare && share.Value*share.Weight > patienceSeconds:
			fader.Open(false)
		case share.Value < foregroundShare:
			fader.Open(true)
		}
	}
}
