package room

import (
	"math/rand/v2"
	"slices"

	"github.com/demix-audio/demix/testdata"
)

// How people take turns. Times are in seconds, and each is drawn evenly between its bounds.
const (
	openingSilence                = 0.5
	shortestTurn, longestTurn     = 1.5, 5.0
	longestPause, longestOverlap  = 0.7, 1.0
	shortestRemark, longestRemark = 0.4, 0.8 // A listener's "yes" or "really?".
	breath                        = 0.2      // The least time between two turns of one person.

	interruptionOdds, remarkOdds = 0.35, 0.3 // For each turn.
	levelSpread                  = 3.0       // dB each way.
)

// Person returns someone with the given built-in voice who sits at Seat(i) and sways. They speak
// from the first time to the second, from the third to the fourth, and so on; with no times, throughout.
func Person(i int, seconds ...float64) Source {
	source := Source{Voice: i, Head: Restless()}
	if len(seconds)%2 == 1 {
		seconds = append(slices.Clip(seconds), 0)
	} else if len(seconds) == 0 {
		seconds = []float64{0, 0}
	}
	for span := range slices.Chunk(seconds, 2) {
		source.Turns = append(source.Turns, Turn{Start: span[0], Stop: span[1], Place: Seat(i)})
	}
	return source
}

// Walker returns someone with voice i who talks from start to stop, in seconds, while pacing to and
// fro past Seat(i) at 0.4 m/s. They stay within 1.4 m of the table's middle.
func Walker(i int, start, stop float64) Source {
	const degreesPerSecond, stride, metres = 17.6, 10.0, 1.3
	at := func(leg int) Point {
		swing := (leg + 12) % 16 // Four legs each way from the seat, and back.
		place := At(seatDegrees[i]+stride*float64(max(swing-8, 8-swing)-4), metres)
		place.Z = 0.6
		return place
	}
	turn := Turn{Start: start, Stop: stop, Place: at(0)}
	for leg := range max(1, int((stop-start)*degreesPerSecond/stride+0.5)) {
		turn.Walk = append(turn.Walk, at(leg+1))
	}
	return Source{Voice: i, Head: Restless(), Turns: []Turn{turn}}
}

// Gathering returns a scene at 16 kHz with the given sources in a meeting room, which has more echo
// than an Office, and ventilation.
func Gathering(mics []Point, seconds float64, sources ...Source) Scene {
	return Scene{
		Rate: testdata.Rate, Seconds: seconds, Sources: sources, Mics: mics, SNR: 55, Ventilation: 25,
		Room: Room{Width: 5.9, Depth: 4.7, Height: 2.8, RT60: 0.4},
	}
}

// Conversation returns a Gathering of n people, at most Seats, who take turns, interrupt and put in a
// word. Person i sits at Seat(i). Each has a turn before anyone has a second, which takes about 3 s a
// person. The seed picks voices, levels and turns. For mics, Ring and Puck make a meeting, Pair a
// laptop, and CloseMics a podcast.
func Conversation(n int, mics []Point, seconds float64, seed uint64) Scene {
	random := rand.New(rand.NewPCG(seed, turnStream))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	scene := Gathering(mics, seconds)
	scene.Seed = seed
	firstVoice := random.IntN(2 * testdata.Voices)
	for i := range n {
		scene.Sources = append(scene.Sources, Source{Voice: firstVoice + i, Level: between(-levelSpread, levelSpread), Head: Restless()})
	}
	speak := func(who int, start, stop float64) {
		turns := &scene.Sources[who].Turns
		if len(*turns) > 0 {
			start = max(start, (*turns)[len(*turns)-1].Stop+breath)
		}
		stop = min(stop, seconds)
		if stop-start >= shortestRemark {
			*turns = append(*turns, Turn{Start: start, Stop: stop, Place: Seat(who)})
		}
	}
	another := func(who int) int { return (who + 1 + random.IntN(max(1, n-1))) % n }

	newcomers, who := random.Perm(n), 0
	for now := openingSilence; now < seconds; {
		introducing := len(newcomers) > 0
		who = another(who)
		if introducing {
			who, newcomers = newcomers[0], newcomers[1:]
		}
		stop := now + between(shortestTurn, longestTurn)
		speak(who, now, stop)
		if !introducing && random.Float64() < remarkOdds {
			start := between(now+shortestRemark, stop-longestRemark)
			speak(another(who), start, start+between(shortestRemark, longestRemark))
		}
		now = stop + between(0, longestPause)
		if random.Float64() < interruptionOdds {
			now = stop - between(0, longestOverlap)
		}
	}
	return scene
}
