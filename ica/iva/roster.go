package iva

import "slices"

const (
	// judgeSeconds is the seconds of sound that a census needs before it makes or unmakes a talker.
	judgeSeconds = 1.7

	// A row becomes a talker below the first doubt, and stops being one above the second. They are
	// lower by up to earlyCaution at first, when a voice and its echoes can differ by chance.
	talkerDoubt, echoDoubt, earlyCaution = 0.68, 0.86, 0.2

	// A talker has at least this share of the power, and varies by more than steady noise does.
	faintestLevel, leastSway = 0.004, 0.19
)

// A seat is what the roster knows of one row.
type seat struct {
	finding
	talker bool    // The row is known to hold a talker of its own.
	age    float64 // Seconds of sound since it became one.
	track  int     // Where it plays, or -1 if it is folded into another row's track.
	host   int     // The row whose track has it, which may be itself.
	close  int     // The microphone that is close to it, or -1.
	mic    int     // The microphone that the track sounds like, or -1.
}

// A roster decides which rows are talkers, and gives them tracks.
type roster struct {
	seats  []seat
	tracks int
	expect bool // The user has said that there are as many sources as tracks.
}

// fill adds seats for new rows.
func (r *roster) fill(rows int) {
	for len(r.seats) < rows {
		r.seats = append(r.seats, seat{track: -1, close: -1, mic: -1})
	}
}

// dismiss removes the seat that would be missed least, and returns its row.
func (r *roster) dismiss() int {
	worth := func(s seat) float64 {
		if s.talker {
			return 1 + s.level
		}
		return s.level
	}
	least := 0
	for k, s := range r.seats {
		if worth(s) < worth(r.seats[least]) {
			least = k
		}
	}
	r.seats = slices.Delete(r.seats, least, least+1)
	return least
}

// where returns the rows whose seats pass a test.
func (r *roster) where(test func(*seat) bool) (rows set) {
	for k := range r.seats {
		if test(&r.seats[k]) {
			rows |= 1 << k
		}
	}
	return rows
}

func (r *roster) talkers() set { return r.where(func(s *seat) bool { return s.talker }) }

// guests returns the rows that play on row k's track.
func (r *roster) guests(k int) set { return r.where(func(s *seat) bool { return s.host == k }) }

// rowOn returns the row that has a track, or -1.
func (r *roster) rowOn(track int) int {
	return slices.IndexFunc(r.seats, func(s seat) bool { return s.track == track })
}

// vacant reports whether a change may be someone arriving: a track is free, or has only just been taken.
func (r *roster) vacant() bool {
	const justSeconds = 2
	return r.where(func(s *seat) bool { return s.talker && s.age > justSeconds }).len() < r.tracks
}

// judge takes in a census and decides which rows play. The times are seconds of sound: since the last
// change, in memory, and since the last census.
func (r *roster) judge(c *census, age, held, fresh float64) {
	lead := 0
	for k := range r.seats {
		s := &r.seats[k]
		if s.finding = c.rows[k]; s.talker {
			s.age += fresh
		}
		if s.level > r.seats[lead].level {
			lead = k
		}
	}
	if age > judgeSeconds {
		r.demote(lead)
	}
	if held > judgeSeconds {
		r.promote(lead, held)
	}
	playing := r.talkers()
	if playing == 0 {
		playing = 1 << lead
	}
	if r.expect {
		// A source that was asked for gets the benefit of the doubt, most while there is little to go by.
		playing |= r.where(func(s *seat) bool { return s.doubt < max(talkerDoubt+0.04, 0.97-0.025*age) })
	}
	r.seat(playing)
}

// promote finds the rows that stand on their own, from some seconds of sound. lead is the loudest row.
func (r *roster) promote(lead int, held float64) {
	cautious := judgeSeconds + 1.5*float64(len(r.seats)) // More rows take longer to tell apart.
	caution := earlyCaution * max(0, cautious-held) / (cautious - judgeSeconds)
	for k := range r.seats {
		if s := &r.seats[k]; s.doubt < talkerDoubt-caution && s.level > faintestLevel && s.sway > leastSway {
			s.talker = true
		}
	}
	if r.talkers() == 0 {
		// A lone talker and their echoes are alike, so each casts doubt on the other.
		r.seats[lead].talker = r.seats[lead].sway > leastSway
	}
}

// demote takes back the most doubtful talker, if any is too much so. Doubts are mutual, so the rest
// may be cleared by that.
func (r *roster) demote(lead int) {
	var worst *seat
	for k := range r.talkers().all() {
		s, most := &r.seats[k], echoDoubt
		if s.age < newSeconds {
			most -= earlyCaution / 2
		}
		if k != lead && s.doubt > most && (worst == nil || s.doubt > worst.doubt) {
			worst = s
		}
	}
	if worst != nil && r.talkers().len() > 1 {
		worst.talker, worst.age = false, 0
	}
}

// seat gives the playing rows tracks, and folds each other row into the one that it is most like, so
// that no sound is lost or played twice.
func (r *roster) seat(playing set) {
	for k := range (firstOf(len(r.seats)) &^ playing).all() {
		s := &r.seats[k]
		s.track, s.host = -1, playing.nth(0)
		for j := range playing.all() {
			if s.like[j] > s.like[s.host] {
				s.host = j
			}
		}
	}
	for k := range playing.all() {
		s := &r.seats[k]
		s.host = k
		for track := 0; s.track < 0; track++ {
			if r.rowOn(track) < 0 {
				s.track = track
			}
		}
	}
}
