package dereverb

import (
	"io"

	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// Save writes the latest gains, as docs/files.md describes. Any goroutine may call it.
func (f *Filter) Save(to io.Writer) error {
	w := stored.Writer{To: to}
	f.kept.Show(func(g *gains) {
		if !g.knows {
			w.Put(uint16(0))
			return
		}
		w.Put(uint16(f.taps))
		length := plane.New(f.hop)
		for _, own := range g.mics {
			own.Power(length)
			plane.Sqrt(length, length)
			w.Put(length)
			w.PutRounded(own, length)
		}
	})
	return w.Err
}

// Load starts from what Save wrote for the same rate and microphones, before any audio. After an error
// nothing has changed.
func (f *Filter) Load(from io.Reader) error {
	const longest = 1e6
	r, taps := stored.Reader{From: from}, uint16(0)
	r.Get(&taps)
	if taps == 0 || !r.Require(int(taps) == f.taps) {
		return r.Err
	}
	loaded, length := make([]plane.Set, len(f.mics)), plane.New(f.hop)
	for m, own := range f.mics {
		loaded[m] = plane.NewSet(own.Len(), f.hop)
		r.GetWithin(length, 0, longest)
		r.GetRounded(loaded[m], length)
	}
	if r.Err != nil {
		return r.Err
	}
	f.kept.Show(func(kept *gains) {
		for m, own := range loaded {
			f.mics[m].Copy(own)
			f.first[m].Copy(own)
			kept.mics[m].Copy(own)
		}
		f.knows, kept.knows = true, true
	})
	return nil
}
