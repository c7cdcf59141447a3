// Package mel turns sound at any rate into the frames that the speech and voice models read.
//
// A frame holds the log power of 64 triangular bands from 60 to 7600 Hz, evenly spaced on the mel scale. Bands
// above the Nyquist frequency hold silence. Only the functions named New allocate.
package mel

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/neural"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// Bands is the number of bands in a frame.
	Bands = 64

	// FrameSeconds is the time from one frame to the next. Each frame covers twice as long.
	FrameSeconds = frameMilliseconds / 1000.0

	frameMilliseconds = 16
	lowestHz          = 60
	highestHz         = 7600

	// The bounds of a band's power.
	silence = 1e-20
	loudest = 1e30
)

// A Frame is the natural logarithm of each band's power. The powers add up to the sound's mean square.
type Frame [Bands]float32

// Centre returns the frequency, in Hz, at which a band peaks. It starts at Centre(band-1) and ends at Centre(band+1).
func Centre(band int) float64 {
	low, high := math.Log1p(lowestHz/700.0), math.Log1p(highestHz/700.0)
	return 700 * math.Expm1(low+(high-low)*float64(band+1)/(Bands+1))
}

// A Filterbank converts the bins of one kind of spectrum to bands. Goroutines may share it.
type Filterbank struct {
	bands [Bands]vec.Run // Each has a triangle's mean over each bin, so that bins may be wider than bands.
	runs  *vec.Runs
	bins  int // Those that any band covers.
}

// NewFilterbank returns a Filterbank for spectra of some bins, of which bin k is centred on k·binHz.
func NewFilterbank(bins int, binHz float64) *Filterbank {
	f := new(Filterbank)
	for band := range f.bands {
		low, peak, high := Centre(band-1), Centre(band), Centre(band+1)
		areaBelow := func(bin int) float64 {
			hz := (float64(bin) - 0.5) * binHz
			rising, falling := min(max(hz, low), peak)-low, high-min(max(hz, peak), high)
			return rising*rising/(2*(peak-low)) - falling*falling/(2*(high-peak))
		}
		f.bins = min(int(high/binHz+0.5)+1, bins)
		first := min(int(low/binHz+0.5), f.bins)
		heights := make([]float32, f.bins-first)
		for i := range heights {
			heights[i] = float32((areaBelow(first+i+1) - areaBelow(first+i)) / binHz)
		}
		f.bands[band] = vec.Run{First: first, Weights: heights}
	}
	f.runs = vec.NewRuns(f.bands[:], f.bins)
	return f
}

// Bins returns how many bins, from the first on, Frame reads.
func (f *Filterbank) Bins() int { return f.bins }

// Frame sets dst from a power spectrum. The models ignore its scale, as long as that stays the same and
// keeps speech above 1e-12. A band that is not finite counts as silent.
func (f *Filterbank) Frame(dst *Frame, power []float32) {
	f.runs.Dots(dst[:], power)
	if sound := vec.Peak(dst[:]) < loudest; !sound {
		for band, sum := range dst {
			if sound := sum < loudest; !sound {
				dst[band] = 0
			}
		}
	}
	plane.AtLeast(dst[:], dst[:], 0)
	plane.Affine(dst[:], dst[:], 1, silence)
	neural.Log(dst[:])
}

// A Spreader interpolates a value for each band into one for each bin. The first and the last band also serve the
// bins beyond them. Goroutines may share it.
type Spreader struct{ basis *plane.Basis }

// NewSpreader takes the arguments of NewFilterbank. The bins are a multiple of plane.Width.
func NewSpreader(bins int, binHz float64) Spreader {
	shares, top := plane.NewSet(Bands, bins), min(int(Centre(Bands-1)/binHz+0.5), bins)
	first, peak := shares.At(0), min(int(Centre(1)/binHz+1.5), top)
	plane.Fill(first, 1)
	for band, t := range NewFilterbank(bins, binHz).bands[1:] {
		own := shares.At(band + 1)
		copy(own[t.First:], t.Weights)
		clear(own[top:])
		vec.MulAdd(first, own, -1) // Neighbouring triangles add up to one.
	}
	clear(first[peak:])
	for bin := top; bin < bins; bin++ {
		shares.At(Bands - 1)[bin] = 1
	}
	return Spreader{plane.NewBasis(shares)}
}

// Spread sets the bins of dst.
func (s Spreader) Spread(dst []float32, values *[Bands]float32) { s.basis.Combine(dst, values[:]) }

// A Normaliser makes frames independent of their level, by measuring them against a decaying peak.
// The zero value has heard only silence.
type Normaliser struct {
	peak float32 // Above lowestPeak.
}

// These are in nepers of power.
const (
	peakDecay  = 0.05 // For each frame: 14 dB a second.
	depth      = 14   // How far below the peak a band can read: 61 dB.
	lowestPeak = -20*math.Ln10 + depth
)

// Step sets dst to the frame's bands, on a scale from -1 for silence to 1 for the peak. It returns how far
// the peak rose, on the same scale.
func (n *Normaliser) Step(dst *[Bands]float32, frame *Frame) (rise float32) {
	const scale = 2.0 / depth
	before := n.peak + lowestPeak
	peak := max(before-peakDecay, lowestPeak)
	peak = max(peak, vec.Highest(frame[:], 1))
	n.peak = peak - lowestPeak
	plane.Affine(dst[:], frame[:], scale, 1-peak*scale)
	plane.AtLeast(dst[:], dst[:], -1)
	return (peak - before) * scale
}
