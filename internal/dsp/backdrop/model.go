package backdrop

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Memories and weights, in seconds of a source's own sound in a bin.
const (
	backdropMemory   = 2.5
	foregroundMemory = 0.5  // By the clock, since the next talker may stand anywhere.
	diffuseWeight    = 0.04 // Of the diffuse field, which stands for a talker who has not been heard yet.
	youth            = 1    // Until then the backdrop is too rough to weigh its own cells.
)

// These were found by trial.
const (
	sharpness  = 1.7 // The power of a cell's odds.
	leastShare = 0.1 // Of the band, in a frame that the foreground learns from.
	leak       = 1.5 // The backdrop's power in a cell of the foreground, as a share of that.

	// The backdrop counts this many times less in the filter, since a lost word costs more than a leak.
	caution = 8.0
)

const (
	bandLowHz, bandHighHz = 250, 5000 // The band that says whether there is a foreground.
	diffuseHz             = 250       // A room's ripple averages out within this, to either side.
	nearHz                = 60        // Cells this near tend to have the same source.

	leastPrior, mostPrior = 0.003, 0.95
	priorRounds           = 3
	refreshSeconds        = 0.128
	diagonalLoad          = 1e-6

	// closeLead is the power over another microphone's at which one is nearer the talker: 4 dB.
	closeLead = 2.5
)

// A source is a full-rank spatial covariance in every bin, and a power that changes with every frame.
type source struct {
	sum        plane.Hermitian // Of its cells' outer products, each with a trace of about its seconds.
	covariance plane.Hermitian // It has a trace of 1.
	inverse    plane.Cholesky
	logVolume  []float32
	power      []float32 // Of each cell, if that is this source's.
	level      []float32 // Its share of that, smoothed over bins.
}

// A model explains each cell by the backdrop or the foreground (Ito, Araki and Nakatani, 2016), and
// parts them with a multichannel Wiener filter.
type model struct {
	backdrop, foreground source
	diffuse              plane.Hermitian

	mics, mic         int // How many there are, and the one that the foreground sounds like.
	from, to          int // The band.
	diffuseBins, near int
	seconds, heard    float32 // Between frames, and in all.
	stale             float32 // Seconds since the backdrop's covariance was derived.
	prior             float32 // The foreground's share of the band's cells.

	x                       plane.Set // The frame.
	mixed                   plane.Cholesky
	vector                  plane.Set
	odds, share, gain, a, b []float32
}

func newModel(mics, bins int, binHz float64, seconds float32) *model {
	matrix := func() plane.Hermitian { return plane.NewHermitian(mics, bins) }
	newSource := func() source {
		return source{matrix(), matrix(), plane.NewCholesky(mics, bins), plane.New(bins), plane.New(bins), plane.New(bins)}
	}
	bin := func(hz float64) int { return min(bins, int(hz/binHz)/plane.Width*plane.Width) }
	return &model{
		backdrop: newSource(), foreground: newSource(), diffuse: matrix(), mixed: plane.NewCholesky(mics, bins),
		mics: mics, from: bin(bandLowHz), to: bin(bandHighHz), diffuseBins: int(diffuseHz / binHz), near: int(nearHz / binHz),
		seconds: seconds, stale: refreshSeconds, vector: plane.NewSet(2*mics, bins),
		odds: plane.New(bins), share: plane.New(bins), gain: plane.New(bins), a: plane.New(bins), b: plane.New(bins),
	}
}

// hear shares a frame out, unless it is all the backdrop's, and learns from it.
func (m *model) hear(x plane.Set, shared, frozen bool) {
	m.x = x
	m.stale += m.seconds
	if m.stale >= refreshSeconds {
		m.refreshBackdrop()
	}
	m.measure(&m.backdrop)
	if shared {
		m.foreground.covariance.Mix(m.foreground.sum, m.diffuse, 1, diffuseWeight)
		m.invert(&m.foreground)
		m.measure(&m.foreground)
		m.divide()
		m.learnForeground()
	} else {
		clear(m.share)
		m.prior = 0
	}
	if !frozen {
		m.learnBackdrop()
	}
}

// refreshBackdrop also finds the diffuse field, which is real, as what many bins of the backdrop share.
func (m *model) refreshBackdrop() {
	m.stale = 0
	m.backdrop.covariance.Copy(m.backdrop.sum)
	m.invert(&m.backdrop)
	entry := m.vector.Numbers(0, 1)
	for i, j := range m.diffuse.Entries() {
		m.backdrop.covariance.Get(entry, i, j)
		average(m.a, entry.At(0), m.diffuseBins)
		entry.Clear()
		copy(entry.At(0), m.a)
		m.diffuse.Put(i, j, entry)
	}
}

// invert scales a source's covariance, and derives the rest from it.
func (m *model) invert(s *source) {
	s.covariance.Normalise(floor.Silence, m.a, m.b)
	plane.Fill(m.b, diagonalLoad)
	s.covariance.Load(m.b)
	s.inverse.Factor(s.covariance)
	s.inverse.LogVolume(s.logVolume, m.a)
}

