package health

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Powers, against the usual power of the sound on the healthy microphones.
const (
	audibleRatio = 0.1 // Under this, a channel with only steady noise is idle.
	deadRatio    = 0.5 // Steady noise on a room's microphone that was quieter, or that has never heard a thing.
	drownRatio   = 4   // Other noise. Less may be the hiss of a talker who is yet to speak.
	strayRatio   = 10  // That of a channel which shares no sound. Less may be a tap or a street.
)

// Powers, with full scale at 1.
const (
	noiseFloor = 3e-5 // Quieter noise is never a fault.
	blastPower = 3e-3 // Louder noise is one even before there has been sound to compare it with.
)

// noiseRate is about the rate at which noise is judged, so that the verdict is the same at any.
const noiseRate = 16000

// ConfirmSeconds is about the longest that noise is suspect before it is a fault.
const ConfirmSeconds = 2

// Times, in seconds.
const (
	noiseFrameTime = 0.032 // Rounded to a power of two frames.
	usualMemory    = 20
	hissMemory     = 2 // A talker pauses within this long.

	// Steady noise is a fault after steadyAfter. Very loud noise takes less, in proportion, down to blastAfter.
	steadyAfter, blastAfter = 1, 0.12

	// Noise that comes and goes is a fault once it has outlasted real sound by erraticAfter, and until that
	// evidence has faded. It fades by erraticFade a second, and that for a healthy microphone by healthyFade.
	erraticAfter, mostErratic, mostHealthy = 0.5, 1.5, 2
	erraticFade, healthyFade               = 0.25, 0.01
)

// noiseTest finds microphones that carry loud, lasting noise, which has no pitch and which no other microphone
// hears. A real source of noise is coherent between microphones, and is left for the learner to separate.
type noiseTest struct {
	seconds      float64 // In a step.
	stride, skip int     // It keeps one frame in stride, and skips some of the next step.
	length       int     // Frames in the window that is judged.
	unheard      int     // Those that lie before the start.
	rumbleChange float64

	recent    *stft.History
	mics      []noiseState
	coherence *coherenceTest
	pitch     *pitchTest
	scratch   []float32
}

type noiseState struct {
	spread
	latest float64     // The step's power.
	usual  level.Usual // Its power while it is not suspect.

	quietest [2]float64 // The least power of a frame in this half of hissMemory, and in the last.
	age      float64    // Of this half.
	hiss     float64    // That power when it last had sound over it, or 0.

	steadyFor, erraticFor float64 // Seconds of evidence. The second is negative for a healthy microphone.
	suspect               bool    // This step is evidence.
	erratic               bool
	audible               bool // It has been near the others' usual sound, with more than hiss.
}

// noisy reports whether it carries only steady noise.
func (s *noiseState) noisy() bool { return s.steadyFor >= steadyAfter }

func newNoiseTest(rate, mics, step int) *noiseTest {
	stride := max(1, (rate+noiseRate/2)/noiseRate)
	seconds := float64(step) / float64(rate)
	rate /= stride
	frame := 1 << int(math.Round(math.Log2(noiseFrameTime*float64(rate))))
	length := windowFrames * frame
	t := &noiseTest{
		seconds: seconds, stride: stride, length: length, unheard: length,
		rumbleChange: math.Pow(2*math.Pi*rumbleHz/float64(rate), 2),
		recent:       stft.NewHistory(mics, length), mics: make([]noiseState, mics),
		coherence: newCoherenceTest(frame), pitch: newPitchTest(rate, length), scratch: make([]float32, frame),
	}
	for m := range t.mics {
		t.mics[m].quietest = [2]float64{math.Inf(1), math.Inf(1)}
	}
	return t
}

func (t *noiseTest) window(m int) []float32 { return t.recent.Last(m, t.length) }

// pitched reports whether a microphone has just held a voice or a note.
func (t *noiseTest) pitched(m int) bool {
	return t.mics[m].power > noiseFloor/10 && t.pitch.pitched(t.window(m))
}

// hear judges a step of the candidates.
func (t *noiseTest) hear(step audio.Block, candidates []bool, sharing *sharingTest) {
	t.remember(step)
	if t.unheard > 0 {
		return
	}
	for m, x := range step {
		s := &t.mics[m]
		s.latest = float64(vec.Dot(x, x)) / float64(len(x))
		s.spread = measureSpread(t.window(m), t.scratch, t.rumbleChange)
		s.followHiss(t.seconds)
	}
	for m := range t.mics {
		s := &t.mics[m]
		if !candidates[m] {
			s.steadyFor, s.suspect = 0, false
			s.weigh(0, t.seconds)
			continue
		}
		t.judge(m, candidates, sharing)
		if !s.suspect && !s.erratic {
			s.usual.Hear(s.latest, t.seconds, usualMemory)
		}
	}
}

