package room

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// difference returns the level of a - b against that of b, in dB.
func difference(a, b []float32) float64 {
	d := slices.Clone(a)
	vec.MulAdd(d, b, -1)
	return level(d) - level(b)
}

// repeating returns 0.25 s of speech, which a scene repeats.
func repeating() []float32 { return voice(0, 16000)[16000:20000] }

func TestSwayChangesEarlyAndLateEchoes(t *testing.T) {
	change := func(head *Head) (whole, late float64) {
		person := Person(0)
		person.Sound, person.Head = repeating(), head
		p := render(t, Gathering(Pair(), 6, person)).People[0]
		return difference(p.Image[0][16000:20000], p.Image[0][80000:84000]), difference(p.Late[0][16000:20000], p.Late[0][80000:84000])
	}
	if whole, late := change(&Head{}); whole > -80 || late > -80 {
		t.Errorf("a still head's sound changed by %.0f dB, and its late echoes by %.0f dB", whole, late)
	}
	if whole, late := change(Restless()); whole < -20 || whole > 0 || late < -20 || late > 0 {
		t.Errorf("a restless head's sound changed by %.0f dB, and its late echoes by %.0f dB; want -20 to 0", whole, late)
	}
}

func TestAPersonsEchoesFadeAtTheRT60(t *testing.T) {
	person := Person(0)
	person.Sound = make([]float32, 16000)
	person.Sound[400] = 1
	scene := Gathering(Ring(4, 0.5), 1, person)
	scene.Room.RT60 = 0.8
	p := render(t, scene).People[0]
	at := func(from, to int) float64 { return level(p.Image.Slice(nil, 400+from, 400+to)...) }
	near(t, "the fall over half the RT60", at(1600, 2400)-at(8000, 8800), 33, 3)
	near(t, "the step from early to late echoes", at(400, 700)-at(800, 1100), 2, 2)
	if early := level(p.Late.Slice(nil, 0, 900)...) - level(p.Late...); early > -60 {
		t.Errorf("late echoes are at %.0f dB in the first 30 ms", early)
	}
}

func TestAWalkerPassesFromOneMicrophoneToTheOther(t *testing.T) {
	walker := Person(0)
	walker.Turns[0].Walk = []Point{Seat(1)}
	image := render(t, Gathering(CloseMics(2), 4, walker)).Images[0]
	lead := func(from int) float64 { return level(image[0][from:from+8000]) - level(image[1][from:from+8000]) }
	if first, last := lead(0), lead(56000); first < 6 || last > -6 {
		t.Errorf("the first microphone leads by %.0f dB and then by %.0f dB", first, last)
	}

	turn, metres := Walker(2, 1, 21).Turns[0], 0.0
	for step := range 1000 {
		a, b := turn.placeAt(float64(step)/1000), turn.placeAt(float64(step+1)/1000)
		metres += math.Hypot(a.X-b.X, a.Y-b.Y)
	}
	near(t, "the pace in m/s", metres/20, 0.4, 0.02)
}

func TestPeopleSoundInTheirTurnsFromTheStart(t *testing.T) {
	r := render(t, Gathering(Pair(), 6, Person(0, 1, 2, 4), Person(1, 2, 3)))
	p := r.People[0]
	at := func(from, to float64) float64 { return level(p.Image.Slice(nil, int(16000*from), int(16000*to))...) }
	near(t, "the first 100 ms of a turn, against all of it", at(4, 4.1)-at(4, 6), 0, 6)
	if before, between := at(0, 0.99)-at(1, 2), at(2.5, 3.99)-at(1, 2); before > -100 || between > -100 {
		t.Errorf("%.0f dB before the first turn and %.0f dB after it", before, between)
	}
	if len(p.Turns) != 2 || p.Turns[1].Start != 4 || p.Turns[1].Stop != 6 {
		t.Errorf("the turns are %v", p.Turns)
	}
}

func TestEveryoneSpeaksAndSomeOverlap(t *testing.T) {
	for seed := range uint64(50) {
		const seconds = 120
		people := 2 + int(seed)%3
		var speaking [10 * seconds]int
		for i, source := range Conversation(people, Pair(), seconds, seed).Sources {
			if first := source.Turns[0].Start; first > float64(people)*(longestTurn+longestPause) {
				t.Errorf("seed %d: person %d starts at %.1f s", seed, i, first)
			}
			for k, turn := range source.Turns {
				if k > 0 && turn.Start < source.Turns[k-1].Stop {
					t.Errorf("seed %d: person %d interrupts themselves at %.1f s", seed, i, turn.Start)
				}
				for cell := int(10 * turn.Start); cell < int(10*turn.Stop); cell++ {
					speaking[cell]++
				}
			}
		}
		var shares [3]float64
		for _, n := range speaking {
			shares[min(n, 2)] += 1.0 / float64(len(speaking))
		}
		near(t, "the share of one voice", shares[1], 0.83, 0.1)
		near(t, "the share of overlap", shares[2], 0.1, 0.08)
	}
}

func TestSeedDecidesAConversation(t *testing.T) {
	first := render(t, Conversation(2, Pair(), 2, 1))
	if !reflect.DeepEqual(first, render(t, Conversation(2, Pair(), 2, 1))) {
		t.Error("one seed gave two recordings")
	}
	if reflect.DeepEqual(first.People, render(t, Conversation(2, Pair(), 2, 2)).People) {
		t.Error("two seeds gave the same people")
	}
}

