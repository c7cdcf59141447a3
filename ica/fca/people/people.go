// Package people decides who is who, from spells of speech that each come from one place.
//
// A place is whatever the filter separates, and may be short-lived. A person is a voice, and owns any number
// of places. One log likelihood ratio says whether two sets of spells are one person's. It is the sum of:
//
//   - voice: how alike they sound, allowing for how long each was heard;
//   - place: how near their places are, though the longer a meeting lasts, the likelier it is that someone has moved;
//   - conflict: nobody speaks in two places at once, or hops between them from one sentence to the next.
//
// [Cluster] applies it to a whole recording. A [Roster] does so again and again as speech arrives, and so takes decisions back.
package people

import (
	"math"

	"github.com/demix-audio/demix/internal/model/voice"
)

// A Place is the number of one, from 1. Numbers are never used again.
type Place int32

// NoMic is the Mic of someone who has no microphone of their own.
const NoMic = -1

// A Spell is a second or so of speech from one place.
type Spell struct {
	Place      Place
	Start, End float64 // Seconds.
	First      bool    // The place was silent before it.
	Mic        int     // The microphone that it was spoken into from close by, or NoMic.
	Near       [3]Link // The nearest other places.
	Voice      voice.Evidence
	Heard      float64 // The seconds behind that, in which it was the main voice.
	Led        float64 // The same of the spell that it goes on from, since a turn's last may be a stub.

	// Independence says how far any speech elsewhere at the same time had other syllables: 1 if wholly, and 0 if
	// that is in doubt or there was none.
	Independence float64
}

// A Link says how easily someone could have got from another place to a spell's: from 0, which is only by
// changing seats, to 1, which is without moving.
type Link struct {
	Place    Place
	Nearness float64
}

func (s *Spell) seconds() float64 { return s.End - s.Start }

// overlap returns the seconds that two spells share. It is negative for a gap between them.
func (s *Spell) overlap(other *Spell) float64 {
	return min(s.End, other.End) - max(s.Start, other.Start)
}

// nearness is 1 for the spell's own place.
func (s *Spell) nearness(p Place) float64 {
	if p == s.Place {
		return 1
	}
	for _, link := range s.Near {
		if link.Place == p {
			return link.Nearness
		}
	}
	return 0
}

// conflict returns the evidence, from their times alone, that two spells are different people's.
func conflict(a, b *Spell) float64 {
	if b.Start < a.Start {
		a, b = b, a
	}
	overlap := a.overlap(b)
	against := overlapOdds * max(0, overlap) * (a.Independence + b.Independence) / 2
	if b.First && overlap > -hopSeconds {
		heard := min(1, min(a.Led+a.Heard, b.Heard)/shadowSeconds) // Only the main voice hops: its shadows come and go anywhere.
		against += hopOdds * heard * max(0, 1-max(a.nearness(b.Place), b.nearness(a.Place))/stepNearness)
	}
	return against
}

// shadowing returns the evidence that a spell is only an echo of another: it has that one's time and syllables, and was never the main voice.
func shadowing(s, of *Spell) float64 {
	return echoOdds * max(0, s.overlap(of)) * (1 - s.Independence) * math.Exp(-(s.Heard+s.Led)/glimpseSeconds)
}

// A Profile sums up a set of spells.
type Profile struct {
	Voice   voice.Evidence
	Seconds float64

	heard float64           // As in Spell.
	mics  [mostMics]float32 // Seconds at each as their own microphone.
}

const mostMics = 16

// Add takes a weight of 1, or of -1 to take the spell out again.
func (p *Profile) Add(s *Spell, weight float32) {
	p.Voice.AddScaled(&s.Voice, weight)
	p.Seconds += float64(weight) * s.seconds()
	p.heard += float64(weight) * s.Heard
	if s.Mic != NoMic {
		p.mics[s.Mic] += weight * float32(s.seconds())
	}
}

func (p *Profile) merge(other *Profile) {
	p.Voice.Add(&other.Voice)
	p.Seconds, p.heard = p.Seconds+other.Seconds, p.heard+other.heard
	for m, seconds := range other.mics {
		p.mics[m] += seconds
	}
}

// mic returns the microphone into which most of it was spoken, or NoMic.
func (p *Profile) mic() int {
	for m, seconds := range p.mics {
		if seconds > 0 && float64(seconds) > p.Seconds/2 {
			return m
		}
	}
	return NoMic
}

// likeness returns the log likelihood ratio that two voices are one.
func (p *Profile) likeness(other *Profile) float64 { return voice.Compare(&p.Voice, &other.Voice) }

// logOdds returns those of two groups being one person's, given how alike they sound and the conflict of all their spells, in a
// meeting with some seconds of speech.
func logOdds(a, b *group, alike, conflict, spoken float64) float64 {
	moved := moveOdds + math.Log((spoken+soloSeconds)/arrivalSeconds)
	nearness := a.nearness(b)
	place := moved + nearness*(stayOdds-moved)
	if own, other := a.mic(), b.mic(); own != NoMic && own == other {
		place = stayOdds + micOdds*math.Pow(nearness, 16) // A guest may be nearest to it too, but not from the very same place.
	} else if own != NoMic && other != NoMic {
		place = -micOdds
	}
	conflict *= 1 - confusion*nearness
	return min(alike, twinOdds+twinTrust*(alike-twinOdds)) + place - min(max(conflict, 0), mostConflict)
}
