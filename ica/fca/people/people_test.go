package people_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/voice"
	"github.com/demix-audio/demix/testdata"
)

const spellSeconds = 1.5

// pieces holds a high and a low voice, a spell at a time.
var pieces = sync.OnceValue(func() (all [2][]voice.Evidence) {
	for who := range all {
		analyser, encoder := mel.NewAnalyser(testdata.Rate), voice.NewEncoder()
		var stats voice.Stats
		for frame, rest := analyser.Next(testdata.Voice(who)); frame != nil; frame, rest = analyser.Next(rest) {
			if slices.Max(frame[:]) > -12 { // It is no pause.
				encoder.Step(&stats, frame, 1)
			}
			if stats.Seconds >= spellSeconds {
				vector := stats.Vector()
				all[who] = append(all[who], vector.Evidence())
				stats.Reset()
			}
		}
	}
	return all
})

// A turn is some spells of one voice at one place, after a gap in seconds.
type turn struct {
	voice  int
	place  people.Place
	spells int
	gap    float64
}

// speak returns the turns' spells, and the index of each one's turn.
func speak(turns ...turn) (spells []people.Spell, of []int) {
	now := 0.0
	for i, t := range turns {
		now += t.gap
		for k := range t.spells {
			own := pieces()[t.voice]
			spells = append(spells, people.Spell{
				Place: t.place, Start: now, End: now + spellSeconds, First: k == 0, Mic: people.NoMic,
				Voice: own[len(spells)%len(own)], Heard: spellSeconds, Independence: 1,
			})
			of, now = append(of, i), now+spellSeconds
		}
	}
	return spells, of
}

// byTurn returns the person of each turn's last spell, counted in the order in which they first appear.
func byTurn(who, of []int) []int {
	last := make([]int, slices.Max(of)+1)
	for i, person := range who {
		last[of[i]] = person
	}
	var seen []int
	for i, person := range last {
		if !slices.Contains(seen, person) {
			seen = append(seen, person)
		}
		last[i] = slices.Index(seen, person)
	}
	return last
}

// follow gives spells to a roster as they come. It returns each one's person, and how often one was dropped.
func follow(spells []people.Spell) (who []int, merges int) {
	r := people.NewRoster()
	for i := range spells {
		s := &spells[i]
		d := r.Hear(int(s.Place), s, true)
		who = append(who, r.Numbers[r.Speaker(int(s.Place))])
		if d.Dropped != people.Nobody {
			merges++
		}
	}
	return who, merges
}

func TestAnEchoAtANeighboursPlaceIsTheSpeakers(t *testing.T) {
	for independence, want := range map[float64]int{-0.4: 0, 1: 1} {
		spells, _ := speak(turn{0, 1, 8, 0}, turn{1, 2, 8, 0.3}, turn{0, 1, 8, 0.3})
		last := &spells[len(spells)-1]
		last.Independence = independence
		spells = append(spells, people.Spell{Place: 2, Start: last.Start, End: last.End, First: true, Mic: people.NoMic, Independence: independence})
		if who := people.Cluster(spells, 8, false).Who; who[len(who)-1] != want {
			t.Errorf("at an independence of %g, it went to person %d", independence, who[len(who)-1])
		}
	}
}

func TestWhoIsWho(t *testing.T) {
	for name, c := range map[string]struct {
		turns []turn
		want  []int
	}{
		"two take turns":            {[]turn{{0, 1, 4, 0}, {1, 2, 4, 0.3}, {0, 1, 4, 0.3}}, []int{0, 1, 0}},
		"one changes seats":         {[]turn{{0, 1, 8, 0}, {1, 2, 8, 0.3}, {0, 1, 8, 0.3}, {1, 2, 8, 0.3}, {0, 3, 6, 0.3}}, []int{0, 1, 0, 1, 0}},
		"two swap seats":            {[]turn{{0, 1, 8, 0}, {1, 2, 8, 0.3}, {0, 2, 6, 20}, {1, 1, 6, 0.3}}, []int{0, 1, 0, 1}},
		"two share a place":         {[]turn{{0, 1, 6, 0}, {1, 1, 6, 1}, {0, 1, 6, 1}}, []int{0, 1, 0}},
		"twins answer each other":   {[]turn{{0, 1, 4, 0}, {0, 2, 4, 0.3}, {0, 1, 4, 0.3}, {0, 2, 4, 0.3}}, []int{0, 1, 0, 1}},
		"a guest says one sentence": {[]turn{{0, 1, 8, 0}, {1, 2, 1, 3}, {0, 1, 4, 3}}, []int{0, 1, 0}},
	} {
		spells, of := speak(c.turns...)
		if got := byTurn(people.Cluster(spells, 8, false).Who, of); !slices.Equal(got, c.want) {
			t.Errorf("%s: with hindsight the turns are %v's, want %v", name, got, c.want)
		}
		who, _ := follow(spells)
		if got := byTurn(who, of); !slices.Equal(got, c.want) {
			t.Errorf("%s: live the turns end as %v's, want %v", name, got, c.want)
		}
	}
}

