package fca

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/stream/engine"
)

// A cast is everyone who is known, by their index as a person.
type cast [people.MostPeople]member

type member struct {
	people.Profile
	seat
	heardOn int           // The track that they share for want of their own, or noTrack.
	name    string        // From given turns.
	mayBe   engine.Talker // As in engine.Person.
}

func emptyCast() (c cast) {
	for person := range c {
		c[person].seat, c[person].heardOn = vacantSeat, noTrack
	}
	return c
}

// A heardSpell is a spell of the first pass, with where it came from.
type heardSpell struct {
	people.Spell
	at    position
	track int // That of someone in a stored room, for whom it stands, or noTrack.
}

// clusterScript decides who is who from all spells, in the order of their starts. Where sources were mixed with no
// room and sound at once, any beyond the channels are blends.
func clusterScript(spec engine.Spec, heard []heardSpell, mixed bool) *script {
	spells := make([]people.Spell, len(heard))
	for i := range heard {
		spells[i] = heard[i].Spell
	}
	most := mostTalkers
	if !spec.CountTalkers {
		most = spec.MostTracks
	} else if mixed {
		most = spec.Tracks
	}
	found := people.Cluster(spells, most, !spec.CountTalkers)
	s := &script{cast: emptyCast()}
	for person, profile := range found.People {
		s.cast[person].Profile, s.cast[person].mayBe = profile, engine.Talker(found.MayBe[person]+1)
	}
	for i, h := range heard {
		s.lines = append(s.lines, line{h.Start, h.End, h.Place, h.at, found.Who[i]})
		if m := &s.cast[found.Who[i]]; h.track < spec.MostTracks && m.track == noTrack && !s.cast.holds(h.track) {
			m.track = h.track
		}
	}
	s.seatAll(spec, len(found.People))
	return s
}

func (c *cast) holds(track int) bool {
	return slices.ContainsFunc(c[:], func(m member) bool { return m.track == track })
}

// seatAll gives each of the first people a microphone, and a track unless they have one.
func (s *script) seatAll(spec engine.Spec, count int) {
	gains, miked := s.meanGains(spec.Mics, count)
	for person, own := range gains {
		// Where several microphones would do, all take the same, and so can the linear filter.
		s.cast[person].mic = slices.IndexFunc(own, func(gain float64) bool { return micLead*gain*gain >= slices.Max(own)*slices.Max(own) })
		s.cast[person].talker = engine.Talker(person + 1)
	}
	if 2*miked >= min(count, spec.Mics+1) && spec.Mics <= spec.Tracks {
		s.matchMics(gains)
	}
	for person := range count {
		for track := 0; s.cast[person].track == noTrack; track++ {
			if !s.cast.holds(track) || track == spec.MostTracks-1 {
				s.cast[person].track = track
			}
		}
	}
}

// meanGains returns each person's at each microphone, and how many have mostly had a microphone of their own.
func (s *script) meanGains(mics, count int) (gains [][]float64, miked int) {
	for person := range count {
		own, seconds, near := make([]float64, mics), 1e-9, 0.0
		for _, l := range s.lines {
			if l.person != person {
				continue
			}
			seconds += l.end - l.start
			for m := range own {
				own[m] += (l.end - l.start) * float64(l.at.Gains[m])
			}
			if l.at.own(mics) != people.NoMic {
				near += l.end - l.start
			}
		}
		for m := range own {
			own[m] /= seconds
		}
		if near > seconds/2 {
			miked++
		}
		gains = append(gains, own)
	}
	return gains, miked
}

// matchMics gives people who have a microphone each the track of theirs, by the pairing whose gains have the
// greatest product. The microphones' own gains do not change that.
func (s *script) matchMics(gains [][]float64) {
	var scores []float64
	for person, own := range gains {
		s.cast[person].track = noTrack
		for _, gain := range own {
			scores = append(scores, math.Log(gain+1e-3)+math.Log(min(1, s.cast[person].Seconds/youngSeconds+1e-3)))
		}
	}
	var solver assign.Solver
	for person, mic := range solver.Best(scores, len(gains), len(gains[0])) {
		if mic < 0 {
			continue
		}
		s.cast[person].track = mic
		if 2*gains[person][mic] > slices.Max(gains[person]) { // Or it is a guest who has none, and takes a spare track.
			s.cast[person].mic = mic
		}
	}
}
