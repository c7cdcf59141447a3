package metrics

import (
	"errors"
	"iter"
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
	comparison, err := c.Compare(tracks, slices.Values(c.People))
	if err != nil {
		return TurnScores{}, err
	}
	return comparison.Score(c.From)
}

// A Comparison holds all that it takes to score tracks from any time on, and no audio.
type Comparison struct {
	from     float64 // Seconds.
	tracks   int
	energies []sums // Of the tracks, then the microphones.
	people   []likeness
	turns    [][]Span // [person]
}

// Compare takes the people in place of c.People, and needs the sound of only one at a time.
func (c Conversation) Compare(tracks audio.Block, people iter.Seq[Person]) (Comparison, error) {
	span := func(images ...audio.Block) (audio.Block, error) {
		return Truth{Rate: c.Rate, Images: append([]audio.Block{c.Mix}, images...), From: c.From, To: c.To}.span(tracks)
	}
	heard, err := span()
	if err != nil {
		return Comparison{}, err
	}
	made, cell := Comparison{from: c.From, tracks: len(tracks)}, max(1, int(cellSeconds*float64(c.Rate)))
	for _, signal := range heard {
		energy := products(signal, signal, cell)
		if !(energy.total() < math.Inf(1)) {
			return Comparison{}, errors.New("a track or microphone holds NaN or infinity")
		}
		made.energies = append(made.energies, energy)
	}
	for person := range people {
		signals, err := span(person.Image, person.Late)
		if err != nil {
			return Comparison{}, err
		}
		image, late := signals[len(heard):][:len(c.Mix)], signals[len(heard)+len(c.Mix):]
		made.people, made.turns = append(made.people, newLikeness(image, late, heard, made.energies, cell)), append(made.turns, person.Turns)
	}
	return made, nil
}

// Score takes the part of the span from some seconds on, to the nearest tenth.
func (c Comparison) Score(from float64) (TurnScores, error) {
	first, end := c.cellAt(from, 0), len(c.energies[0])
	scores := TurnScores{Each: make([]float64, len(c.people))}
	var gains []float64 // [person][track]: the SDR above NoTrack.
	var speakers, turns, clearCells float64
	for p, l := range c.people {
		own, whole := c.cells(c.turns[p], first), l.sdr(first, end)
		for _, sdr := range whole[:c.tracks] {
			gains = append(gains, min(1, float64(len(own)))*(sdr-NoTrack))
		}
		if len(own) == 0 {
			continue
		}
		speakers++
		scores.MicSDR += slices.Max(whole[c.tracks:])
		for _, turn := range own {
			sdr := l.sdr(turn[0], turn[1])
			best := slices.Max(sdr[:c.tracks])
			turns++
			scores.Turn += best
			if best < min(slices.Max(sdr[c.tracks:]), cleanDB)-worseDB {
				scores.Worse++
			}
		}
		lost, of := l.lost(own, c.tracks)
		scores.Lost, clearCells = scores.Lost+lost, clearCells+of
	}
	if speakers == 0 {
		return TurnScores{}, errors.New("nobody has a turn in the span")
	}

	scores.Tracks = new(assign.Solver).Best(gains, len(c.people), c.tracks)
	for p, track := range scores.Tracks {
		scores.Each[p] = NoTrack
		if track >= 0 && gains[p*c.tracks+track] > 0 {
			scores.Each[p] += gains[p*c.tracks+track]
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

	var energies []float64
	for _, energy := range c.energies[:c.tracks] {
		energies = append(energies, energy[first:].total())
	}
	for _, energy := range energies {
		if energy > soundingShare*slices.Max(energies) {
			scores.Sounding++
		}
	}
	return scores, nil
}

// cellAt returns the cell that starts at a time, from a first one up to the end.
func (c Comparison) cellAt(seconds float64, first int) int {
	return min(max(int(math.Round((seconds-c.from)/cellSeconds)), first), len(c.energies[0]))
}

// cells returns the first cell and the end of each turn that has a part from a cell on.
func (c Comparison) cells(turns []Span, first int) (cells [][2]int) {
	for _, turn := range turns {
		if from, to := c.cellAt(turn.Start, first), c.cellAt(turn.Stop, first); from < to {
			cells = append(cells, [2]int{from, to})
		}
	}
	return cells
}