func TestVentilationIsSteadyDiffuseAndAtItsLevel(t *testing.T) {
	scene := Talkers(1, []Point{{}, {X: 0.02}, {X: 1.5}}, 8)
	scene.Sources[0].Sound = Music(8, scene.Rate, 0)
	scene.SNR, scene.Ventilation = math.Inf(1), 20
	r := render(t, scene)
	noise := r.Mix
	for m := range noise {
		vec.MulAdd(noise[m], r.Images[0][m], -1)
	}
	near(t, "the SNR", level(r.Images[0]...)-level(noise...), 20, 2)
	near(t, "the first 0.5 s against the whole", level(noise.Slice(nil, 0, 8000)...)-level(noise...), 0, 1)
	likeness := func(m int) float64 { return float64(vec.Dot(noise[0], noise[m]) / vec.Dot(noise[0], noise[0])) }
	near(t, "the correlation at 2 cm", likeness(1), 0.95, 0.05)
	near(t, "the correlation at 1.5 m", likeness(2), 0, 0.2)
}

func TestPlaybackIsLateFastAndDistorted(t *testing.T) {
	const rate, hz = 16000, 500
	tone := func(delay, speed float64) []float32 {
		x := make([]float32, rate)
		for i := int(delay * rate); i < rate; i++ {
			x[i] = float32(math.Sin(2 * math.Pi * hz * speed * (float64(i)/rate - delay)))
		}
		return x
	}
	reference, played := Playback{Delay: 0.1, Drift: 200e-6}.play(tone(0, 1), rate)
	near(t, "the reference's peak", float64(vec.Peak(reference)), 0.5, 1e-6)
	if d := difference(played[2000:], tone(0.1, 1+200e-6)[2000:]); d > -70 {
		t.Errorf("the played tone is off by %.0f dB", d)
	}

	scene := Instantaneous([][]float64{{1}}, 5)
	scene.Sources[0] = Loudspeaker(nil, 0)
	r := render(t, scene)
	heard, sent := r.Images[0][0][960:], r.Reference[0][:5*rate-960]
	vec.Scale(sent, sent, vec.Dot(sent, heard)/vec.Dot(sent, sent))
	near(t, "the distortion in dB", difference(heard, sent), -25, 3)
}

func TestConversationScores(t *testing.T) {
	r := render(t, Gathering(Pair(), 9, Person(0, 0, 2.5), Person(1, 3, 5.5), Person(2, 6, 8.5)))
	a, b, c := r.Images[0][0], r.Images[1][1], r.Images[2][0]
	silence, early := make([]float32, len(a)), slices.Clone(a)
	vec.MulAdd(early, r.People[0].Late[0], -1)
	score := func(from float64, tracks ...[]float32) (sdr, turn, worse, lost float64, owners []int, sounding int) {
		s, err := r.Conversation(from, 0).Score(tracks)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "the best microphone's SDR", s.MicSDR, -3+from, 2)
		return s.SDR, s.Turn, s.Worse, s.Lost, s.Tracks, s.Sounding
	}

	sdr, turn, worse, lost, owners, sounding := score(0, c, silence, early, b)
	if sdr < 55 || turn < 55 || worse != 0 || lost != 0 || !slices.Equal(owners, []int{2, 3, 0}) || sounding != 3 {
		t.Error("a track for each:", sdr, turn, worse, lost, owners, sounding)
	}
	sdr, _, worse, lost, owners, _ = score(0, b, a)
	if math.Abs(sdr-(60+60-10)/3.0) > 2 || math.Round(worse) != 33 || math.Abs(lost-33) > 10 || !slices.Equal(owners, []int{1, 0, -1}) {
		t.Error("one person missing:", sdr, worse, lost, owners)
	}
	sdr, _, worse, lost, _, _ = score(3, c, b)
	if sdr < 55 || worse != 0 || lost != 0 {
		t.Error("one person missing, after their turn:", sdr, worse, lost)
	}

	shared := slices.Clone(a)
	vec.MulAdd(shared, c, 1)
	sdr, turn, worse, lost, _, _ = score(0, shared, b)
	if sdr > 20 || turn < 55 || worse != 0 || lost != 0 {
		t.Error("two people on one track:", sdr, turn, worse, lost)
	}
	vec.Scale(shared, shared, 0.4)
	_, turn, _, lost, _, _ = score(0, shared, b)
	if turn < 55 || math.Abs(lost-67) > 10 {
		t.Error("two people 8 dB too weak:", turn, lost)
	}
}

func BenchmarkRender(b *testing.B) {
	for name, scene := range map[string]Scene{
		"laptop":  Conversation(3, Pair(), 30, 0),
		"meeting": Conversation(4, Ring(8, 0.1), 30, 0),
		"walker":  Gathering(Puck(), 30, Walker(0, 0, 30)),
		"echo":    Gathering(Puck(), 30, Person(0, 8, 12), Loudspeaker(Music(30, 16000, 0), 15)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := scene.Render(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestMixOnlyGivesTheSameMixAndPeople(t *testing.T) {
	scene := Conversation(2, Pair(), 4, 1)
	whole, err := scene.Render()
	scene.MixOnly = true
	lean, leanErr := scene.Render()
	if err != nil || leanErr != nil {
		t.Fatal(err, leanErr)
	}
	if lean.Images != nil || !reflect.DeepEqual(lean.Mix, whole.Mix) || !reflect.DeepEqual(slices.Collect(lean.Everyone()), whole.People) {
		t.Error("the recordings differ")
	}
}
