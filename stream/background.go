package stream

import (
	"io"

	"github.com/demix-audio/demix/internal/dsp/backdrop"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stored"
)

// A background is what a foreground has learned, as a room file holds it.
type background struct {
	tracks [MaxSources]storedShare
	source backdrop.Memory
}

type storedShare struct {
	Share, Seconds float32
	Background     bool
}

func (f *foreground) newBackground() (b background) {
	if f.filter != nil {
		b.source = f.filter.NewMemory()
	}
	return b
}

func (f *foreground) remember(dst *background) {
	for k, share := range f.shares {
		dst.tracks[k] = storedShare{float32(share.Value), float32(share.Weight), f.background[k]}
	}
	if f.filter != nil {
		f.filter.Remember(&dst.source)
	}
}

// recall comes before any audio, and leaves the background out from its first sample.
func (f *foreground) recall(b *background) {
	for k := range f.shares {
		stored := b.tracks[k]
		f.shares[k], f.background[k] = level.Mean{Value: float64(stored.Share), Weight: float64(stored.Seconds)}, stored.Background
	}
	if f.filter != nil {
		f.filter.Recall(&b.source)
	}
	f.choose(false)
	for i := range f.faders {
		f.faders[i].Jump(f.faders[i].Target > 0)
	}
	f.kept.Show(f.remember)
}

func (b *background) save(to io.Writer) error {
	w := stored.Writer{To: to}
	w.Put(b.tracks)
	b.source.Save(&w)
	return w.Err
}

func (b *background) load(from io.Reader) error {
	r := stored.Reader{From: from}
	r.Get(&b.tracks)
	for _, t := range b.tracks {
		r.Require(t.Share >= 0 && t.Share <= 1 && t.Seconds >= 0 && t.Seconds <= backgroundSeconds)
	}
	b.source.Load(&r)
	return r.Err
}
