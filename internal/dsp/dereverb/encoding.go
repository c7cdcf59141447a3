package dereverb

import (
	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// Write puts the latest gains, as docs/files.md describes. Any goroutine may call it.
func (f *Filter) Write(w *stored.Writer) {
	f.kept.Show(func(g *gains) {
		if !g.knows {
			w.Put(uint16(0))
			return
		}
		w.Put(uint16(f.taps))
		length, own := plane.New(f.hop), plane.NewSet(g.mics[0].Len(), f.hop)
		for _, inBand := range g.mics {
			own.Fit(inBand)
			own.Power(length)
			plane.Sqrt(length, length)
			w.Put(length)
			w.PutRounded(own, length)
		}
	})
}

// Read returns, for each microphone, the gains that Write put for the same rate and microphones, or nil if it had none.
func (f *Filter) Read(r *stored.Reader) (loaded []plane.Set) {
	const longest = 1e6
	var taps uint16
	r.Get(&taps)
	if taps == 0 || !r.Require(int(taps) == f.taps) {
		return nil
	}
	length := plane.New(f.hop)
	for m, own := range f.first {
		loaded = append(loaded, plane.NewSet(own.Len(), f.hop))
		r.GetWithin(length, 0, longest)
		r.GetRounded(loaded[m], length)
	}
	return loaded
}

// Start begins from what Read returned, before any audio.
func (f *Filter) Start(loaded []plane.Set) {
	f.kept.Show(func(kept *gains) {
		for m, own := range loaded {
			f.first[m].Fit(own)
			f.matrix.SetRow(m, f.first[m])
			kept.mics[m].Copy(f.first[m])
			f.knows, kept.knows = true, true
		}
	})
}