func (m *model) measure(s *source) {
	s.inverse.Quadratic(s.power, m.x)
	vec.Scale(s.power, s.power, 1/float32(m.mics))
	plane.AtLeast(s.power, s.power, floor.Silence)
}

// divide sets the foreground's share of each cell. The prior is the mean of the frame's and the neighbours'.
func (m *model) divide() {
	plane.Log2(m.a, m.backdrop.power)
	plane.Log2(m.b, m.foreground.power)
	plane.Mix(m.odds, m.a, m.b, sharpness*float32(m.mics), -sharpness*float32(m.mics))
	vec.MulAdd(m.odds, m.backdrop.logVolume, sharpness)
	vec.MulAdd(m.odds, m.foreground.logVolume, -sharpness)
	plane.Clamp(m.odds, m.odds, -30, 30)
	plane.Exp2(m.odds, m.odds)
	for range priorRounds {
		prior := min(m.prior+leastPrior, mostPrior)
		plane.Affine(m.a, m.odds, 1, (1-prior)/prior)
		plane.Div(m.share, m.odds, m.a)
		m.prior = plane.Sum(m.share[m.from:m.to]) / float32(m.to-m.from)
	}
	average(m.a, m.share, m.near)
	plane.Affine(m.a, m.a, 0.5, 0.5*m.prior+leastPrior)
	plane.Clamp(m.a, m.a, leastPrior, mostPrior)
	vec.Mul(m.share, m.odds, m.a)
	plane.Affine(m.a, m.a, -1, 1)
	vec.MulAdd(m.a, m.share, 1)
	plane.Div(m.share, m.share, m.a)
}

func (m *model) learnForeground() {
	s := &m.foreground
	plane.Fill(m.b, 1-m.seconds/foregroundMemory)
	clear(m.a)
	if m.prior > leastShare {
		vec.Scale(m.a, m.share, m.seconds/float32(m.mics))
		plane.Div(m.a, m.a, s.power)
	}
	s.sum.Update(m.b, m.x, m.a)
}

// learnBackdrop all but stops while there is a foreground, some of whose cells it would take for its own.
func (m *model) learnBackdrop() {
	s, seconds := &m.backdrop, m.seconds*float32(math.Pow(float64(1-m.prior), 4))
	plane.Affine(m.a, m.share, -seconds, seconds)
	m.heard = min(m.heard+m.seconds, youth)
	if m.heard < youth {
		m.x.Power(m.b)
		plane.AtLeast(m.b, m.b, floor.Silence)
	} else {
		vec.Scale(m.b, s.power, float32(m.mics))
	}
	plane.Div(m.b, m.a, m.b)
	plane.Affine(m.a, m.a, -1/backdropMemory, 1)
	s.sum.Update(m.a, m.x, m.b)
}

// design makes the filter for the frame that was just shared out.
func (m *model) design(usable []bool) {
	vec.Mul(m.a, m.share, m.foreground.power)
	plane.Affine(m.b, m.share, -1, 1)
	vec.Mul(m.b, m.b, m.backdrop.power)
	vec.MulAdd(m.b, m.a, leak)
	plane.Smooth(m.foreground.level, m.a)
	plane.Smooth(m.backdrop.level, m.b)

	plane.Mix(m.a, m.foreground.level, m.backdrop.level, 1, 1/caution)
	plane.AtLeast(m.a, m.a, floor.Silence)
	plane.Div(m.gain, m.foreground.level, m.a)
	plane.Affine(m.a, m.gain, -1, 1)
	m.mixed.Matrix().Blend(m.foreground.covariance, m.backdrop.covariance, m.gain, m.a)
	m.mixed.Factor(m.mixed.Matrix())
	m.chooseMic(usable)
}

// chooseMic leaves a microphone only if it fails, or another is clearly nearer the talker.
func (m *model) chooseMic(usable []bool) {
	power := func(mic int) float32 {
		m.foreground.covariance.Diagonal(m.a, mic)
		return plane.Sum(m.a[m.from:m.to])
	}
	for mic, ok := range usable {
		if ok && (!usable[m.mic] || m.prior > 0.5 && power(mic) > closeLead*power(m.mic)) {
			m.mic = mic
		}
	}
}

// extract sets the complex number dst to the foreground's share of x, and returns at which microphone.
func (m *model) extract(dst, x plane.Set) (mic int) {
	m.mixed.Solve(m.vector, x)
	m.foreground.covariance.RowTimes(dst, m.mic, m.vector)
	dst.SetScaled(dst, m.gain)
	return m.mic
}

// average sets dst[i] to the mean of x within reach of i.
func average(dst, x []float32, reach int) {
	var sum float32
	for i := -reach; i < len(x); i++ {
		if i+reach < len(x) {
			sum += x[i+reach]
		}
		if i > reach {
			sum -= x[i-reach-1]
		}
		if i >= 0 {
			dst[i] = sum / float32(min(i+reach+1, len(x))-max(i-reach, 0))
		}
	}
}
