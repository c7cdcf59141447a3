package iva

import (
	"slices"

	"github.com/demix-audio/demix/internal/binwise"
)

var (
	sureDoubt    = tune("SURE", 0.68)
	likelyDoubt  = tune("LIKELY", 0.86)
	faintest     = tune("FAINTEST", 0.004)
	steadiest    = tune("STEADY", 0.17)
)

const (
	// hopRatio is how much more power another microphone needs to take over a track: 3 dB.
	hopRatio = 2

	// closeRatio is how much more power a close microphone gets than any other: 4.5 dB. It is measured
	// below closeHz, where a head or a housing casts no shadow.
	closeRatio = 2.8
	closeHz    = 1000

	// newSeconds is how long a newcomer's track and microphone may still change freely.
	newSeconds = 5
)

// A seat is what the roster knows of one row.
type seat struct {
	talker bool    // The row is known to hold a talker of its own.
	track  int     // Where it plays, or -1 if it is folded into another row's track.
	host   int     // The row whose track has it, which may be itself.
	mic    int     // The microphone that the track sounds like, or -1.
	age    float64 // Seconds of sound since it became a talker.
}

// A roster gives each row its track and its microphone.
type roster struct {
	seats   []seat
	tracks  int
	expect  bool // The user has said that there are as many sources as tracks.
}

func (r *roster) add() { r.seats = append(r.seats, seat{track: -1, mic: -1}) }

func (r *roster) rowOn(track int) int {
	return slices.IndexFunc(r.seats, func(s seat) bool { return s.track == track })
}

func (r *roster) talkers() (rows set) {
	for k, s := range r.seats {
		if s.talker {
			rows |= 1 << k
		}
	}
	return rows
}

// guests returns the rows that play on row k's track.
func (r *roster) guests(k int) (rows set) {
	for j, s := range r.seats {
		if s.host == k {
			rows |= 1 << j
		}
	}
	return rows
}

// judge decides which rows are talkers, if there is enough audio to tell, and which play.
func (r *roster) judge(c *census, age, seconds float64) {
	ripe := age > 1.7
	lead, worst := 0, -1
	for k := range r.seats {
		s, f := &r.seats[k], c.rows[k]
		if s.talker {
			s.age += seconds
		} else if ripe && f.doubt < sureDoubt && f.level > faintest && f.sway > steadiest {
			s.talker, s.age = true, 0
		}
		if f.level > c.rows[lead].level {
			lead = k
		}
	}
	for k := range r.talkers().all() {
		if ripe && c.rows[k].doubt > likelyDoubt && k != lead && (worst < 0 || c.rows[k].doubt > c.rows[worst].doubt) {
			worst = k
		}
	}
	if worst >= 0 && r.talkers().len() > 1 {
		r.seats[worst].talker = false
	}
	playing := r.talkers()
	if playing == 0 {
		// A lone talker and their echoes are alike, so each casts doubt on the other.
		playing, r.seats[lead].talker = 1<<lead, ripe && c.rows[lead].sway > steadiest
	}
	for k := range r.seats {
		if r.expect && c.rows[k].doubt < max(sureDoubt+0.04, expectDoubt-age*0.025) {
			playing |= 1 << k
		}
	}
	r.seat(c, playing)
}

// seat gives the playing rows tracks, and folds each other row into the one that it is most like, so
// that no sound is lost or played twice.
func (r *roster) seat(c *census, playing set) {
	for k := range r.seats {
		s := &r.seats[k]
		if playing.has(k) {
			continue
		}
		s.track, s.host = -1, -1
		for j := range playing.all() {
			if s.host < 0 || c.rows[k].like[j] > c.rows[k].like[s.host] {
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

// number moves a newcomer who has a close microphone to the track of that number, unless a settled
// talker has it.
func (r *roster) number(m *model, k int) {
	s := &r.seats[k]
	if s.age > newSeconds {
		return
	}
	power := imagePower(m, r.guests(k), m.spectra.tileAt(100), m.spectra.tileAt(closeHz))
	mic := slices.Index(power, slices.Max(power))
	for other, p := range power {
		if other != mic && !(closeRatio*p < power[mic]) {
			return
		}
	}
	if holder := r.rowOn(mic); mic < r.tracks && (holder < 0 || r.seats[holder].age <= newSeconds) {
		if holder >= 0 {
			r.seats[holder].track = s.track
		}
		s.track = mic
	}
}

// chooseMic gives row k the microphone that hears it loudest. Once the talker has settled, the choice
// stands unless another is much louder.
func (r *roster) chooseMic(m *model, k int) {
	s := &r.seats[k]
	power := imagePower(m, r.guests(k), m.spectra.tileAt(60), m.w.Tiles)
	ratio := float32(1.12)
	if s.age > newSeconds {
		ratio = hopRatio
	}
	if loudest := slices.Max(power); s.mic < 0 || !m.spectra.mics.has(s.mic) || ratio*power[s.mic] < loudest {
		s.mic = max(0, slices.Index(power, loudest))
	}
}

// imagePower returns the power of some rows at each microphone, over a range of tiles.
func imagePower(m *model, rows set, from, to int) []float32 {
	power := make([]float32, m.w.Cols)
	own := binwise.NewMatrix(1, 1)
	stride := max(1, (to-from)/128)
	for k := range rows.all() {
		for tile := from; tile < to; tile += stride {
			m.solver.sandwich(own, m.w.Tile(tile).Row(k), m.c.Tile(tile))
			for mic := range power {
				gain := m.b.Tile(tile).At(k, mic)
				for l := range binwise.Bins {
					power[mic] += own.Data[l] * squared(complex(gain[l], gain[binwise.Bins+l]))
				}
			}
		}
	}
	return power
}

// vacant reports whether a change may be someone arriving: a track is free, or has only just been taken.
func (r *roster) vacant() bool {
	settled := 0
	for _, s := range r.seats {
		if s.talker && s.age > 2 {
			settled++
		}
	}
	return settled < r.tracks
}
var expectDoubt = tune("EXPECT", 0.97)
