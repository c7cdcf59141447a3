package stream

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
)

// outlets lead from the audio path to sinks that all get the same audio.
type outlets struct {
	writers []*conduit.Writer
	live    bool
}

// fanOut starts a goroutine in group for each sink. One that fails calls stop.
func (s *Separator) fanOut(group *errgroup.Group, stop func(), sinks []audio.Sink, channels int) outlets {
	o := outlets{live: s.config.Live}
	capacity := 2 * runFrames
	if o.live {
		capacity = s.config.frames(liveBacklog)
	}
	for _, sink := range sinks {
		w, r := conduit.New(channels, capacity)
		o.writers = append(o.writers, w)
		group.Go(func() error { return drain(sink, r, stop) })
	}
	return o
}

// drain empties r even after the sink has failed, so that the audio path is never left waiting.
func drain(sink audio.Sink, r *conduit.Reader, stop func()) (failure error) {
	for {
		block, err := r.Borrow(context.Background(), runFrames)
		if err != nil {
			return failure
		}
		if failure == nil {
			failure = sink.Write(block)
			if failure != nil {
				stop()
			}
		}
	}
}

func (o outlets) send(b audio.Block) {
	for _, w := range o.writers {
		if o.live {
			w.Offer(b)
		} else {
			_ = w.Write(context.Background(), b) // It fails only if the context ends.
		}
	}
}

func (o outlets) lost() (most int64) {
	for _, w := range o.writers {
		most = max(most, w.Dropped())
	}
	return most
}

func (o outlets) close() {
	for _, w := range o.writers {
		w.Close()
	}
}
