package room

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

// mixPeak is the largest sample of a mix, which leaves headroom for its tracks.
const mixPeak = 0.5

// MinRate is the lowest rate of a Scene, in frames per second.
const MinRate = 1000

// A Scene says who sounds when and where, and what hears them. Start from Talkers, Conversation
// or Instantaneous, and change what differs.
type Scene struct {
	Rate    int // Frames per second.
	Seconds float64
	Sources []Source

	Room Room
	Mics []Point

	// Matrix, as [mic][source], replaces Room, Mics and every Place: each microphone hears each
	// source at once, with that gain. With FinalMatrix, the gains drift steadily to those.
	Matrix, FinalMatrix [][]float64

	// SNR is how far each microphone's own noise lies below the mix, in dB. +Inf means no noise.
	SNR float64

	// Ventilation is how far a steady rumble from all sides lies below a source of Level 0, in dB.
	// Zero means none.
	Ventilation float64

	// Seed picks the noise, the movements of heads and the random part of the echoes.
	Seed uint64

	// MixOnly leaves out a Recording's Images and People, which take most of its memory.
	MixOnly bool
}

// A Source is one talker or other sound. It repeats if the scene outlasts it.
type Source struct {
	// Sound is at the scene's rate. If it is nil, Voice picks a built-in voice: 0 to 3 differ, and
	// higher numbers are the same voices at other points in their speech.
	Sound []float32
	Voice int

	// Level is in dB. Sources of one level are equally loud, taken over all microphones.
	Level float64

	// Turns says when the source sounds. It is silent in between.
	Turns []Turn

	// Head makes the source a person, whose turns each start on a word. Without one, it stands
	// still and sounds alike in all directions.
	Head *Head

	// Playback makes the source a device's loudspeaker, whose sound the Recording has as a reference.
	Playback *Playback
}

// A Turn is a spell of sound from one place.
type Turn struct {
	Start, Stop float64 // Seconds. A Stop of zero means the end of the scene.
	Place       Point

	// Walk lists the places that a person goes to from Place, in straight lines that take equal
	// shares of the turn.
	Walk []Point
}

// A Recording is a rendered Scene.
type Recording struct {
	Rate int

	// Mix is what the microphones hear: the sum of Images, and noise. Its peak is 0.5.
	Mix audio.Block

	// Images holds each source alone, as every microphone hears it.
	Images []audio.Block

	// People holds the sources that have a Head, in their order.
	People []metrics.Person

	// Reference holds what each source with a Playback was asked to play, with a peak of 0.5.
	Reference audio.Block

	again iter.Seq[metrics.Person] // In place of People, after MixOnly.
}

// Everyone yields the People, and is nil if there are none. After MixOnly it renders each of them again.
func (r *Recording) Everyone() iter.Seq[metrics.Person] {
	if r.People != nil {
		return slices.Values(r.People)
	}
	return r.again
}

// Talkers returns a scene at 16 kHz in which n voices, at most Seats, talk at once in an Office,
// voice i from Seat(i).
func Talkers(n int, mics []Point, seconds float64) Scene {
	scene := Scene{Rate: testdata.Rate, Seconds: seconds, Room: Office(), Mics: mics, SNR: 40}
	for i := range n {
		scene.Sources = append(scene.Sources, Source{Voice: i, Turns: []Turn{{Place: Seat(i)}}})
	}
	return scene
}

// Instantaneous returns a scene at 16 kHz in which voices are mixed by matrix, as [mic][source].
func Instantaneous(matrix [][]float64, seconds float64) Scene {
	scene := Scene{Rate: testdata.Rate, Seconds: seconds, Matrix: matrix, SNR: 70}
	for i := range matrix[0] {
		scene.Sources = append(scene.Sources, Source{Voice: i, Turns: []Turn{{}}})
	}
	return scene
}

// Truth returns what tracks are scored against, over a span in seconds. A to of zero means the end.
func (r *Recording) Truth(from, to float64) metrics.Truth {
	return metrics.Truth{Rate: r.Rate, Images: r.Images, From: from, To: to}
}

// Conversation returns what tracks are scored against when people take turns, over a span in seconds.
func (r *Recording) Conversation(from, to float64) metrics.Conversation {
	return metrics.Conversation{Rate: r.Rate, Mix: r.Mix, People: r.People, From: from, To: to}
}

// Render simulates the scene.
func (s Scene) Render() (*Recording, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	r := &Recording{Rate: s.Rate, Mix: s.newBlock()}
	field := sync.OnceValue(s.newField)
	var people []int
	for i, source := range s.Sources {
		dry, err := s.dry(source)
		if err != nil {
			return nil, fmt.Errorf("source %d: %w", i+1, err)
		}
		if source.Playback != nil {
			var reference []float32
			reference, dry = source.Playback.play(dry, s.Rate)
			r.Reference = append(r.Reference, reference)
		}
		var person metrics.Person
		if source.Head != nil {
			person, people = s.person(i, dry, field()), append(people, i)
		} else {
			person.Image = s.image(i, dry)
		}
		addBlock(r.Mix, person.Image)
		if s.MixOnly {
			runtime.GC() // So that the next source gets this one's memory.
			continue
		}
		r.Images = append(r.Images, person.Image)
		if source.Head != nil {
			r.People = append(r.People, person)
		}
	}

	noise := math.Sqrt(power(r.Mix...)) * amplitude(-s.SNR)
	if s.Ventilation != 0 {
		addBlock(r.Mix, s.ventilation())
	}
	random := rand.New(rand.NewPCG(s.Seed, 0))
	var peak float32
	for _, mic := range r.Mix {
		for i := range mic {
			mic[i] += float32(noise * random.NormFloat64())
		}
		peak = max(peak, vec.Peak(mic))
	}
	if !(peak > 0 && peak <= math.MaxFloat32) {
		return nil, errors.New("the mix is silent or not finite: check the gains, levels and noise")
	}
	gain := mixPeak / float64(peak)
	for _, block := range append(slices.Clip(r.Images), r.Mix) {
		scale(block, gain)
	}
	for _, person := range r.People {
		scale(person.Late, gain)
	}
	if s.MixOnly && people != nil {
		r.again = s.again(people, field(), gain)
	}
	return r, nil
}

