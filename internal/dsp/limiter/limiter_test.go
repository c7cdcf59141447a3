package limiter

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
)

const rate = 16000

// limit returns the limited track, given one that is in time with mics.
func limit(track []float32, mics audio.Block, lead, block int) []float32 {
	frames := len(track) + lead
	in, out := audio.NewBlock(len(mics), frames), audio.NewBlock(1, frames)
	for m := range mics {
		copy(in[m], mics[m])
	}
	copy(out[0][lead:], track)
	l := New(rate, len(mics), 1, lead)
	for at := 0; at < frames; at += block {
		end := min(at+block, frames)
		l.Process(out.Slice(nil, at, end), in.Slice(nil, at, end), in.Slice(nil, at, end))
	}
	return out[0][lead:]
}

func energy(x []float32) (sum float64) {
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return sum
}

// erratic returns noise whose level jumps between silence and 120 dB of range, at the edges of cells.
func erratic(rng *rand.Rand, frames int) []float32 {
	x := make([]float32, frames)
	var gain float64
	for i := range x {
		if i%cellFrames(rate) == 0 && rng.IntN(30) == 0 {
			gain = float64(rng.IntN(3)) * math.Pow(10, 6*rng.Float64()-4)
		}
		x[i] = float32(gain * rng.NormFloat64())
	}
	return x
}

func TestNoWindowIsSixDecibelsAboveTheLoudestMicrophone(t *testing.T) {
	const window = rate / 10
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 1))
		mics := audio.Block{erratic(rng, 3*rate), erratic(rng, 3*rate), erratic(rng, 3*rate)}[:1+seed%3]
		track := erratic(rng, 3*rate)
		lead := []int{40, 175, 5000, 160}[seed%4]
		got := limit(track, mics, lead, 1000)
		if !slices.Equal(got, limit(track, mics, lead, 7)) {
			t.Errorf("seed %d: the block size changed the output", seed)
		}
		for at := 0; at+window <= len(got); at += cellFrames(rate) {
			var loudest float64
			for _, mic := range mics {
				loudest = max(loudest, energy(mic[at:at+window]))
			}
			if e := energy(got[at : at+window]); e > 3.98*loudest || math.IsNaN(e) {
				t.Fatalf("seed %d, frame %d: %.1f dB above the loudest microphone", seed, at, 10*math.Log10(e/loudest))
			}
		}
	}
}

func TestATrackWakesFromLongSilenceAsIfItHadNotSlept(t *testing.T) {
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 2))
		mics, track := audio.Block{erratic(rng, 8*rate), erratic(rng, 8*rate)}, erratic(rng, 8*rate)
		clear(track[:rate/2+rng.IntN(rate)])
		clear(track[3*rate : 6*rate+rng.IntN(rate)])
		whole := limit(track, mics, 160, 9*rate)
		for _, block := range []int{1, 33, 160} {
			if !slices.Equal(limit(track, mics, 160, block), whole) {
				t.Errorf("seed %d: blocks of %d changed the output", seed, block)
			}
		}
	}
}

func TestMicrophonesPassUnchanged(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	impulses := make([]float32, 3*rate)
	impulses[0], impulses[1039], impulses[20000] = 1, -1, 0.001
	mics := audio.Block{erratic(rng, 3*rate), impulses}
	for _, lead := range []int{16, 40, 160, 4000} {
		for m, mic := range mics {
			if !slices.Equal(limit(mic, audio.Block{mic}, lead, 160), mic) || !slices.Equal(limit(mic, mics, lead, 160), mic) {
				t.Errorf("lead %d changed microphone %d", lead, m)
			}
		}
	}
}

func TestPerfectTracksAreBarelyTouched(t *testing.T) {
	for lead, scene := range map[int]room.Scene{
		160:             room.Talkers(2, room.Pair(), 8),
		32:              room.Instantaneous([][]float64{{1, 0.7}, {0.7, 1}}, 20),
		AmpleLead(rate): room.Instantaneous([][]float64{{1, 0.9}, {0.8, 1}}, 8),
	} {
		recording, err := scene.Render()
		if err != nil {
			t.Fatal(err)
		}
		for k, image := range recording.Images {
			change := limit(image[k], recording.Mix, lead, 160)
			for i, v := range image[k] {
				change[i] -= v
			}
			if db := 10 * math.Log10(energy(change)/energy(image[k])); db > -60 {
				t.Errorf("lead %d, track %d: the limiter adds an error of %.1f dB", lead, k, db)
			}
		}
	}
}

func TestNoiseInAPauseDoesNotCostTheNextWord(t *testing.T) {
	const onset = rate + 13
	for _, noiseGain := range []float32{3, 30} {
		rng := rand.New(rand.NewPCG(2, 2))
		mic, track := make([]float32, 2*rate), make([]float32, 2*rate)
		for i := range mic {
			noise := float32(1e-5 * rng.NormFloat64())
			word := float32(0.1 * math.Sin(0.08*float64(i)) * max(0, min(1, float64(i-onset)/160)))
			mic[i], track[i] = word+noise, word+noiseGain*noise
		}
		word := track[onset : onset+rate/10]
		change := limit(track, audio.Block{mic}, AmpleLead(rate), 160)[onset:][:len(word)]
		for i, v := range word {
			change[i] -= v
		}
		if db := 10 * math.Log10(energy(change)/energy(word)); db > -40 {
			t.Errorf("noise gain %v: the word has an error of %.1f dB", noiseGain, db)
		}
	}
}

// A click is a step far larger than the tone's own.
func TestLimitingMakesNoClick(t *testing.T) {
	const amplitude, radians = 0.1, 2 * math.Pi * 200 / rate
	for _, blast := range []float64{4, 30, 1000} {
		mic, track := make([]float32, 2*rate), make([]float32, 2*rate)
		for i := range mic {
			fade := math.Sin(math.Pi / 2 * max(0, min(1, float64(i-4000)/320, float64(9000-i)/320)))
			mic[i] = float32(amplitude * math.Sin(radians*float64(i)))
			track[i] = mic[i] * float32(1+blast*fade*fade)
		}
		got := limit(track, audio.Block{mic}, 160, 160)
		for i := 1; i < len(got); i++ {
			if step := math.Abs(float64(got[i] - got[i-1])); step > 10*amplitude*radians {
				t.Errorf("gain %v: a step of %.3f at frame %d", blast, step, i)
			}
		}
		if !slices.Equal(got[20000:], mic[20000:]) {
			t.Errorf("gain %v: the limiter did not let go", blast)
		}
	}
}
