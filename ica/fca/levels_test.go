package fca

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/levels"
)

var (
	talksFolder = flag.String("talks", "", "the folder of scenes that talks.py has written")
	weightsFile = flag.String("weights", "", "the file to write")
	finished    = flag.Bool("offline", false, "train the model of finished recordings")
	lessonCount = flag.Int("lessons", 900, "how many scenes to draw")
)

// A course makes the lessons of one model. The same seed gives the same lesson.
type course func(learner *levels.Learner, seed uint64) *lesson

// teach runs some lessons side by side, each at another stage, so that a step learns from them all.
func (c course) teach(learner *levels.Learner, lessons, atOnce int) {
	const topRate, warmUp, stepEvery = 0.007, 1000, 4 // The last two are in hops.
	class := make([]*lesson, atOnce)
	for hop, begun, ended := 0, uint64(0), 0; ended < lessons; hop++ {
		for i, l := range class {
			if l == nil && hop >= i*warmUp/atOnce || l != nil && !l.step() {
				class[i] = c(learner, begun)
				begun++
				ended += int(indicator(l != nil))
			}
		}
		if hop%stepEvery == 0 {
			learner.Step(topRate * min(1, float64(hop)/warmUp) * math.Pow(max(0, 1-float64(ended)/float64(lessons)), 1.5))
		}
	}
}

// examine returns the mean SDR of the first lessons, in dB.
func (c course) examine(learner *levels.Learner, lessons int) (decibels float64) {
	for seed := range lessons {
		l := c(learner, uint64(seed))
		for l.step() {
		}
		decibels += l.decibels() / float64(lessons)
	}
	return decibels
}

func newLearner() *levels.Learner {
	return levels.NewLearner(rand.New(rand.NewPCG(1, 0)))
}

// crossTalk returns lessons on two people who speak at once.
func crossTalk(t *testing.T, offline bool) course {
	rec := roomtest.Render(t, room.Gathering(room.Pair(), 10, room.Person(0, 0.3, 10), room.Person(1, 2, 10)))
	return func(learner *levels.Learner, seed uint64) *lesson {
		rng := rand.New(rand.NewPCG(seed, 0))
		var sources []audio.Block
		for _, image := range rec.Images {
			sources = append(sources, audio.Block{slices.Clone(image[0]), slices.Clone(image[1])})
		}
		hiss := audio.NewBlock(2, rec.Mix.Frames())
		for _, samples := range hiss {
			for i := range samples {
				samples[i] = 0.01 * float32(rng.NormFloat64())
			}
		}
		return newLesson(learner, sources, hiss, offline, rng)
	}
}

func TestTheLevelModelsImproveOnTheirFirstGuess(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, offline := range []bool{false, true} {
		c := crossTalk(t, offline)
		roomtest.AtLeast(t, "the gain in dB", c.examine(nil, 3)-c.examine(newLearner(), 3), 0.25)
	}
}

func TestTheLevelModelLearnsThroughTheFilter(t *testing.T) {
	roomtest.SkipUnderRace(t)
	defer vec.FlushDenormals().Restore()
	c, learner := crossTalk(t, false), newLearner()
	before := c.examine(learner, 3)
	c.teach(learner, 8, 2)
	roomtest.AtLeast(t, "the gain in dB", c.examine(learner, 3)-before, 0.4)
}

// TestTrainLevels makes the weights, as docs/models.md describes.
func TestTrainLevels(t *testing.T) {
	if *talksFolder == "" {
		t.Skip("it needs -talks")
	}
	defer vec.FlushDenormals().Restore()
	const heldBack = 50
	noises, _ := filepath.Glob(filepath.Join(*talksFolder, "*", "noise.wav"))
	if len(noises) <= heldBack {
		t.Fatalf("%s has only %d scenes", *talksFolder, len(noises))
	}
	shuffle := rand.New(rand.NewPCG(0, 0))
	shuffle.Shuffle(len(noises), func(i, j int) { noises[i], noises[j] = noises[j], noises[i] })
	exam, learner := recorded(t, noises[:heldBack]), newLearner()
	before := exam.examine(learner, heldBack)
	recorded(t, noises[heldBack:]).teach(learner, *lessonCount, 16)
	after := exam.examine(learner, heldBack)
	t.Logf("the held-back scenes went from %.2f to %.2f dB", before, after)
	if !(after > before) {
		t.Fatal("it has learned nothing")
	}
	if err := os.WriteFile(*weightsFile, learner.Network.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

// recorded returns lessons on scenes in turn. Each is known by its file of noise, which has the sources beside it.
func recorded(t *testing.T, noises []string) course {
	return func(learner *levels.Learner, seed uint64) *lesson {
		noise := noises[seed%uint64(len(noises))]
		names, _ := filepath.Glob(filepath.Join(filepath.Dir(noise), "source-*.wav"))
		var sources []audio.Block
		for _, name := range names {
			sources = append(sources, readWAV(t, name))
		}
		return newLesson(learner, sources, readWAV(t, noise), *finished, rand.New(rand.NewPCG(seed, 0)))
	}
}

func readWAV(t *testing.T, name string) audio.Block {
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := wavfile.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	sound, err := recording.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return sound
}
