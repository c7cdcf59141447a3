package backdrop

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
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
	if dst.known = f.Knows(); dst.known {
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
func (m *Memory) Save(w io.Writer) error {
	if !m.known {
		return binary.Write(w, binary.LittleEndian, uint16(0))
	}
	err, entry := binary.Write(w, binary.LittleEndian, uint16(m.bins)), plane.NewSet(2, m.bins)
	for i, j := range m.sum.Entries() {
		m.sum.Get(entry, i, j)
		err = errors.Join(err, binary.Write(w, binary.LittleEndian, entry.At(0)), binary.Write(w, binary.LittleEndian, entry.At(1)))
	}
	return err
}

// Load reads what Save wrote for the same rate and microphones. The Memory of no Filter stays empty.
func (m *Memory) Load(r io.Reader) error {
	const most = 1e3 // A trace is about the seconds of backdropMemory.
	var bins uint16
	if err := binary.Read(r, binary.LittleEndian, &bins); err != nil || bins == 0 || m.bins == 0 {
		return err
	}
	entry := plane.NewSet(2, m.bins)
	for i, j := range m.sum.Entries() {
		re, im := entry.Complex(0)
		if err := errors.Join(binary.Read(r, binary.LittleEndian, re), binary.Read(r, binary.LittleEndian, im)); err != nil {
			return err
		}
		if sane := int(bins) == m.bins && vec.Peak(re) < most && vec.Peak(im) < most; !sane {
			return errors.New("its background is impossible")
		}
		m.sum.Put(i, j, entry)
	}
	m.known = true
	return nil
}
