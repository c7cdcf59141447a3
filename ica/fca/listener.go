package fca

import (
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
)

// A listener builds a scene from the audio: where sound comes from, who is speaking, who is new, and
// what each of them sounds like.
type listener struct {
	*scene
	history  *stft.History
	frame    *frame
	unbroken int // Samples of it since digital silence.

	onsets  *onsets
	unheard int // Samples since their last frame.
	locator *locator
	strays  strayPlaces

	judge     *judge
	trial     trial
	voicing   *voicing
	lessons   *lessons
	prospects prospects

	reserved []bool // [track]
	held     int    // Judgements for which there is damaged audio in reach, or learning is frozen.
	trace    func(Event)
}

func newListener(p *plan, trace func(Event)) *listener {
	s := newScene(p)
	l := &listener{
		scene: s, frame: newFrame(p.mics, p.analysis), onsets: newOnsets(p), judge: newJudge(s), voicing: newVoicing(p),
		lessons: newLessons(s), trial: trial{others: make([]*source, 0, slots)}, reserved: make([]bool, p.spec.MostTracks), trace: trace,
	}
	l.locator = newLocator(p.mics, l.onsets.hop, p.rate)
	l.history = stft.NewHistory(p.mics, max(l.lessons.span(), p.size+p.ahead))
	return l
}

// hold keeps it from learning from the present.
func (l *listener) hold() { l.held = l.judgements(learnLag + float64(l.size)/l.rate) }

// listen takes in the audio that has been added to history since the last judgement, and reports whether
// its frame has any sound.
func (l *listener) listen() bool {
	l.clock += l.judgeSeconds()
	holding := l.held > 0
	l.held = max(0, l.held-1)
	for l.unheard += l.judgeHops * l.hop; l.unheard >= l.onsets.hop; {
		l.unheard -= l.onsets.hop
		if !holding && l.onsets.hear(l.history, l.unheard, l.usable) {
			l.look()
		}
	}
	if !l.frame.cut(l.history, 0, l.usable) {
		l.judge.hearSilence()
		l.unbroken = 0
		l.lessons.follow(l.history, &l.judge.recent, true)
		return false
	}
	if l.unbroken = min(l.size, l.unbroken+l.judgeHops*l.hop); !holding && l.unbroken >= l.size*3/4 {
		l.floor.Hear(l.frame.power)
	}
	if l.judge.hear(l.frame); !holding {
		l.try()
		l.hearVoices()
	}
	for _, src := range l.placed() {
		if l.judge.sounds(src) {
			src.spoken, src.lastSpoke = src.spoken+l.judgeSeconds(), l.clock
		}
	}
	l.lessons.follow(l.history, &l.judge.recent, holding)
	l.weighLinear()
	return true
}

// look gives the latest onsets to the source or place that they came from.
func (l *listener) look() {
	l.strays.fade(float32(level.Decay(float64(sightingFrames*l.onsets.hop)/l.rate, placeSeconds)))
	var seen sighting
	if !l.locator.locate(&seen, l.onsets.sum) {
		return
	}
	owner := l.owner(&seen.position, nil)
	if l.trace != nil {
		l.trace(Event{l.clock, "sighting", -1, float64(seen.weight), seen.Delays, seen.Gains})
	}
	if owner == nil {
		l.strays.add(&seen, l.mics)
		l.nominate()
		return
	}
	if l.follow(owner, &seen); owner.state == candidate {
		l.refresh(owner)
	}
}

// follow moves a source towards a sighting. An error or a blend of two talkers lands further off, or is
// loudest at someone else's microphone.
func (s *scene) follow(src *source, seen *sighting) {
	seen.weight *= 1 - farWeight*src.place.distance(&seen.position, s.mics)
	spaced := src.anchor.spread(s.mics) > closeDelay && s.usable[src.mic]
	if seen.weight <= 0 || spaced && closeLead*square(seen.Gains[src.mic]) < square(seen.Gains[seen.loudest(s.mics)]) {
		return
	}
	src.place.add(seen, placeMemory, s.mics)
	src.anchor.add(seen, anchorMemory, s.mics)
	if best := s.micFor(src); square(src.anchor.Gains[best]) > closeLead*square(src.anchor.Gains[src.mic]) {
		src.mic = best
	}
	src.stale = true
}

func (l *listener) reset() {
	l.scene.reset()
	l.history.Clear()
	l.onsets.reset()
	l.judge.hearSilence()
	clear(l.lessons.past)
	clear(l.lessons.recent)
	l.strays, l.trial.source, l.prospects, l.clock = strayPlaces{}, nil, prospects{}, 0
	l.lessons.stillness.persistence = persistence{}
}