func TestARosterTakesBackANewcomerWhoWasNone(t *testing.T) {
	spells, of := speak(turn{0, 1, 8, 0}, turn{1, 2, 8, 0.3}, turn{0, 1, 8, 0.3}, turn{1, 2, 8, 0.3}, turn{0, 3, 4, 5})
	moved := slices.Index(of, 4)
	spells[moved].Voice = voice.Evidence{} // Nothing is known of a first syllable.
	if who, merges := follow(spells); who[moved] != 3 || who[len(who)-1] != 1 || merges != 1 {
		t.Errorf("the spells went to %v, with %d merges", who[moved:], merges)
	}
}

func TestARosterSplitsTwinsWhomItJoined(t *testing.T) {
	turns := []turn{{0, 1, 8, 0}, {1, 2, 40, 0.3}, {0, 3, 8, 5}}
	for range 3 {
		turns = append(turns, turn{0, 1, 2, 0.2}, turn{0, 3, 2, 0.2})
	}
	spells, of := speak(turns...)
	who, _ := follow(spells)
	if got := byTurn(who, of); got[2] != 0 || !slices.Equal(got[len(got)-2:], []int{0, 2}) {
		t.Errorf("the turns end as %v's", got)
	}
}

func TestARosterPartsTwoWhoseFirstWordsItMixed(t *testing.T) {
	var turns []turn
	for i := range 60 {
		turns = append(turns, turn{i % 2, 1, 2, 0.5})
	}
	spells, of := speak(turns...)
	for i := range 12 { // Too little is heard of them to tell them apart.
		spells[i].Voice.Scale(0.05)
	}
	who, _ := follow(spells)
	for i, person := range who[len(who)/2:] {
		if i += len(who) / 2; who[11] != who[9] || !spells[i].First && (person == who[len(who)-1]) != (of[i]%2 == 1) {
			t.Fatalf("the spells went to %v", who)
		}
	}
}

func TestARosterNeverAllocatesOrFillsUp(t *testing.T) {
	random, r, voices, now := rand.New(rand.NewPCG(3, 4)), people.NewRoster(), pieces(), 0.0
	allocations := testing.AllocsPerRun(2000, func() {
		index, own := random.IntN(people.MostPlaces), voices[random.IntN(2)]
		now += random.Float64()
		s := people.Spell{Place: people.Place(1 + index + 100*int(now/100)), Start: now, End: now + 1, First: true, Mic: people.NoMic, Heard: 1, Independence: 1}
		s.Voice = own[random.IntN(len(own))]
		r.Hear(index, &s, random.IntN(2) == 0)
		if person := r.Speaker(index); person == people.Nobody || r.Numbers[person] == 0 {
			t.Fatalf("at %.0f s, the speaker is %d among %v", now, person, r.Numbers)
		}
	})
	if allocations > 0 {
		t.Errorf("%g allocations for each spell", allocations)
	}
}

func TestAMicrophoneOfOnesOwnOutweighsTheVoice(t *testing.T) {
	spells, of := speak(turn{0, 1, 40, 0}, turn{0, 2, 8, 9}, turn{0, 3, 2, 0.1})
	for i := range spells {
		spells[i].Mic = min(of[i], 1)
	}
	if got := byTurn(people.Cluster(spells, 8, false).Who, of); !slices.Equal(got, []int{0, 1, 1}) {
		t.Errorf("the turns are %v's", got)
	}
}

