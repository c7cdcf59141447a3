package session

import (
	"cmp"
	"context"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/internal/job"
)

// attachVirtualMic offers the chosen track to other programs. It follows attachListener.
func (s *session) attachVirtualMic(ctx context.Context) (err error) {
	if s.VirtualMic == "" {
		return nil
	}
	if s.virtualMic, err = device.OpenVirtualMic(ctx, s.playback(s.VirtualMic), s.outRate()); err != nil {
		return err
	}
	channel, listen := cmp.Or(s.Track, job.Foreground).Channel(s.separator.Tracks()), s.job.Monitor
	s.job.Monitor = func(tracks, mics audio.Block) {
		listen(tracks, mics)
		_ = s.virtualMic.Write(tracks[channel : channel+1]) // An Output never fails.
	}
	return nil
}

func (s *session) closeVirtualMic() {
	if s.virtualMic != nil {
		s.virtualMic.Close()
	}
}
