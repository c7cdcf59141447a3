package backdrop

import (
	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// A Memory is what a Filter has learned of the backdrop. The zero value is that of no Filter.
type Memory struct {
	bins  int
	sum   plane.Hermitian
	known bool
}

// NewMemory returns one that knows nothing, and suits f.
func (f *Filter) NewMemory() Memory {
	bins := len(f.model.share)
	return Memory{bins: bins, sum: plane.NewHermitian(f.model.mics, bins)}
}

// Knows reports whether f has heard enough of the backdrop to filter it.
func (f *Filter) Knows() bool { return f.model.heard >= youth }

// Remember fills a Memory that suits f.
func (f *Filter) Remember(dst *Memory) {
	dst.known = f.Knows()
	if dst.known {
		dst.sum.Copy(f.model.backdrop.sum)
	}
}

// Recall is the reverse of Remember.
func (f *Filter) Recall(m *Memory) {
	if m.known {
		f.model.backdrop.sum.Copy(m.sum)
		f.model.heard = youth
	}
}

// Save writes the number of bins, or zero if nothing is known, and then the covariance.
func (m *Memory) Save(w *stored.Writer) {
	if !m.known {
		w.Put(uint16(0))
		return
	}
	w.Put(uint16(m.bins))
	entries := stored.Entries(m.sum, m.bins)
	for i := range entries.Len() {
		w.Put(entries.At(i))
	}
}

// Load reads what Save wrote for the same rate and microphones. The Memory of no Filter stays empty.
func (m *Memory) Load(r *stored.Reader) {
	const most = 1e3 // A trace is about the seconds of backdropMemory.
	var bins uint16
	r.Get(&bins)
	if bins == 0 || m.bins == 0 || !r.Require(int(bins) == m.bins) {
		return
	}
	entries := stored.NewEntries(m.sum.Order, m.bins)
	for i := range entries.Len() {
		r.GetWithin(entries.At(i), -most, most)
	}
	stored.SetEntries(m.sum, entries)
	m.known = r.Err == nil
}
