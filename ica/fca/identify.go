package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/stream/engine"
)

// identify follows each update, and says who is at each place: by the script if there is one, or else by the roster.
func (t *tracker) identify(h *observation) {
	if t.script != nil {
		t.script.keepSchedule(t, t.clock-t.late)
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
		t.hearSpell(src, spell, ended)
		if ended && t.collect != nil {
			t.collect(src, spell)
		}
	}
	if h.sounds && !h.held {
		t.segmenter.hearVoice(h.mel, t.placed(), t.eStep)
	}
}

// hearSpell lets the roster judge a talker's latest spell, and follows its decisions.
func (t *tracker) hearSpell(src *source, spell *people.Spell, ended bool) {
	d := t.roster.Hear(src.slot-firstTalker, spell, ended)
	var dropped engine.Talker
	if d.Dropped != people.Nobody {
		dropped = t.seats[d.Dropped].talker
	}
	for person, number := range t.roster.Numbers {
		if own := &t.seats[person]; own.talker != engine.Talker(number) {
			*own = vacantSeat
			own.talker = engine.Talker(number)
		}
	}
	t.seat(src, t.roster.Speaker(src.slot-firstTalker), d.Likeliest)
	for _, other := range t.placed() {
		if person := t.roster.Speaker(other.slot - firstTalker); other.state == talker && other.person != person {
			t.seat(other, person, people.Nobody)
		}
	}
	t.weighOthers()
	if dropped != 0 && t.seats[d.Into].track != noTrack {
		t.merge = engine.Merge{Talker: dropped, Into: t.seats[d.Into].talker, Track: t.seats[d.Into].track}
		t.note("merged", src, float64(dropped))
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
	src.echoing.Add(indicator(leader != nil), t.updateSeconds(), turnSeconds)
	if leader != nil {
		src.addLink(people.Link{Place: leader.id, Nearness: min(mostNear, src.echoing.Value)})
	}
}
