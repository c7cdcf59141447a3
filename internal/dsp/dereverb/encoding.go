package dereverb

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// unit is what the length of a microphone's stored gains in a bin is scaled to.
const unit = math.MaxInt16

// Save writes the latest gains, as docs/files.md describes. Any goroutine may call it.
func (f *Filter) Save(w io.Writer) (err error) {
	f.kept.Show(func(g *gains) {
		if !g.knows {
			err = binary.Write(w, binary.LittleEndian, uint16(0))
			return
		}
		err = binary.Write(w, binary.LittleEndian, uint16(f.taps))
		length, rounded := plane.New(f.hop), make([]int16, g.mics[0].Len()*f.hop)
		for _, own := range g.mics {
			own.Power(length)
			plane.Sqrt(length, length)
			for i := range rounded {
				rounded[i] = int16(math.Round(float64(unit * own.At(i / f.hop)[i%f.hop] / max(length[i%f.hop], 1e-9))))
			}
			err = errors.Join(err, binary.Write(w, binary.LittleEndian, length), binary.Write(w, binary.LittleEndian, rounded))
		}
	})
	return err
}

// Load starts from what Save wrote for the same rate and microphones, before any audio. After an error
// nothing has changed.
func (f *Filter) Load(r io.Reader) error {
	const longest = 1e6
	var taps uint16
	if err := binary.Read(r, binary.LittleEndian, &taps); err != nil || taps == 0 {
		return err
	}
	lengths, rounded := make([][]float32, len(f.mics)), make([][]int16, len(f.mics))
	for m, own := range f.mics {
		lengths[m], rounded[m] = make([]float32, f.hop), make([]int16, own.Len()*f.hop)
		if err := errors.Join(binary.Read(r, binary.LittleEndian, lengths[m]), binary.Read(r, binary.LittleEndian, rounded[m])); err != nil {
			return err
		}
		if sane := int(taps) == f.taps && vec.Peak(lengths[m]) < longest; !sane {
			return errors.New("its late echoes are impossible")
		}
	}
	f.kept.Show(func(kept *gains) {
		for m, own := range f.mics {
			for i, v := range rounded[m] {
				own.At(i / f.hop)[i%f.hop] = float32(v) / unit * lengths[m][i%f.hop]
			}
			f.first[m].Copy(own)
			kept.mics[m].Copy(own)
		}
		f.knows, kept.knows = true, true
	})
	return nil
}
