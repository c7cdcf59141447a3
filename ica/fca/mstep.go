package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// An mStep is the maximisation step: it adds each frame to the sums of the sources that sound in it, as guided
// source separation does (Boeddeker and others, 2018). It runs a little behind the E-step, which is the guide.
type mStep struct {
	mixture *mixture
	recall  func(ago int) *frame
	every   int64   // Updates between M-steps: half a frame, or twice that while all is settled.
	step    float32 // The seconds that the latest stands for.
	lag     int     // Updates by which one is late.

	thorough bool // It skips no step, as in a first pass. Skipping there costs long meetings half a point of diarization error.

	past     []priors // A ring of the E-step's.
	updated  int64
	present  []*source
	prepared *frame // For a step that is yet to be finished, or nil,
	shares   priors // and how it divides.

	recent, gain, seconds []float32
	stillness             *stillness
	signatures            *signatures
}

// newMStep takes a function that returns the frame of some updates ago, or nil if that was silent.
func newMStep(p *plan, recall func(ago int) *frame) *mStep {
	return &mStep{
		mixture: newMixture(p, leastLearning), recall: recall, every: int64(p.updates(float64(p.size) / 2 / p.rate)),
		lag: p.updates(learnLag), past: make([]priors, p.updates(learnLag)+p.updates(syllableSeconds)), present: make([]*source, 0, slots),
		stillness: newStillness(p), signatures: newSignatures(p), recent: plane.New(p.bins), gain: plane.New(p.bins), seconds: plane.New(p.bins),
	}
}

// follow comes after each E-step. A step is prepared in one update and finished in the next, so that
// neither has much to do.
func (m *mStep) follow(s *scene, e *eStep, hold bool) {
	m.updated++
	m.past[m.updated%int64(len(m.past))] = e.recent
	m.finish(s)
	if m.updated%m.every == 0 && !hold {
		m.prepare(s)
	}
	if !e.coasted { // The filter would have to be made again.
		s.refreshDue()
	}
}

// prepare shares out the frame that is due.
func (m *mStep) prepare(s *scene) {
	m.shares = m.guide(s.sources)
	every := m.every
	if !m.thorough && m.settled(s) {
		every *= 2
	}
	if m.updated%every != 0 {
		return
	}
	m.step = float32(float64(every) * s.updateSeconds())
	m.prepared = m.recall(m.lag)
	if m.prepared != nil {
		m.mixture.fit(m.prepared, m.present, s.floor.Power, s.heard)
		m.mixture.estimate(&m.shares, m.present)
		m.mixture.divide(&m.shares, m.present)
	}
}

// settled reports whether nobody is present but one who is known well, and stays where they are. Half of the frames then teach as much.
func (m *mStep) settled(s *scene) bool {
	placed := m.present[firstTalker:]
	return s.clock > youngSeconds && (len(placed) == 0 || len(placed) == 1 && placed[0].settled())
}

// finish completes the step that has been prepared, if there is one.
func (m *mStep) finish(s *scene) {
	f := m.prepared
	if f == nil {
		return
	}
	m.prepared = nil
	s.adapted += float64(m.step)
	for _, src := range m.present {
		switch {
		case src.state == vacant:
		case src.slot == roomSlot && s.hasBackground():
			m.updateStranger(src, f)
		case src.slot == roomSlot:
			m.updateRoom(src, f, s.floor.Power)
		default:
			if src.track != noTrack {
				m.stillness.hear(s, f.x, src, m.mixture.share.At(src.slot), float64(m.step))
			}
			if src.state >= nonSpeech && src.closeMic == people.NoMic {
				m.signatures.hear(s, f, m.mixture, src, &m.shares, float64(m.step))
			}
			m.updateSource(src, f)
		}
	}
}

// guide lists who was present around that frame, and returns their greatest priors.
func (m *mStep) guide(sources []*source) (most priors) {
	for _, then := range m.past {
		for _, src := range sources {
			most[src.slot] = max(most[src.slot], then[src.slot])
		}
	}
	m.present = m.present[:0]
	for _, src := range sources {
		if src.state == ambient || most[src.slot] > speakingShare {
			m.present = append(m.present, src)
		} else {
			most[src.slot] = 0
		}
	}
	return most
}

func (m *mStep) updateSource(src *source, f *frame) {
	vec.Scale(m.seconds, m.mixture.share.At(src.slot), m.step)
	plane.Div(m.gain, m.seconds, m.mixture.power.At(src.slot))
	memory := float32(turnSeconds)
	if src.slot == noiseSlot || src.fixed { // A head sways, and needs a short one.
		memory = exchangeSeconds
	}
	src.learn(f.x, m.gain, m.seconds, memory)
}

// updateRoom takes the cells in which sound is dying away, or has died.
func (m *mStep) updateRoom(room *source, f *frame, noiseFloor []float32) {
	plane.Mix(m.seconds, m.recent, noiseFloor, roomDecay, m.mixture.noiseCap)
	plane.Div(m.seconds, f.power, m.seconds)
	plane.Affine(m.seconds, m.seconds, -m.step, m.step)
	plane.Clamp(m.seconds, m.seconds, 0, m.step)
	plane.Mix(m.recent, m.recent, f.power, 0.5, 0.5)
	plane.Div(m.gain, m.seconds, f.power)
	room.learn(f.x, m.gain, m.seconds, exchangeSeconds)
}

// updateStranger stands for updateRoom beside a background, whose sound hides a newcomer's onsets. The room is then
// whoever has no place yet.
func (m *mStep) updateStranger(room *source, f *frame) {
	keep := 1 - m.step/wordSeconds
	room.sum.Mix(room.sum, room.sum, keep, 0)
	vec.Scale(room.weight, room.weight, keep)
	room.stale = true
	if share := m.mixture.band.of(m.mixture.share.At(roomSlot)); plane.Sum(share) > speakingShare*float32(len(share)) {
		m.updateSource(room, f)
	}
}

// forget clears what the E-step said of a slot.
func (m *mStep) forget(s *scene, slot int) {
	m.finish(s)
	m.stillness.forget(slot)
	m.signatures.forget(slot)
	for i := range m.past {
		m.past[i][slot] = 0
	}
}

func (m *mStep) reset() {
	clear(m.past)
	clear(m.recent)
	m.prepared = nil
}
