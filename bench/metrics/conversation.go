package metrics

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/assign"
)

const (
	// cellSeconds is the grid on which turns are scored.
	cellSeconds = 0.1

	// NoTrack is the SDR, in dB, of someone who has no track. No turn or person scores less.
	NoTrack = -10

	// A turn is worse if it is worseDB under the best microphone, or under cleanDB if that is less.
	worseDB, cleanDB = 3, 23

	// Speech is clear from clearShare of the person's mean power, and lost under heldShare of its amplitude.
	clearShare, heldShare = 0.3, 0.5

	// A track sounds if it has this share of the loudest one's energy: -25 dB.
	soundingShare = 1.0 / 300
)

// A Span is a stretch of time in seconds.
type Span struct{ Start, Stop float64 }

// A Person is the truth about someone who takes turns.
type Person struct {
	Image audio.Block // As every microphone hears them.
	Late  audio.Block // The part of Image that is late echo.
	Turns []Span
}

// A Conversation holds the truth about people who take turns, and the span to score. Unlike Truth, it
// takes more people than tracks, and forgives no filter. A track may be like its person at any one
// microphone, at any gain, with any share of the late echoes.
type Conversation struct {
	Rate   int
	Mix    audio.Block
	People []Person

	// From and To are in seconds. A To of zero means the end.
	From, To float64
}

// TurnScores says how well tracks hold a conversation. People with no turn in the span are left out
// of the means. All SDRs are scale-invariant, in dB.
type TurnScores struct {
	SDR    float64 // The mean over people, with one track for each throughout.
	MicSDR float64 // The same for each person's best microphone: what a separator has to beat.
	Turn   float64 // The mean over turns, each on whichever track holds it best.
	Worse  float64 // The percentage of turns that are over 3 dB worse than at the best microphone.
	Lost   float64 // The percentage of clear speech that the tracks together hold over 6 dB too weak.

	Sounding int       // The number of tracks within 25 dB of the loudest.
	Tracks   []int     // Each person's track, or -1.
	Each     []float64 // Each person's SDR.
}

// Score compares tracks, which are aligned with the mix, with the people.
func (c Conversation) Score(tracks audio.Block) (TurnScores, error) {
	truth := Truth{Rate: c.Rate, Images: []audio.Block{c.Mix}, From: c.From, To: c.To}
	for _, person := range c.People {
		truth.Images = append(truth.Images, person.Image, person.Late)
	}
	signals, err := truth.span(tracks)
	if err != nil {
		return TurnScores{}, err
	}
	mics, cell := len(c.Mix), max(1, int(cellSeconds*float64(c.Rate)))
	heard, images := signals[:len(tracks)+mics], signals[len(tracks)+mics:] // The tracks, then the microphones.
	energies := make([]sums, len(heard))
	for i, signal := range heard {
		energies[i] = products(signal, signal, cell)
		if !(energies[i].total() < math.Inf(1)) {
			return TurnScores{}, errors.New("a track or microphone holds NaN or infinity")
		}
	}

	scores := TurnScores{Each: make([]float64, len(c.People))}
	var gains []float64 // [person][track]: the SDR above NoTrack.
	var speakers, turns, clearCells float64
	for p, person := range c.People {
		l := newLikeness(images[2*p*mics:][:mics], images[(2*p+1)*mics:][:mics], heard, energies, cell)
		own := c.cells(person.Turns, len(energies[0]))
		whole := l.sdr(0, len(energies[0]))
		for _, sdr := range whole[:len(tracks)] {
			gains = append(gains, min(1, float64(len(own)))*(sdr-NoTrack))
		}
		if len(own) == 0 {
			continue
		}
		speakers++
		scores.MicSDR += slices.Max(whole[len(tracks):])
		for _, turn := range own {
			sdr := l.sdr(turn[0], turn[1])
			best := slices.Max(sdr[:len(tracks)])
			turns++
			scores.Turn += best
			if best < min(slices.Max(sdr[len(tracks):]), cleanDB)-worseDB {
				scores.Worse++
			}
		}
		lost, of := l.lost(own, len(tracks))
		scores.Lost, clearCells = scores.Lost+lost, clearCells+of
	}
	if speakers == 0 {
		return TurnScores{}, errors.New("nobody has a turn in the span")
	}

	scores.Tracks = new(assign.Solver).Best(gains, len(c.People), len(tracks))
	for p, track := range scores.Tracks {
		scores.Each[p] = NoTrack
		if track >= 0 && gains[p*len(tracks)+track] > 0 {
			scores.Each[p] += gains[p*len(tracks)+track]
		} else {
			scores.Tracks[p] = -1
		}
		scores.SDR += (scores.Each[p] - NoTrack) / speakers
	}
	scores.SDR += NoTrack
	scores.MicSDR /= speakers
	scores.Turn /= turns
	scores.Worse *= 100 / turns
	scores.Lost *= 100 / max(1, clearCells)

	loudest := slices.MaxFunc(energies[:len(tracks)], func(a, b sums) int { return cmp.Compare(a.total(), b.total()) })
	for _, energy := range energies[:len(tracks)] {
		if energy.total() > soundingShare*loudest.total() {
			scores.Sounding++
		}
	}
	return scores, nil
}

// cells returns the first cell and the end of each turn that has a part in the span, which has count cells.
func (c Conversation) cells(turns []Span, count int) (cells [][2]int) {
	at := func(seconds float64) int { return min(max(int(math.Round((seconds-c.From)/cellSeconds)), 0), count) }
	for _, turn := range turns {
		if from, to := at(turn.Start), at(turn.Stop); from < to {
			cells = append(cells, [2]int{from, to})
		}
	}
	return cells
}
