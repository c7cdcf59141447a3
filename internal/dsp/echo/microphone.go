package echo

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A microphone holds all that concerns one channel.
type microphone struct {
	*grid
	history  []float32 // The last two hops, and then this one.
	path     *path
	learning bool // From the last hop.

	onlyCrosstalk bool // In the references, up to the last hop.

	convolver *convolve.Convolver
	spare     *convolve.Filter
	fresh     bool      // spare is the next filter.
	changeAt  int       // The frame of each hop at which that takes over.
	filtering bool      // One has.
	estimate  []float32 // Of the echo in this tick.
	view      audio.Block
	guard     guard
}

// newMicrophone returns one whose filter can change at the given frame of each hop.
func newMicrophone(g *grid, changeAt int) *microphone {
	m := &microphone{
		grid: g, history: make([]float32, g.partition+g.hop), path: newPath(g), estimate: make([]float32, tick),
		view: make(audio.Block, 1), guard: newGuard(g.Rate), changeAt: changeAt,
	}
	// It needs no crossfade: a new filter differs from the last by no more than the echo that was left.
	m.convolver = convolve.New(convolve.Config{Inputs: g.References, Outputs: 1, Taps: g.taps(), Period: g.hop}, m.path.taps)
	m.spare = m.convolver.NewFilter()
	head := (g.hop - changeAt) % g.hop // The convolver changes filters only at the start of its own periods.
	m.convolver.Process(audio.NewBlock(1, head), audio.NewBlock(g.References, head))
	return m
}

// heard returns the last two whole hops.
func (m *microphone) heard() []float32 { return m.history[:m.partition] }

// cancel takes the echo of played off src. They lie within one tick, from frame at of the hop.
func (m *microphone) cancel(dst, src []float32, played audio.Block, at int) {
	copySound(m.history[m.partition+at:], src)
	m.view[0] = m.estimate[at%tick:][:len(src)]
	m.convolver.Process(m.view, played)
	copy(dst, src)
	if m.filtering {
		m.guard.subtract(dst, m.history[m.partition+at:], m.view[0], at%tick)
	}
}

// endTick is called once the hop has the given frames.
func (m *microphone) endTick(frames int) {
	m.guard.judge(m.history[m.partition+frames-tick:][:tick], m.estimate)
}

func (m *microphone) endHop() { copy(m.history, m.history[m.hop:]) }

// informative reports whether the last two hops say anything of the echo. Those of a muted microphone do not.
func (m *microphone) informative() bool { return !m.onlyCrosstalk && vec.Peak(m.heard()) > 0 }

// micSteps returns how many steps a microphone learns in: one to measure, one for each partition, and one
// to make the next filter.
func (g *grid) micSteps() int { return g.References*g.partitions + 2 }

func (m *microphone) learn(step int, w *workspace, p *playback, l *loudspeaker) {
	switch {
	case step == 0:
		if m.path.active && l.changed {
			m.path.follow(w, l.change)
		}
		m.learning = m.informative() && m.path.measure(w, p, m.heard())
	case !m.learning:
	case step < m.micSteps()-1:
		m.path.improve(w, p, step-1)
	default:
		m.spare.Set(m.path.taps)
		m.fresh = true
	}
}

// adopt is called once the hop has the given frames.
func (m *microphone) adopt(frames int) {
	if m.fresh && frames == m.changeAt {
		m.spare, m.fresh, m.filtering = m.convolver.Switch(m.spare), false, true
	}
}
