package feedback

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

const (
	rate   = testdata.Rate
	buffer = rate / 100
)

// A speaker keeps what it played, clipped at full scale.
type speaker struct{ played []float32 }

func (s *speaker) Write(src audio.Block) error {
	for _, v := range src[0] {
		s.played = append(s.played, max(-1, min(1, v)))
	}
	return nil
}

// listen plays sound through a Guard. The microphone also hears the speaker, 50 ms later, through path.
func listen(sound, path []float32) (played []float32, g *Guard) {
	history := rate/20 + len(path)
	s := &speaker{make([]float32, history)}
	g = NewGuard(s, rate)
	for at := 0; at+buffer <= len(sound); at += buffer {
		mic := slices.Clone(sound[at : at+buffer])
		vec.FIR(mic, s.played[at+1:at+len(path)+buffer], path)
		_ = g.Write(audio.Block{mic})
	}
	return s.played[history:], g
}

func scaled(x []float32, totalEnergy float64) []float32 {
	y := make([]float32, len(x))
	vec.Scale(y, x, float32(math.Sqrt(totalEnergy/energy(x))))
	return y
}

func speech(voice int) []float32 { return scaled(testdata.Voice(voice)[:15*rate], 1e-3*15*rate) }

// loudest returns the level of the loudest 100 ms, in dB.
func loudest(x []float32) float64 {
	most := 0.0
	for piece := range slices.Chunk(x, rate/10) {
		most = max(most, energy(piece))
	}
	return 10 * math.Log10(most)
}

// fidelity returns the ratio of want to its difference from got, in dB.
func fidelity(got, want []float32) float64 {
	difference := slices.Clone(got)
	vec.MulAdd(difference, want, -1)
	return 10 * math.Log10(energy(want)/energy(difference))
}

func TestGarbageNeitherBlastsNorSilencesTheSpeaker(t *testing.T) {
	sound := speech(0)[:8*rate]
	damaged := slices.Clone(sound)
	copy(damaged[3*rate:], []float32{2e6, float32(math.NaN()), float32(math.Inf(-1))})
	played, _ := listen(damaged, nil)
	if peak, db := vec.Peak(played), fidelity(played[5*rate:], sound[5*rate:]); !(peak <= 1 && db > 30) {
		t.Errorf("the peak is %g, and later speech is %.0f dB above its error", peak, db)
	}
}

func TestFeedbackDoesNotBuildUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	room := make([]float32, rate/20)
	for i := range room {
		room[i] = float32(random.NormFloat64() * math.Exp(-5*float64(i)/float64(len(room))))
	}
	for name, path := range map[string][]float32{"wire": {1}, "room": room} {
		for _, gain := range []float64{0, 6, 20} {
			sound := speech(1)
			played, g := listen(sound, scaled(path, math.Pow(10, gain/10)))
			worst, end := loudest(played)-loudest(sound), loudest(played[10*rate:])-loudest(sound)
			if worst > 10 || end > 3 || end < -gain-25 || g.Reduction() < int(gain) {
				t.Errorf("%s at %+.0f dB: %+.0f dB at worst, %+.0f dB at the end, turned down by %d dB",
					name, gain, worst, end, g.Reduction())
			}
		}
	}
}

func TestHeadphonesGetSpeechUnchanged(t *testing.T) {
	for voice := range testdata.Voices {
		sound := speech(voice)
		played, _ := listen(sound, []float32{0})
		if dB := fidelity(played[4*rate:], sound[4*rate:]); dB < 40 {
			t.Errorf("voice %d is played with an error %.0f dB down, want 40", voice, dB)
		}
	}
}

func TestSteadyToneIsNotFeedback(t *testing.T) {
	tone := make([]float32, 10*rate)
	for i := range tone {
		tone[i] = float32(0.3 * math.Sin(0.17*float64(i)))
	}
	played, g := listen(tone, []float32{0})
	if dB := fidelity(played[4*rate:], tone[4*rate:]); dB < 40 || g.Reduction() != 0 {
		t.Errorf("the tone is played with an error %.0f dB down, turned down by %d dB", dB, g.Reduction())
	}
}

func TestWriteDoesNotAllocate(t *testing.T) {
	s := &speaker{make([]float32, 0, 2*rate)}
	g, second := NewGuard(s, 48000), audio.Block{speech(0)[:rate]}
	if n := alloctest.Count(func() { _ = g.Write(second) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
