package denoise_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/modeltest"
	"github.com/demix-audio/demix/testdata"
)

const all = 60 // Decibels.

// overAFan returns eight seconds, of which the last has a voice a little above the fan.
func overAFan(rate int) (voice, mix []float32) {
	voice, mix = append(make([]float32, 7*testdata.Rate), modeltest.Voice(0, 0, 1)...), make([]float32, 8*testdata.Rate)
	rng, rumble := rand.New(rand.NewPCG(1, 2)), 0.0
	for i := range mix {
		rumble = 0.8*rumble + rng.NormFloat64()
		mix[i] = voice[i] + float32(0.03*rumble)
	}
	return modeltest.Resample(voice, rate), modeltest.Resample(mix, rate)
}

// filter returns what is kept and what is removed, both late.
func filter(f *denoise.Filter, track, mic []float32, block int) (kept, removed []float32) {
	kept, removed = slices.Clone(track), make([]float32, len(track))
	for at := 0; at < len(kept); at += block {
		end := min(at+block, len(kept))
		f.Process(kept[at:end], mic[at:end], removed[at:end])
	}
	return kept, removed
}

func TestNoiseFallsAndAVoiceStaysAtEveryRateAndDelay(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, rate := range []int{8000, 16000, 44100, 48000} {
		voice, mix := overAFan(rate)
		for _, c := range []struct {
			ms    int
			voice float64
		}{{1, 5.7}, {4, 7.5}, {10, 8.4}, {1000, 9.4}} {
			t.Run(fmt.Sprint(rate, " Hz ", c.ms, " ms"), func(t *testing.T) {
				delay := denoise.UsefulDelay(rate, rate*c.ms/1000)
				kept, removed := filter(denoise.NewFilter(rate, delay, all), mix, mix, 500)
				kept, removed = kept[delay:], removed[delay:]
				from, to := 7*rate, len(kept)
				roomtest.AtLeast(t, "the fan's fall", roomtest.Above(mix[6*rate:from-rate/10], kept[6*rate:from-rate/10]), 20)
				roomtest.AtLeast(t, "the voice", roomtest.Fidelity(kept[from:], voice[from:to]), c.voice)
				vec.MulAdd(removed, kept, 1)
				roomtest.AtLeast(t, "both parts together", roomtest.Fidelity(removed, mix[:to]), 100)
			})
		}
	}
}

func TestNoMoreIsTakenOutThanAskedFor(t *testing.T) {
	const rate = testdata.Rate
	_, mix := overAFan(rate)
	mix = mix[:3*rate]
	for _, delay := range []int{rate / 100, denoise.PatientDelay(rate)} {
		for _, decibels := range []float64{3, 12} {
			kept, _ := filter(denoise.NewFilter(rate, delay, decibels), mix, mix, 500)
			fall := roomtest.Above(mix[2*rate-delay:3*rate-delay], kept[2*rate:])
			roomtest.AtMost(t, "the fan's fall", fall, decibels+0.1)
			roomtest.AtLeast(t, "the fan's fall", fall, decibels-2.5)
		}
	}
}

func TestTheResultIgnoresBlockSize(t *testing.T) {
	const rate = 44100
	_, mix := overAFan(rate)
	mix = mix[7*rate:][:rate/3]
	for _, delay := range []int{rate / 1000, rate / 100, denoise.PatientDelay(rate)} {
		want, _ := filter(denoise.NewFilter(rate, delay, all), mix, mix, len(mix))
		for _, block := range []int{1, 61} {
			if got, _ := filter(denoise.NewFilter(rate, delay, all), mix, mix, block); !slices.Equal(got, want) || vec.Peak(got) == 0 {
				t.Errorf("at a delay of %d, blocks of %d frames change the result, or it is silent", delay, block)
			}
		}
	}
}

// The model may take speech back from the microphone, so the wrong one would put another talker in the track.
func TestAStageFiltersATrackBesideTheMicrophoneThatItIsLike(t *testing.T) {
	const rate, tick = testdata.Rate, testdata.Rate / 100
	mics := audio.Block{modeltest.Voice(1, 0, 1), modeltest.Voice(0, 0, 1)}
	tracks, aside := audio.Block{slices.Clone(mics[1])}, make([]float32, rate)
	s := denoise.NewStage(rate, 2, 1, 0, tick, all)
	for at := 0; at < rate; at += tick {
		s.Process(tracks.Slice(nil, at, at+tick), 1, aside[at:at+tick], mics.Slice(nil, at, at+tick))
	}
	want, _ := filter(denoise.NewFilter(rate, tick, all), mics[1], mics[1], tick)
	roomtest.AtLeast(t, "the likeness to a filter with that microphone", roomtest.Fidelity(tracks[0][rate/2:], want[rate/2:]), 30)
	vec.MulAdd(aside, tracks[0], 1)
	roomtest.AtLeast(t, "both parts together", roomtest.Fidelity(aside[tick:], mics[1][:rate-tick]), 100)
}

func TestOnlyTheConstructorsAllocate(t *testing.T) {
	const rate, tick = testdata.Rate, testdata.Rate / 100
	mics := audio.Block{modeltest.Voice(0, 1, 2)[:tick], modeltest.Voice(1, 1, 2)[:tick]}
	tracks, aside := audio.NewBlock(1, tick), make([]float32, tick)
	for _, delay := range []int{tick, denoise.PatientDelay(rate)} {
		s := denoise.NewStage(rate, 2, 1, 0, delay, all)
		if n := alloctest.Count(func() {
			for range 10 {
				copy(tracks[0], mics[0])
				s.Process(tracks, 1, aside, mics)
			}
			s.Reset()
		}); n > 0 {
			t.Errorf("at a delay of %d: %v allocations", delay, n)
		}
	}
}

func TestNoiseThatIsThereFromTheStartFallsAtOnce(t *testing.T) {
	for _, rate := range []int{8000, 16000} {
		_, mix := overAFan(rate)
		kept, _ := filter(denoise.NewFilter(rate, rate/250, all), mix[:rate], mix[:rate], 500)
		roomtest.AtLeast(t, "the fan's fall", roomtest.Above(mix[rate/2:rate], kept[rate/2:]), 15)
	}
}

func TestAVoiceThatIsThereFromTheStartStays(t *testing.T) {
	const rate, delay = testdata.Rate, testdata.Rate / 100
	for number := range testdata.Voices {
		voice := modeltest.Voice(number, 1.3, 2.3)
		kept, _ := filter(denoise.NewFilter(rate, delay, all), voice, voice, 500)
		roomtest.AtLeast(t, "the voice", roomtest.Above(kept[delay:rate/2+delay], voice[:rate/2]), -6.5)
	}
}
