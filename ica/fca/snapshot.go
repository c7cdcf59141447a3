package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/conduit"
	"github.com/demix-audio/demix/internal/dsp/dereverb"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/stream/engine"
)

// A snapshot is what a scene has learned, as plain data.
type snapshot struct {
	floor   []float32 // All zeros until there is one.
	sources [slots]learned
	cast    cast
	places  people.Place // The last that has been numbered.

	// Only a first pass leaves these.
	prospects prospects
	script    *script
	balance   *balance
	late      float64 // As in tracker.
}

func newSnapshot(p *plan) *snapshot {
	s := &snapshot{floor: plane.New(p.bins), cast: emptyCast()}
	for slot := range s.sources {
		s.sources[slot] = newLearned(p.mics, p.bins)
	}
	return s
}

// take copies one of a scene's sources, and the floor along with the noise.
func (s *snapshot) take(from *scene, slot int) {
	s.sources[slot].copy(&from.all[slot].learned)
	s.sources[slot].rescale(&from.sensitivities, from.mics)
	if slot == noiseSlot && from.floor.Heard() > 1 {
		copy(s.floor, from.floor.Power)
	}
}

// restore makes a tracker that has heard nothing know what a snapshot does.
func (t *tracker) restore(from *snapshot) {
	if plane.Sum(from.floor) > 0 {
		t.floor.Resume(from.floor)
	}
	for slot, src := range t.all {
		if slot >= firstTalker || from.sources[slot].state == ambient {
			src.copy(&from.sources[slot])
		}
	}
	t.prospects = from.prospects
	t.all[noiseSlot].track, t.all[roomSlot].track = noTrack, noTrack
	t.list()
	t.script, t.places, t.late = from.script, from.places, from.late
	for person, m := range from.cast { // They are the first of it, so a roster gives them the same indices.
		if m.talker == 0 {
			break
		}
		t.seats[person] = m.seat
		if t.script == nil {
			t.seats[person].talker = engine.Talker(t.roster.Numbers[t.roster.Know(m.Profile)])
		}
		if m.track >= len(t.reserved) {
			t.seats[person].track = noTrack
		}
	}
	for _, src := range t.placed() {
		t.resume(src)
	}
	for _, src := range t.placed() {
		if src.state == nonSpeech {
			src.voiced, src.claim, src.lastSpoke = -src.spoken/2, lastFree, from.late
			continue
		}
		src.confirmed = src.spoken > youngSeconds
		t.roster.Seat(src.slot-firstTalker, src.id, src.person)
		t.seat(src, src.person, people.Nobody)
	}
	if t.script != nil {
		t.script.keepSchedule(t, 0)
	}
	t.weighOthers()
	t.refreshAll()
}

// resume sets what does not last of a source that has been copied.
func (t *tracker) resume(src *source) {
	even := evenSensitivities()
	change := even.over(&t.sensitivities, t.mics)
	src.rescale(&change, t.mics)
	src.lastSpoke, src.track, src.closeMic = -exchangeSeconds, noTrack, people.NoMic
	t.findMics(src)
	if src.background {
		src.fixed, src.constancy = t.setsApart(src), level.Mean{Value: 1, Weight: exchangeSeconds}
	}
}

// tellCast completes a snapshot with the people, and with who is now at each of its places.
func (t *tracker) tellCast(dst *snapshot) {
	for person, own := range t.seats {
		m := &dst.cast[person]
		*m = member{}
		if t.script != nil {
			*m = t.script.cast[person]
		} else if own.talker != 0 {
			var twin int
			m.Profile, twin = t.roster.Heard(person)
			if twin != people.Nobody {
				m.mayBe = t.seats[twin].talker
			}
		}
		m.seat, m.heardOn = own, noTrack
	}
	for slot, src := range t.all[firstTalker:] {
		if kept := &dst.sources[firstTalker+slot]; src.state == talker && src.id == kept.id {
			kept.person = src.person
			if m := &dst.cast[src.person]; m.track == noTrack && m.Seconds >= leastClip { // Less is too little to name.
				m.heardOn = src.track
			}
		} else {
			kept.state = vacant
		}
	}
}

// A store carries snapshots to the tracker before it starts, and from it ever after.
type store struct {
	*plan
	start    *snapshot // For the tracker to restore, or nil.
	kept     *conduit.Mailbox[*snapshot]
	followed *followed        // Nil for nobody.
	dry      *dereverb.Filter // It keeps its own.
}

func newStore(p *plan) *store {
	return &store{
		plan: p, kept: conduit.NewMailbox(func() *snapshot { return newSnapshot(p) }), dry: dereverb.New(p.rate, p.powerOfTwo(liveFrame), p.mics),
	}
}

// follow comes after each update. It publishes a snapshot once a second, and copies at most one source
// at a time.
func (k *store) follow(t *tracker) {
	period := k.updates(1)
	switch slot := int(t.mStep.updated%int64(period)) - (period - slots - 1); {
	case slot == slots:
		t.tellCast(*k.kept.Draft())
		k.kept.Post()
	case slot >= 0:
		(*k.kept.Draft()).take(t.scene, slot)
	}
}