// again renders some sources with a Head, which Render has found to be sound.
func (s Scene) again(people []int, f *field, gain float64) iter.Seq[metrics.Person] {
	return func(yield func(metrics.Person) bool) {
		for _, i := range people {
			runtime.GC() // As in Render.
			dry, _ := s.dry(s.Sources[i])
			if playback := s.Sources[i].Playback; playback != nil {
				_, dry = playback.play(dry, s.Rate)
			}
			person := s.person(i, dry, f)
			scale(slices.Concat(person.Image, person.Late), gain)
			if !yield(person) {
				return
			}
		}
	}
}

func (s Scene) check() error {
	if s.Rate < MinRate || s.frame(s.Seconds) < 1 || len(s.Sources) == 0 || len(s.Mics)+len(s.Matrix) == 0 {
		return fmt.Errorf("a scene needs a length, sources, microphones and a rate of at least %d Hz", MinRate)
	}
	for _, source := range s.Sources {
		for _, turn := range source.Turns {
			if turn.Start < 0 || turn.Stop != 0 && turn.Stop <= turn.Start {
				return fmt.Errorf("a turn from %g to %g s is out of order", turn.Start, turn.Stop)
			}
			if turn.Walk != nil && source.Head == nil {
				return errors.New("a source that walks needs a Head")
			}
		}
		if p := source.Playback; p != nil && !(p.Delay >= 0 && math.Abs(p.Drift) <= maxDrift && p.Drive >= 0) {
			return fmt.Errorf("playback needs a delay and a drive of at least 0, and a drift within ±%g", maxDrift)
		}
	}
	if s.Matrix == nil {
		return s.Room.check(slices.Concat(s.Mics, s.places()))
	}
	if s.Ventilation != 0 || slices.ContainsFunc(s.Sources, func(source Source) bool { return source.Head != nil }) {
		return errors.New("people and ventilation need a room, not a matrix")
	}
	if s.FinalMatrix != nil && len(s.FinalMatrix) != len(s.Matrix) {
		return fmt.Errorf("the final matrix has %d rows, need %d", len(s.FinalMatrix), len(s.Matrix))
	}
	for _, row := range slices.Concat(s.Matrix, s.FinalMatrix) {
		if len(row) != len(s.Sources) {
			return fmt.Errorf("a row of the matrix has %d gains, need one for each of %d sources", len(row), len(s.Sources))
		}
	}
	return nil
}

// places returns every place at which a source stands or turns on a walk.
func (s Scene) places() (places []Point) {
	for _, source := range s.Sources {
		for _, turn := range source.Turns {
			places = append(append(places, turn.Place), turn.Walk...)
		}
	}
	return places
}

// span returns the frames of a turn.
func (s Scene) span(turn Turn) (from, to int) {
	return s.frame(turn.Start), s.frame(cmp.Or(turn.Stop, s.Seconds))
}

// frame returns the frame at a time, or the end of the scene if that is sooner.
func (s Scene) frame(seconds float64) int {
	return int(math.Round(min(seconds, s.Seconds) * float64(s.Rate)))
}

func (s Scene) newBlock() audio.Block {
	mics := len(s.Mics)
	if s.Matrix != nil {
		mics = len(s.Matrix)
	}
	return audio.NewBlock(mics, s.frame(s.Seconds))
}

// dry returns the source's sound at its level, for the length of the scene.
func (s Scene) dry(source Source) ([]float32, error) {
	sound := source.Sound
	if sound == nil {
		sound = voice(source.Voice, s.Rate)
	}
	rms := math.Sqrt(power(sound))
	if !(rms > 0 && rms <= math.MaxFloat32) {
		return nil, errors.New("its sound is silent or not finite")
	}
	dry := make([]float32, s.frame(s.Seconds))
	for at := 0; at < len(dry); at += len(sound) {
		vec.Scale(dry[at:min(at+len(sound), len(dry))], sound, float32(amplitude(source.Level)/rms))
	}
	return dry, nil
}

// image returns source i as the microphones hear it.
func (s Scene) image(i int, dry []float32) audio.Block {
	image := s.newBlock()
	for _, turn := range s.Sources[i].Turns {
		from, to := s.span(turn)
		if s.Matrix == nil {
			addConvolved(image, from, audio.Block{dry[from:to]}, s.Room.response(turn.Place, s.Mics, s.Rate, s.Seed))
			continue
		}
		for m, heard := range image {
			gain, slope := s.Matrix[m][i], 0.0
			if s.FinalMatrix != nil {
				slope = (s.FinalMatrix[m][i] - gain) / float64(len(dry))
			}
			for t := from; t < to; t++ {
				heard[t] += float32(gain+slope*float64(t)) * dry[t]
			}
		}
	}
	return image
}
