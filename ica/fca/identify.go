package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/stream/engine"
)

// identify follows each update, and says who is at each place: by the script if there is one, or else by the roster.
func (t *tracker) identify(h *observation) {
	if t.script != nil {
		t.script.follow(t)
		return
	}
	for _, src := range t.placed() {
		if t.setsApart(src) && src.state == talker && t.collect == nil { // Its many voices are nobody's.
			continue
		}
		t.linkEcho(src)
		spell, ended := t.segmenter.follow(src, h.sounds && t.eStep.speaks(src), t.clock, t.updateSeconds())
		if spell == nil || src.state != talker {
			continue
		}
		t.hearSpell(src)
		if ended && t.collect != nil {
			t.collect(src, spell)
		}
	}
	if h.sounds && !h.held {
		t.segmenter.hearVoice(h.mel, t.placed(), t.eStep)
	}
}

// hearSpell lets the roster judge a talker's latest spell, and follows its decision.
func (t *tracker) hearSpell(src *source) {
	d := t.roster.Hear(src.slot-firstTalker, t.segmenter.latest(src))
	seat := &t.seats[d.Person]
	if number := engine.Talker(t.roster.People[d.Person].Number); seat.talker != number {
		*seat = vacantSeat
		seat.talker = number
	}
	if d.Dropped != people.Nobody {
		t.merge = engine.Merge{Talker: t.seats[d.Dropped].talker, Into: seat.talker}
		t.seats[d.Dropped] = vacantSeat
		for _, other := range t.placed() {
			if other.person == d.Dropped && other != src {
				t.seat(other, d.Person, people.Nobody)
			}
		}
	}
	t.seat(src, d.Person, d.Likeliest)
	t.weighOthers()
	if d.Dropped != people.Nobody {
		t.merge.Track = src.track
		t.note("merged", src, float64(t.merge.Talker))
	}
}

// endSpells ends those that are under way when a recording does.
func (t *tracker) endSpells() {
	for _, src := range t.placed() {
		if src.state == talker && t.segmenter.places[src.slot].open {
			t.collect(src, t.segmenter.latest(src))
		}
	}
}

// linkEcho brings a place near to one whose syllables it keeps having while onsets come from it. It is a
// reflection, or the same person whom the microphones cannot place well.
func (t *tracker) linkEcho(src *source) {
	if !t.eStep.sounds(src) || src.presence < speakPresence {
		return
	}
	leader := t.eStep.echoOf[src.slot]
	src.echoing.Add(indicator(leader != nil), t.updateSeconds(), echoMemory)
	if leader != nil {
		src.addLink(people.Link{Place: leader.id, Nearness: min(mostNear, src.echoing.Value)})
	}
}