// remember decimates with no filter. Aliasing keeps the power, the pitch and the coherence of the treble.
func (t *noiseTest) remember(step audio.Block) {
	n := (step.Frames() - t.skip + t.stride - 1) / t.stride
	kept := min(n, t.length)
	t.recent.Grow(kept)
	for m, x := range step {
		x = x[t.skip+(n-kept)*t.stride:]
		recent := t.recent.Last(m, kept)
		if t.stride == 1 {
			copy(recent, x)
			continue
		}
		for i := range recent {
			recent[i] = x[i*t.stride]
		}
	}
	t.skip += n*t.stride - step.Frames()
	t.unheard = max(0, t.unheard-n)
}

func (s *noiseState) followHiss(seconds float64) {
	s.age += seconds
	if s.age > hissMemory/2 {
		s.quietest, s.age = [2]float64{s.least, s.quietest[0]}, 0
	}
	s.quietest[0] = min(s.quietest[0], s.least)
	if s.varied() {
		s.hiss = max(min(s.quietest[0], s.quietest[1]), math.SmallestNonzeroFloat32)
	}
}

// others describes the healthy microphones beside one.
type others struct {
	usual, latest float64 // The greatest of each power.
	sounded       bool    // One has had more than steady noise.
	better        bool    // One has more than that now, or is far quieter.
}

func (t *noiseTest) beside(m int, candidates []bool, sharing *sharingTest) (o others) {
	for other := range t.mics {
		s := &t.mics[other]
		if other == m || !candidates[other] || s.power == 0 || s.noisy() || s.erratic {
			continue
		}
		o.usual, o.latest = max(o.usual, s.usual.Value), max(o.latest, s.latest)
		o.sounded = o.sounded || sharing.hasSounded(other)
		o.better = o.better || !s.steady() || drownRatio*s.power < t.mics[m].power
	}
	return o
}

func (t *noiseTest) judge(m int, candidates []bool, sharing *sharingTest) {
	s, o := &t.mics[m], t.beside(m, candidates, sharing)
	usual, least := o.usual, noiseFloor
	pulsed := s.steady() && s.power > noiseFloor && isPulsed(t.window(m), t.scratch) // A buzz, though it has a pitch.
	if !o.sounded && !pulsed {
		least = blastPower
	}
	if s.hiss > 0 {
		usual = max(usual, s.usual.Value)
	}
	s.audible = s.audible || o.sounded && !s.white && s.power > max(noiseFloor, audibleRatio*usual)
	least = max(least, t.steadyLimit(m, candidates, sharing)*usual, drownRatio*s.hiss)
	steady := s.steady() && (o.better || s.noisy()) && s.power > least

	ratio := float64(drownRatio)
	if !sharing.belongs(m) {
		ratio = strayRatio
	}
	drowns := o.latest > 0 && s.latest > max(noiseFloor, ratio*o.usual, drownRatio*o.latest) &&
		(sharing.belongs(m) || o.sounded && sharing.hasRoom(candidates))

	// The tests below are slow, so they are spared where the answer is as good as known.
	if steady && s.noisy() {
		s.suspect = true
		s.weigh(0, t.seconds)
		return
	}
	drowns = drowns && s.erraticFor > -mostHealthy/2
	pitched := (steady || drowns) && !pulsed && t.pitched(m)
	s.suspect = (steady || drowns) && !pitched && !t.heardElsewhere(m, candidates)

	if s.suspect && steady {
		s.steadyFor += t.seconds * min(max(1, s.power/(drownRatio*usual)), steadyAfter/blastAfter)
	} else {
		s.steadyFor = 0
	}
	switch {
	case !drowns || s.noisy():
		s.weigh(0, t.seconds)
	case pitched:
		s.weigh(-3, t.seconds) // Noise never has a pitch, but the talker beside it can pass for coherence.
	case s.suspect:
		s.weigh(1, t.seconds)
	default:
		s.weigh(-1, t.seconds)
	}
}

// steadyLimit returns how loud steady noise may be on a microphone.
func (t *noiseTest) steadyLimit(m int, candidates []bool, sharing *sharingTest) float64 {
	switch s, belongs := &t.mics[m], sharing.belongs(m); {
	case belongs && s.hiss > 0, s.white && !belongs && sharing.hasRoom(candidates):
		return deadRatio
	case belongs, s.white:
		return drownRatio
	}
	return strayRatio
}

// weigh takes a step's vote on erratic noise: for, against, or 0 for none.
func (s *noiseState) weigh(vote, seconds float64) {
	switch {
	case vote != 0:
		s.erraticFor = min(max(s.erraticFor+vote*seconds, -mostHealthy), mostErratic)
	case s.erraticFor > 0:
		s.erraticFor = max(0, s.erraticFor-erraticFade*seconds)
	default:
		s.erraticFor = min(0, s.erraticFor+healthyFade*seconds)
	}
	s.erratic = s.erraticFor >= erraticAfter || s.erratic && s.erraticFor > 0
}

func (t *noiseTest) heardElsewhere(m int, candidates []bool) bool {
	for other, candidate := range candidates {
		if other != m && candidate && t.mics[other].power > 0 && t.coherence.hears(t.window(m), t.window(other)) {
			return true
		}
	}
	return false
}
