// Package feedback keeps a loudspeaker from howling when microphones hear what it plays.
//
// Feedback is sound that grows while it repeats itself, or without the dips that speech has. When
// the Guard hears that, it mutes the speaker for a moment. If the sound dies, it was feedback, and
// the volume comes back lower. If it goes on, it is a note or a fan in the room, and the volume
// comes back as it was. Meanwhile nothing is played much louder than the peaks of earlier speech.
package feedback

import (
	"math"
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/level"
)

// Times in seconds, and levels in dB.
const (
	hopTime   = 0.016
	probeTime = 0.45 // The mute outlasts the longest loop.

	// The volume rises slowly, so that a loop starts to ring softly and is caught while it is quiet.
	startLevel   = -20.0
	riseRate     = 10.0      // Per second of sound.
	backOff      = 6.0       // Below the volume that rang.
	recoveryRate = 2.0 / 60. // Per second, in case the speaker has been moved.
	muted        = -80.0
)

// Ratios of power.
const (
	silence   = 1e-7 // Of full scale.
	repeating = 0.75 // The share of a window that its past must explain.
	dip       = 0.4  // Of the loudest moment since the last dip.
	growth    = 2.5  // Over the quietest moment of a suspect sound.
	headroom  = 4.0  // Over the usual peaks.
	leastPeak = 2e-4 // Of full scale: what the usual peaks are taken to be before any is heard.
	died      = 0.1  // Of a sound's loudest moment.
)

const (
	// A voice neither holds its pitch nor goes without a dip for this long.
	repeatTime   = 0.3
	unbrokenTime = 0.7

	// memoryTime is how long the usual peaks, and a harmless tone's level, take to fade by 4 dB.
	memoryTime = 20.0

	// analysisRate is the least rate that faster audio is averaged down to. A howl above half of it
	// folds to another pitch, and still repeats.
	analysisRate = 16000
)

// A Guard is an audio.Sink of one channel that stands in front of a loudspeaker. It adds no delay.
// Through headphones it only fades in, over the first two seconds of sound.
type Guard struct {
	speaker audio.Sink
	out     audio.Block
	view    audio.Block
	factor  float32 // The gain now, which glides to level.

	finder     *echoFinder
	decimation int
	hop        []float32
	heard      int // Frames of this hop so far.

	level, ceiling float64    // dB.
	usual          level.Peak // The power of ordinary peaks.
	harmless       float64    // The power of a repeating sound that outlived a probe.
	excess         float64    // How far the latest hop was over the headroom, in dB.
	repeat, swell  spell      // Since the sound last changed, and since it last dipped.
	peak           float64    // The greatest power in this probe, or since the sound last died.
	probeLeft      float64    // Seconds.

	reduction atomic.Int64
}

// A spell is a stretch of suspect sound.
type spell struct {
	seconds, least, most float64 // Its length, and its range of power.
}

func (s *spell) update(power float64, suspect bool) {
	switch {
	case !suspect:
		*s = spell{}
	case s.seconds == 0:
		*s = spell{hopTime, power, power}
	default:
		*s = spell{s.seconds + hopTime, min(s.least, power), max(s.most, power)}
	}
}

// NewGuard returns a Guard for audio at the given rate, which is at least 8000.
func NewGuard(speaker audio.Sink, rate int) *Guard {
	decimation := max(1, rate/analysisRate)
	slowRate := float64(rate) / float64(decimation)
	hop := make([]float32, int(hopTime*slowRate))
	return &Guard{
		speaker: speaker, out: audio.NewBlock(1, len(hop)*decimation), view: make(audio.Block, 1),
		finder: newEchoFinder(slowRate), decimation: decimation, hop: hop, level: startLevel, usual: leastPeak,
	}
}

// Reduction returns how many decibels feedback has taken off the volume. Any goroutine may call it.
func (g *Guard) Reduction() int { return int(g.reduction.Load()) }

// Write plays src at a safe volume. It does not allocate.
func (g *Guard) Write(src audio.Block) error {
	for x := src[0]; len(x) > 0; {
		n := min(len(x), g.out.Frames()-g.heard)
		goal := float32(math.Pow(10, g.volume()/20))
		glide := 8 / float32(g.out.Frames())
		audio.Clip(g.out[0][:n], x) // One NaN would stay in the gain for good.
		for i, v := range g.out[0][:n] {
			g.factor += glide * (goal - g.factor)
			g.out[0][i] = g.factor * v
			g.hop[(g.heard+i)/g.decimation] += v / float32(g.decimation)
		}
		if err := g.speaker.Write(g.out.Slice(g.view, 0, n)); err != nil {
			return err
		}
		x, g.heard = x[n:], g.heard+n
		if g.heard == g.out.Frames() {
			g.judge(g.finder.measure(g.hop))
			clear(g.hop)
			g.heard = 0
		}
	}
	return nil
}

func (g *Guard) volume() float64 {
	if g.probeLeft > 0 {
		return muted
	}
	return min(g.level, -g.excess)
}

// judge hears one hop's power, and the share of it that repeats.
func (g *Guard) judge(power, repeated float64) {
	if g.probeLeft > 0 {
		g.probe(power)
		return
	}
	if power > 0 {
		g.recover(power)
	}
	g.peak = max(g.peak, power)
	if power < died*g.peak {
		g.usual.Follow(min(g.peak, headroom*float64(g.usual)), 1) // It ended by itself, so it was no howl.
		g.peak = 0
	}
	usual := float64(g.usual)
	g.swell.update(power, power > max(usual/2, dip*g.swell.most))
	g.repeat.update(power, power > usual/10 && repeated > repeating)
	g.excess = 10 * math.Log10(max(1, power/(headroom*max(usual, g.harmless))))

	suspect := func(s spell, seconds float64) bool {
		return s.seconds >= seconds && (power > growth*s.least || g.excess > 0)
	}
	if power > growth*g.harmless && (suspect(g.repeat, repeatTime) || suspect(g.swell, unbrokenTime)) {
		g.probeLeft, g.peak = probeTime, power
	}
}

// recover raises the volume, and lets old levels fade.
func (g *Guard) recover(power float64) {
	const fade = 1 - hopTime/memoryTime
	g.ceiling = min(0, g.ceiling+recoveryRate*hopTime)
	g.level = min(g.ceiling, g.level+riseRate*hopTime)
	g.reduction.Store(int64(math.Round(-g.ceiling)))
	g.usual.Follow(leastPeak, fade)
	if power < g.harmless {
		g.harmless *= fade
	}
}

// probe waits out the mute, and then gives the verdict.
func (g *Guard) probe(power float64) {
	g.peak = max(g.peak, power)
	g.probeLeft -= hopTime
	if g.probeLeft > 0 {
		return
	}
	if power > died*g.peak {
		g.harmless = power
	} else {
		g.ceiling = g.level - backOff
		g.level = g.ceiling - backOff
		g.usual = leastPeak // The ringing has been taken for speech.
	}
	g.repeat, g.swell, g.excess, g.peak = spell{}, spell{}, 0, 0
}
