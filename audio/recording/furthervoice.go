package recording

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
)

// hasFurtherVoice reports whether a call's recording has a voice that none of the sides has. One that only
// talks over them hardly raises the level, but its harmonics fall between theirs. Phases are not compared,
// since a codec does not keep them.
func hasFurtherVoice(ctx context.Context, mix party, sides []party) (bool, error) {
	const (
		fainter    = 12   // dB under the loud cells, down to which frames count.
		leastShare = 0.25 // Of a frame's magnitudes.

		// So many frames within voiceCells are no chance, if the pitch glides in some, as that of a chime does not.
		fewestFrames, framesPerGlide, voiceCells = 8, 4, 2 * cellsPerSecond
	)
	meter := newPitchMeter()
	var readers []*partyReader
	defer func() {
		for _, r := range readers {
			r.proxy.close()
		}
	}()
	for _, p := range append([]party{mix}, sides...) {
		r, err := newPartyReader(ctx, p, mix.levels, meter)
		readers = append(readers, r)
		if err != nil {
			return false, err
		}
	}
	own, explained := readers[0], make([]float32, len(meter.magnitudes))
	var frames, glides []int // Recent cells.
	var before pitch
	for cell, loud := 0, mix.levels.loud()-fainter; cell < len(mix.levels); cell += voiceStep {
		if int(mix.levels[cell]) <= loud {
			continue
		}
		clear(explained)
		for _, side := range readers[1:] {
			side.raise(explained, cell)
		}
		own.analyse(cell)
		for _, r := range readers {
			if err := cmp.Or(ctx.Err(), r.err); err != nil {
				return false, err
			}
		}
		all := meter.measure(own.spectrum).magnitude
		own.keepOver(explained)
		now := meter.measure(own.spectrum)
		if now.magnitude <= leastShare*all {
			continue
		}
		if len(frames) > 0 && frames[len(frames)-1] == cell-voiceStep && now.glidesFrom(before) {
			glides = append(glides, cell)
		}
		frames, before = append(frames, cell), now
		old := func(c int) bool { return c <= cell-voiceCells }
		frames, glides = slices.DeleteFunc(frames, old), slices.DeleteFunc(glides, old)
		if len(frames) >= fewestFrames && framesPerGlide*len(glides) >= len(frames) {
			return true, nil
		}
	}
	return false, nil
}

// A partyReader gives the spectra of a party at the cells of the call's recording.
type partyReader struct {
	party
	proxy *proxy
	meter pitchMeter
	lag   int     // Cells by which the recording is later.
	gain  float32 // Of its power in the recording.
	err   error   // The first.

	spectrum xcorr.Spectrum
	samples  []float32
	scratch  []byte
}

// newPartyReader returns one whose proxy needs closing, even if it fails.
func newPartyReader(ctx context.Context, p party, mix levels, meter pitchMeter) (r *partyReader, err error) {
	lag, gain := p.levels.placeIn(mix)
	r = &partyReader{
		party: p, meter: meter, lag: lag, gain: float32(math.Pow(10, float64(gain)/10)),
		spectrum: xcorr.NewSpectrum(voiceFrameSize / 2), samples: make([]float32, voiceFrameSize), scratch: make([]byte, voiceFrameSize),
	}
	r.proxy, err = newProxy(ctx, p.file, p.rate, p.channels, func(float64) {})
	return r, err
}

func (r *partyReader) analyse(cell int) {
	cell -= r.lag
	if r.cells != nil {
		nearest := max(0, min(len(r.cells)-1, cell))
		cell += r.cells[nearest] - nearest
	}
	r.err = cmp.Or(r.err, r.proxy.read(r.samples, r.scratch, int64(cell)*cellFrames+(cellFrames-voiceFrameSize)/2))
	r.meter.frames.Transform(r.spectrum, r.samples, r.meter.taper)
}

func (r *partyReader) power(bin int) float32 {
	re, im := r.spectrum.Re[bin], r.spectrum.Im[bin]
	return r.gain * (re*re + im*im)
}

// raise raises each bin of dst to the power that the party has there, around a cell.
func (r *partyReader) raise(dst []float32, cell int) {
	for near := cell - voiceStep; near <= cell+voiceStep; near += voiceStep {
		r.analyse(near)
		for k := range dst {
			dst[k] = max(dst[k], r.power(k))
		}
	}
}

// keepOver leaves only those bins of the spectrum that are far over some powers, at the gain that fits them best.
func (r *partyReader) keepOver(powers []float32) {
	const over, mostLift = 10, 16 // Ratios of power: more than a call's tone adds, and than its gain control does.
	var shared float64
	for k, power := range powers {
		shared += math.Sqrt(float64(power) * float64(r.power(k)))
	}
	fit := shared / max(math.SmallestNonzeroFloat32, float64(sumOf(powers)))
	least := over * float32(max(1, min(mostLift, fit*fit)))
	for k, power := range powers {
		if r.power(k) < least*power {
			r.spectrum.Re[k], r.spectrum.Im[k] = 0, 0
		}
	}
}
