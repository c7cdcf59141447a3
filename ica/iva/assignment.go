package iva

import "slices"

// A role says what one row holds, and where it plays.
type role struct {
	rowStats
	talker bool    // The row is known to hold a talker of its own.
	age    float64 // Seconds of sound since it became one.
	track  int     // Where it plays, or -1 if it is folded into another row's track.
	host   int     // The row whose track has it, which may be itself.
	close  int     // The microphone that is close to it, or -1.
	mic    int     // The microphone that the track sounds like, or -1.
}

// An assignment decides which rows are talkers, and gives them tracks.
type assignment struct {
	roles  []role
	tracks int
	pins   []int // As in Pin.
	least  int   // As in Expect.
	expect bool  // The user has said that there are as many sources as tracks.
}

// fill adds roles for new rows.
func (a *assignment) fill(rows int) {
	for len(a.roles) < rows {
		a.roles = append(a.roles, role{track: -1, close: -1, mic: -1})
	}
}

// dropLeast removes the role that would be missed least, and returns its row.
func (a *assignment) dropLeast() int {
	worth := func(s role) float64 {
		if s.talker {
			return 1 + s.level
		}
		return s.level
	}
	least := 0
	for k, s := range a.roles {
		if worth(s) < worth(a.roles[least]) {
			least = k
		}
	}
	a.roles = slices.Delete(a.roles, least, least+1)
	return least
}

// where returns the rows whose roles pass a test.
func (a *assignment) where(test func(*role) bool) (rows set) {
	for k := range a.roles {
		if test(&a.roles[k]) {
			rows |= 1 << k
		}
	}
	return rows
}

func (a *assignment) talkers() set { return a.where(func(s *role) bool { return s.talker }) }

// foldedInto returns the rows that play on row k's track.
func (a *assignment) foldedInto(k int) set { return a.where(func(s *role) bool { return s.host == k }) }

// rowOn returns the row that has a track, or -1.
func (a *assignment) rowOn(track int) int {
	return slices.IndexFunc(a.roles, func(s role) bool { return s.track == track })
}

// vacant reports whether a change may be someone arriving: a track is free, or has only just been taken.
func (a *assignment) vacant() bool {
	const justSeconds = 2
	return a.where(func(s *role) bool { return s.talker && s.age > justSeconds }).len() < a.tracks
}

// judge takes in the correlations and decides which rows play. The times are seconds of sound: since the last
// change, in memory, and since the last call.
func (a *assignment) judge(c *envelopeCorrelation, age, held, fresh float64) {
	lead := 0
	for k := range a.roles {
		s := &a.roles[k]
		s.rowStats = c.rows[k]
		if s.talker {
			s.age += fresh
		}
		if s.level > a.roles[lead].level {
			lead = k
		}
	}
	if age > judgeSeconds {
		a.demote(lead)
	}
	if held > judgeSeconds {
		a.promote(lead, held)
		a.complete()
	}
	playing := a.talkers()
	if playing == 0 {
		playing = 1 << lead
	}
	if a.expect {
		// A source that was asked for gets the benefit of the doubt, most while there is little to go by.
		playing |= a.where(func(s *role) bool { return s.doubt < max(talkerDoubt+0.04, 0.97-0.025*age) })
	}
	a.assign(playing)
}

// promote finds the rows that stand on their own, from some seconds of sound. lead is the loudest row.
func (a *assignment) promote(lead int, held float64) {
	cautious := judgeSeconds + 1.5*float64(len(a.roles)) // More rows take longer to tell apart.
	caution := earlyCaution * max(0, cautious-held) / (cautious - judgeSeconds)
	for k := range a.roles {
		if s := &a.roles[k]; s.doubt < talkerDoubt-caution && s.level > faintestLevel && s.modulation > leastModulation {
			s.talker = true
		}
	}
	if a.talkers() == 0 {
		// A lone talker and their echoes are alike, so each casts doubt on the other.
		a.roles[lead].talker = a.roles[lead].modulation > leastModulation
	}
}

// complete makes talkers of the least doubtful rows, until there are as many as are expected.
func (a *assignment) complete() {
	for a.talkers().len() < min(a.least, len(a.roles)) {
		var best *role
		for k := range a.roles {
			if s := &a.roles[k]; !s.talker && (best == nil || s.doubt < best.doubt) {
				best = s
			}
		}
		best.talker = true
	}
}

// demote takes back the most doubtful talker, if any is too much so. Doubts are mutual, so the rest
// may be cleared by that.
func (a *assignment) demote(lead int) {
	var worst *role
	for k := range a.talkers().all() {
		s, most := &a.roles[k], echoDoubt
		if s.age < newSeconds {
			most -= earlyCaution / 2
		}
		if k != lead && s.doubt > most && (worst == nil || s.doubt > worst.doubt) {
			worst = s
		}
	}
	if worst != nil && a.talkers().len() > max(1, a.least) {
		worst.talker, worst.age = false, 0
	}
}

// assign gives the playing rows tracks, and folds each other row into the one that it is most like, so
// that no sound is lost or played twice.
func (a *assignment) assign(playing set) {
	for k := range (firstOf(len(a.roles)) &^ playing).all() {
		s := &a.roles[k]
		s.track, s.host = -1, playing.nth(0)
		for j := range playing.all() {
			if s.like[j] > s.like[s.host] {
				s.host = j
			}
		}
	}
	for k := range playing.all() {
		s := &a.roles[k]
		s.host = k
		for track := 0; s.track < 0; track++ {
			if a.rowOn(track) < 0 {
				s.track = track
			}
		}
	}
}
