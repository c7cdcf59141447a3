package echo

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The textbook's Kalman filter takes bins and hops as independent. Windows and overlap make them
// not, and these weights, found by trial on speech and music, allow for that.
const (
	doubtWeight  = 0.5  // Of the error that the filter's variance predicts.
	noiseWeight  = 0.3  // Of the error that was measured.
	learnedShare = 0.28 // Of the step, by which the variance falls.
	mostLearned  = 0.9  // Of the variance, in one hop.
	noiseMemory  = 0.35 // The share of the error's power that is kept for the next hop.
)

const (
	// pathWander is the share of a filter's power that it may drift by in a second, without evidence.
	pathWander = 6e-6

	// The error in later partitions is expected to fall as the echo in a room with an RT60 of 0.67 s does,
	// after a step down from the direct sound.
	tailDecayDB, tailShare = 90, 0.4

	// Every bin is taken to have a share of the error's mean power. Where audio from a lower rate has nothing,
	// leakage would otherwise outweigh all evidence. The test takes less, or it would hear only a chord's notes.
	leastWeighed = 3e-3
	leastTested  = 1e-4

	// wildestTap is 60 dB over unity. A filter that gets there has failed, and starts again.
	wildestTap = 1000
)

// Cutting a correction to a partition's length spreads each bin over its neighbours, with a power that
// falls as the distance squared. So a bin beside a loud note must learn as warily as if it held that
// much of the note. Otherwise a held chord makes the filter diverge.
const spreadBins, spreadShare = 48, 0.02

// spread smooths over five bins, and has those long tails.
var spread = func() []float32 {
	kernel := make([]float32, 2*spreadBins+1)
	copy(kernel[spreadBins-2:], []float32{1. / 16, 4. / 16, 6. / 16, 4. / 16, 1. / 16})
	for i := range kernel {
		distance := float32(i-spreadBins) / 2 // A partition resolves two bins.
		kernel[i] += spreadShare / (1 + distance*distance)
	}
	return kernel
}()

// A path learns the way from the loudspeakers to one microphone, with a partitioned frequency-domain
// Kalman filter (Enzner and Vary, 2006; Kuech, Mabande and Enzner, 2014). A talker makes the error
// large in their bins, which slows learning just there, so double talk needs no detector.
//
// The variance starts at zero, and is raised only by evidence of an echo that is not cancelled.
// That one rule serves the start, a path that changes, and a reference that is never heard.
type path struct {
	*grid
	taps     [][][]float32    // [1][reference][tap], as the convolver takes them.
	spectra  []spectrum       // Of the taps, for each partition of each reference.
	variance audio.Block      // Of the error in each bin of those.
	noise    []float32        // The recent power of the error in each bin.
	tests    []*whitenessTest // For each reference.
	active   bool             // There has been evidence.
}

func newPath(g *grid) *path {
	count := g.References * g.partitions
	p := &path{
		grid: g, taps: [][][]float32{audio.NewBlock(g.References, g.taps())}, spectra: newSpectra(count, g.size),
		variance: audio.NewBlock(count, g.bins), noise: make([]float32, g.bins),
	}
	for range g.References {
		p.tests = append(p.tests, newWhitenessTest(g))
	}
	return p
}

func (p *path) tapsOf(i int) []float32 {
	return p.taps[0][i/p.partitions][i%p.partitions*p.partition:][:p.partition]
}

// follow multiplies the filter by a change. The taps catch up when it next learns.
func (p *path) follow(w *workspace, change spectrum) {
	for _, filter := range p.spectra {
		filter.multiply(change, w.product)
	}
}

// measure leaves the error of the last two hops and its weights in the workspace, if there is anything to
// learn from them.
func (p *path) measure(w *workspace, played *playback, heard []float32) bool {
	clear(w.product)
	for i := 0; p.active && i < len(p.spectra); i++ {
		w.product.addProduct(p.spectra[i], played.inputs[i])
	}
	w.observe(w.err, heard, w.product)
	blendPower(p.noise, p.noise, w.err, noiseMemory)
	raise(p.noise, p.noise, leastTested)
	for r, test := range p.tests {
		for band, level := range test.measure(played.of(r*p.partitions), w.err, p.noise) {
			if level > 0 {
				p.doubt(r, band, level)
			}
		}
	}
	if p.active {
		p.weigh(w, played, p.noise)
	}
	return p.active
}

// improve follows measure, for each partition.
func (p *path) improve(w *workspace, played *playback, i int) {
	correct(p.variance[i], p.spectra[i], played.of(i), w.err, w.weight, float32(pathWander*p.hopSeconds()))
	taps := p.tapsOf(i)
	vec.Scale(taps, w.inverse(p.spectra[i]), 1/float32(p.size)) // This drops what wrapped around.
	if !(vec.Peak(taps) < wildestTap) {
		clear(taps)
		clear(p.variance[i])
	}
	p.transform(w, i)
}

// raise sets dst to x, or to a share of its mean where that is more.
func raise(dst, x []float32, share float32) {
	plane.AtLeast(dst, x, share*plane.Sum(x)/float32(len(x)))
}

// doubt raises the variance in one band of one reference's filter.
func (p *path) doubt(r, band int, level float64) {
	p.active = true
	fall := math.Pow(10, -tailDecayDB*2*p.hopSeconds()/10)
	for i := range p.partitions {
		variance, least := p.variance[r*p.partitions+i][p.bands[band]:p.bands[band+1]], float32(level)
		for k, v := range variance {
			if v < least {
				variance[k] = least
			}
		}
		level *= fall
		if i == 0 {
			level *= tailShare
		}
	}
}

// weigh sets the workspace's weights to the inverse of the error's expected power in each bin.
func (p *path) weigh(w *workspace, played *playback, noise []float32) {
	const reach = spreadBins
	expected := w.padded[reach:][:p.bins]
	raise(expected, noise, leastWeighed)
	vec.Scale(expected, expected, noiseWeight/doubtWeight)
	for i, variance := range p.variance {
		addProducts(expected, variance, played.of(i).power)
	}
	vec.Scale(expected, expected, doubtWeight)
	for k := range reach { // The spectrum is mirrored at its ends.
		w.padded[reach-1-k], w.padded[reach+p.bins+k] = expected[k+1], expected[p.bins-1-k]
	}
	clear(w.weight)
	vec.FIR(w.weight, w.padded, spread)
	invert(w.weight)
}

// transform sets a partition's spectrum from its taps.
func (p *path) transform(w *workspace, i int) {
	clear(w.signal[copy(w.signal, p.tapsOf(i)):])
	w.forward(p.spectra[i], w.signal)
}

// shift makes up for a reference that now comes later by the given frames.
func (p *path) shift(w *workspace, frames int) {
	for _, taps := range p.taps[0] {
		if n := min(max(frames, -frames), len(taps)); frames > 0 {
			clear(taps[copy(taps, taps[n:]):])
		} else {
			copy(taps[n:], taps)
			clear(taps[:n])
		}
	}
	for i := range p.spectra {
		p.transform(w, i)
	}
	for _, test := range p.tests {
		test.reset()
	}
}