func TestAGuestWhoIsNearestToSomeonesMicrophoneIsSomeoneElse(t *testing.T) {
	spells, of := speak(turn{0, 1, 6, 0}, turn{1, 2, 6, 0.3}, turn{0, 1, 6, 0.3}, turn{1, 2, 6, 0.3})
	for i := range spells {
		spells[i].Mic = 0
	}
	if got := byTurn(people.Cluster(spells, 8, false).Who, of); !slices.Equal(got, []int{0, 1, 0, 1}) {
		t.Errorf("the turns are %v's", got)
	}
}

func TestWhatIsNeverTheMainVoiceIsNobody(t *testing.T) {
	spells, of := speak(turn{0, 1, 8, 0}, turn{0, 2, 1, -spellSeconds})
	shadow := &spells[slices.Index(of, 1)]
	shadow.Voice, shadow.Heard, shadow.Independence, spells[7].Independence = voice.Evidence{}, 0, 0, 0
	if found := people.Cluster(spells, 8, false); len(found.People) != 1 {
		t.Errorf("the spells are %v's", found.Who)
	}
}

func TestAKnownCountIsKept(t *testing.T) {
	alike, _ := speak(turn{0, 1, 20, 0}, turn{0, 2, 20, 9})
	three, of := speak(turn{0, 1, 4, 0}, turn{1, 2, 4, 0.3}, turn{0, 3, 4, 0.3})
	if free, told := people.Cluster(alike, 8, false), people.Cluster(alike, 2, true); len(free.People) != 1 || len(told.People) != 2 || told.MayBe[1] != 0 {
		t.Errorf("one voice at two places is %d people, and %d when there are two, in doubt as %v", len(free.People), len(told.People), told.MayBe)
	}
	if got := byTurn(people.Cluster(three, 2, true).Who, of); !slices.Equal(got, []int{0, 1, 0}) {
		t.Errorf("with two people the turns are %v's", got)
	}
}

func TestALongMeetingHasTheSamePeopleAsItsStart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var turns []turn
	for i := range 400 {
		turns = append(turns, turn{i % 2, people.Place(1 + i%2 + 2*(i/100)), 1 + random.IntN(5), random.Float64()})
	}
	spells, of := speak(turns...)
	found := people.Cluster(spells, 8, false)
	for i, person := range found.Who {
		if person != turns[of[i]].voice {
			t.Fatalf("spell %d is person %d's, of %d", i, person, len(found.People))
		}
	}
}

func TestRecogniseUsesNoClipTwiceAndLeavesAStranger(t *testing.T) {
	sum := func(who, from, to int) (e voice.Evidence) {
		for i := from; i < to; i++ {
			e.Add(&pieces()[who][i])
		}
		return e
	}
	high, low, clip := sum(0, 0, 4), sum(1, 0, 4), sum(1, 4, 9)
	want := []people.Match{{Clip: people.Nobody, Rival: people.Nobody}, {Clip: 0, Rival: people.Nobody}}
	if got := people.Recognise([]voice.Evidence{high, low}, []voice.Evidence{clip}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := people.Recognise([]voice.Evidence{low, low}, []voice.Evidence{clip}); got[0].Clip == got[1].Clip || got[0].Rival != 0 || got[1].Rival != 0 {
		t.Errorf("twins were matched as %v, want one with the clip and both in doubt", got)
	}
}

func TestSomeoneIsNeverLikeliestToBeWhomTheyKeepTalkingOver(t *testing.T) {
	r := people.NewRoster()
	say := func(index int, start, seconds float64, ended bool) people.Decision {
		return r.Hear(index, &people.Spell{
			Place: people.Place(index + 1), Start: start, End: start + seconds, Mic: people.NoMic, Heard: seconds, Independence: 1,
		}, ended)
	}
	for i := range 8 { // The first gives way to the third, and the second talks over both.
		now := float64(i) * spellSeconds
		say(1, now, spellSeconds, true)
		say(i/4*2, now, spellSeconds, true)
	}
	say(0, 8*spellSeconds, spellSeconds, true) // One moment alone would now speak against the first.
	if got := say(2, 8*spellSeconds+1, 0.25, false).Likeliest; got != r.Speaker(0) {
		t.Errorf("the third is most like person %d, want %d", got, r.Speaker(0))
	}
}
