package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/model/voice"
)

// A followed person is the one whom the user wants alone.
type followed struct {
	name string
	clip voice.Evidence // Empty if the name is from given turns.
}

// weighOthers marks the people who are not the followed one.
func (t *tracker) weighOthers() {
	if t.store == nil || t.store.followed == nil {
		return
	}
	var voices [people.MostPeople]voice.Evidence
	for person, own := range t.seats {
		if t.script != nil {
			voices[person] = t.script.cast[person].Voice
		} else if own.talker != 0 {
			said, _ := t.roster.Heard(person)
			voices[person] = said.Voice
		}
	}
	for person, other := range people.Others(&voices, &t.store.followed.clip) {
		if t.script != nil && t.script.binding {
			other = t.script.cast[person].name != t.store.followed.name
		}
		t.seats[person].other = other
	}
}

// isOther reports whether a placed source is known not to be the followed person.
func (s *scene) isOther(src *source) bool {
	if src.state == talker && src.person != people.Nobody {
		return s.seats[src.person].other
	}
	return src.claim == lastFree && src.voiced < 0
}
