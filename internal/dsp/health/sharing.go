package health

import (
	"math"
	"math/bits"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	sharingFrameTime = 0.064 // Seconds, rounded to a power of two. It spans the delays across a room.
	sharingHz        = 4000

	// In frames that sound: what the sums span, what it takes to see faint bleed under other talkers, and
	// what shows that a channel has more than noise.
	sharingMemory, fewestSharingFrames, fewestSoundingFrames = 48, 14, 6

	// Two channels' phases agree by 1 on average if they are unrelated, give or take 0.1.
	unrelatedBelow, relatedAbove = 1.2, 1.9

	// A frame sounds if it has this many times the power of its channel's quietest lately.
	overQuietest, quietestRise = 4, 1.05

	// A channel that has not for this many frames still sounds if it has a pitch.
	heldFrames = 4

	// Once all channels have shared sound for this many frames, they are taken to go on doing so.
	settledFrames = 100
)

// A relation says whether two channels hear the same sound.
type relation int

const (
	undecided relation = iota
	unrelated
	related
)

// sharingTest finds channels that share no sound with any other, such as the sides of a call. It sums
// the phase differences of each pair while either sounds. However faint, bleed makes them agree.
type sharingTest struct {
	frame     *framer.Framer
	transform *stft.Transform
	window    []float32
	re, im    []float32

	phases   plane.Set // [mic]: of unit magnitude, or zero.
	sums     plane.Set // A complex number for each pair.
	product  plane.Set
	quietest []float32 // [mic]
	sounds   []bool    // [mic]: in this frame,
	sounded  []int     // and in how many so far.
	level    []int     // [mic]: frames since its power last rose.
	held     []bool    // [mic]: it holds a note, which sounds however steady it is.
	heard    []bool    // [mic]: it has shared sound with another at some time.
	pairs    [][]pair  // [mic][earlier mic]
	shared   int       // Frames for which all have shared.
}

type pair struct {
	relation
	frames, chance float32 // Decaying sums of the frames' weights, and of their squares.
}

func newSharingTest(rate, mics int) *sharingTest {
	size := 1 << (bits.Len(uint(1.4*sharingFrameTime*float64(rate))) - 1)
	bins := min(size/2, sharingHz*size/rate/plane.Width*plane.Width)
	t := &sharingTest{
		frame: framer.New(mics, size), transform: stft.New(size), window: stft.Hann(size, 1),
		re: plane.New(size / 2), im: plane.New(size / 2),
		phases: plane.NewSet(2*mics, bins), sums: plane.NewSet(mics*(mics-1), bins), product: plane.NewSet(2, bins),
		quietest: make([]float32, mics), sounds: make([]bool, mics), sounded: make([]int, mics),
		level: make([]int, mics), held: make([]bool, mics), heard: make([]bool, mics),
	}
	for m := range mics {
		t.pairs, t.quietest[m] = append(t.pairs, make([]pair, m)), math.MaxFloat32/2
	}
	return t
}

// hear asks pitched about channels whose power has been level for a while.
func (t *sharingTest) hear(step audio.Block, usable []bool, pitched func(mic int) bool) {
	for m := range step {
		if related, _ := t.relations(m, usable); usable[m] && !related {
			t.shared = 0
		}
	}
	for m := range step {
		t.held[m] = t.shared < settledFrames && t.level[m] >= heldFrames && usable[m] && pitched(m)
	}
	for done := 0; done < step.Frames() && t.shared < settledFrames; {
		n := min(step.Frames()-done, t.frame.Room())
		if t.frame.Add(step, done, n) {
			t.compare(usable)
			t.shared++
		}
		done += n
	}
}

func (t *sharingTest) compare(usable []bool) {
	const keep = 1 - 1.0/sharingMemory
	for m, x := range t.frame.Block {
		t.analyse(m, x)
		for other := range m {
			if !usable[m] || !usable[other] || !t.sounds[m] && !t.sounds[other] {
				continue
			}
			at := m*(m-1)/2 + other
			p, sum := &t.pairs[m][other], t.sums.Numbers(at, at+1)
			t.product.SetConjugateProduct(t.phases.Numbers(m, m+1), t.phases.Numbers(other, other+1))
			sum.Mix(sum, t.product, keep, 1)
			p.frames, p.chance = keep*p.frames+1, keep*keep*p.chance+1
			power := t.product.At(0)
			sum.Power(power)
			switch agreement := plane.Sum(power) / float32(len(power)) / p.chance; {
			case agreement > relatedAbove:
				p.relation, t.heard[m], t.heard[other] = related, true, true
			case agreement < unrelatedBelow && p.frames > fewestSharingFrames:
				p.relation = unrelated
			}
		}
	}
}

func (t *sharingTest) analyse(m int, x []float32) {
	t.transform.Analyse(t.re, t.im, x, t.window)
	phase, magnitude := t.phases.Numbers(m, m+1), t.product.At(0)
	copy(phase.At(0), t.re)
	copy(phase.At(1), t.im)
	phase.Power(magnitude)
	plane.Affine(magnitude, magnitude, 1, floor.Silence)
	plane.Sqrt(magnitude, magnitude)

	// Magnitudes stress the upper bins, so that rumble hides no speech.
	loudness := plane.Sum(magnitude)
	t.quietest[m] = min(quietestRise*t.quietest[m], loudness*loudness)
	t.level[m]++
	if loudness*loudness > overQuietest*t.quietest[m] && vec.Peak(x) > 0 {
		t.level[m] = 0
	}
	t.sounds[m] = t.level[m] == 0 || t.held[m]
	if t.sounds[m] {
		t.sounded[m]++
	}
	plane.Div(phase.At(0), phase.At(0), magnitude)
	plane.Div(phase.At(1), phase.At(1), magnitude)
}

// relations reports whether m is known to be related to some usable channel, and to be unrelated to some.
func (t *sharingTest) relations(m int, usable []bool) (anyRelated, anyUnrelated bool) {
	for other, ok := range usable {
		if ok && other != m {
			r := t.pairs[max(m, other)][min(m, other)].relation
			anyRelated, anyUnrelated = anyRelated || r == related, anyUnrelated || r == unrelated
		}
	}
	return anyRelated, anyUnrelated
}

// alone sets which usable channels share nothing. Beside microphones that do share, one that has had
// no sound is not among them.
func (t *sharingTest) alone(dst, usable, sounded []bool) {
	room := t.hasRoom(usable)
	for m, ok := range usable {
		related, unrelated := t.relations(m, usable)
		dst[m] = ok && unrelated && !related && (!room || sounded[m])
	}
}

// hasRoom reports whether any two usable channels share sound.
func (t *sharingTest) hasRoom(usable []bool) bool {
	for m, ok := range usable {
		if related, _ := t.relations(m, usable); ok && related {
			return true
		}
	}
	return false
}

// belongs reports whether a channel has ever shared sound, and so is a microphone in a room with others.
func (t *sharingTest) belongs(m int) bool { return t.heard[m] }

func (t *sharingTest) hasSounded(m int) bool { return t.sounded[m] > fewestSoundingFrames }
