package fca

import (
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// lessons teaches each source from the frames in which it sounds, as guided source separation does
// (Boeddeker and others, 2018). It runs a little behind the judge, who is the guide.
type lessons struct {
	*mixture
	recall   func(ago int) *frame
	every    int64    // Judgements between lessons: half a frame.
	lag      int      // Judgements by which a lesson is late.
	past     []priors // A ring of the judge's.
	judged   int64
	present  []*source
	prepared *frame // For a lesson that is yet to be given, or nil.

	recent, gain, seconds []float32
	stillness             *stillness
}

func newLessons(s *scene, recall func(ago int) *frame) *lessons {
	return &lessons{
		mixture: newMixture(s), recall: recall, every: int64(s.judgements(float64(s.size) / 2 / s.rate)), lag: s.judgements(learnLag),
		past: make([]priors, s.judgements(pastSeconds)), present: make([]*source, 0, slots),
		stillness: newStillness(s.plan), recent: plane.New(s.bins), gain: plane.New(s.bins), seconds: plane.New(s.bins),
	}
}

// priorsAt returns those of some judgements ago.
func (l *lessons) priorsAt(ago int) *priors {
	return &l.past[(l.judged+int64(len(l.past)-ago))%int64(len(l.past))]
}

// follow takes the judge's latest priors, and gives a lesson if one is due.
func (l *lessons) follow(latest *priors, hold bool) {
	l.judged++
	*l.priorsAt(0) = *latest
	if l.finish(nil); l.judged%l.every == 0 && !hold { // A lesson takes two judgements, so that neither has much to do.
		l.prepare(l.lag, nil)
	}
	l.refreshOne()
}

// refreshOne takes the sources in turn, so that no hop has much to do.
func (l *lessons) refreshOne() {
	for _, src := range l.sources {
		period := l.judgements(refreshHop)
		if src.state == ambient && l.taught > 2 {
			period *= ambientSlower
		}
		if src.stale && (l.judged+int64(src.slot))%int64(period) == 0 {
			l.refresh(src)
		}
	}
}

// catchUp teaches a newcomer from the frames that the others have already had.
func (l *lessons) catchUp(newcomer *source) {
	l.finish(nil)
	for ago := l.lag + int(l.judged%l.every); ago < len(l.past); ago += int(l.every) {
		l.prepare(ago, newcomer)
		l.finish(newcomer)
	}
	l.refresh(newcomer)
}

// prepare shares out the frame that ended some judgements ago, for a lesson to everyone or to only one source.
func (l *lessons) prepare(ago int, only *source) {
	guide := l.guide(ago)
	if only != nil && guide[only.slot] == 0 {
		return
	}
	if l.prepared = l.recall(ago); l.prepared != nil {
		l.fit(l.prepared, l.present)
		l.estimate(&guide, l.present)
		l.divide(&guide, l.present)
	}
}

// finish gives the lesson that has been prepared, if there is one.
func (l *lessons) finish(only *source) {
	f := l.prepared
	if l.prepared = nil; f == nil {
		return
	}
	seconds := float32(float64(l.every) * l.judgeSeconds())
	l.taught += float64(seconds)
	for _, src := range l.present {
		switch {
		case only != nil && src != only, src.state == candidate, src.state == vacant:
		case src.slot == roomSlot:
			l.teachRoom(f, seconds)
		default:
			if src.track != noTrack && only == nil {
				l.stillness.hear(l.mixture, f.x, src, float64(seconds))
			}
			l.teachSource(src, f, seconds)
		}
	}
}

// guide lists who was present around a frame, and returns their greatest priors.
func (l *lessons) guide(ago int) (most priors) {
	for i := max(0, ago-l.lag); i < min(len(l.past), ago+l.judgements(presenceSpan)); i++ {
		then := l.priorsAt(i)
		for _, src := range l.sources {
			most[src.slot] = max(most[src.slot], then[src.slot])
		}
	}
	l.present = l.present[:0]
	for _, src := range l.sources {
		if src.state == ambient || most[src.slot] > speakingShare {
			l.present = append(l.present, src)
		} else {
			most[src.slot] = 0
		}
	}
	return most
}

func (l *lessons) teachSource(src *source, f *frame, seconds float32) {
	vec.Scale(l.seconds, l.share.At(src.slot), seconds)
	plane.Div(l.gain, l.seconds, l.power.At(src.slot))
	memory := float32(talkerMemory)
	if src.slot == noiseSlot {
		memory = noiseMemory
	} else if src.fixed {
		memory = fixedMemory
	}
	src.learn(f.x, l.gain, l.seconds, memory)
}

// teachRoom takes the cells in which sound is dying away, or has died.
func (l *lessons) teachRoom(f *frame, seconds float32) {
	plane.Mix(l.seconds, l.recent, l.floor.Power, roomDecay, l.noiseCap)
	plane.Div(l.seconds, f.power, l.seconds)
	plane.Affine(l.seconds, l.seconds, -seconds, seconds)
	plane.Clamp(l.seconds, l.seconds, 0, seconds)
	plane.Mix(l.recent, l.recent, f.power, 0.5, 0.5)
	plane.Div(l.gain, l.seconds, f.power)
	l.all[roomSlot].learn(f.x, l.gain, l.seconds, roomMemory)
}

// forget clears what the judge said of a slot.
func (l *lessons) forget(slot int) {
	l.finish(nil)
	l.stillness.forget(slot)
	for i := range l.past {
		l.past[i][slot] = 0
	}
}
