package iva_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

func TestStillRoomsSeparateSoonAndKeepLevelAndTone(t *testing.T) {
	for _, c := range []struct {
		name           string
		scene          room.Scene
		rate           int
		early, settled float64 // Least SDR in dB.
	}{
		{"pair", room.Talkers(2, room.Pair(), 20), 16000, 9, 13},
		{"pair at 8 kHz", room.Talkers(2, room.Pair(), 20), 8000, 9, 13},
		{"pair at 44.1 kHz", room.Talkers(2, room.Pair(), 20), 44100, 9, 13},
		{"two on a puck", room.Talkers(2, room.Puck(), 20), 16000, 11, 23},
		{"three on a puck", room.Talkers(3, room.Puck(), 20), 16000, 5, 16},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.scene.Rate = c.rate
			r := run(t, c.scene, stream.Config{Sources: len(c.scene.Sources)})
			r.expectSDR(2, 5, c.early)
			if sdr, snr := r.expectSDR(10, 20, c.settled), r.SNR(r.tracks, 10, 20); snr < sdr-2 {
				t.Errorf("the plain SNR is only %.1f dB", snr)
			}
		})
	}
}

func TestTheTrebleIsSeparatedToo(t *testing.T) {
	for _, rate := range []int{48000, 96000} {
		scene := room.Talkers(3, room.Puck(), 12)
		scene.Rate = rate
		for i := range scene.Sources { // Each sample is held, which mirrors the voice into the bands above 8 kHz.
			for _, x := range testdata.Voice(i) {
				scene.Sources[i].Sound = append(scene.Sources[i].Sound, slices.Repeat([]float32{x}, rate/testdata.Rate)...)
			}
		}
		r := run(t, scene, stream.Config{Sources: 3})
		treble := func(b audio.Block) audio.Block { // From 9 to 19 kHz.
			taps := slices.Clone(resample.NewSincs(rate/250, 1, float64(rate)/38000).At(0))
			vec.MulAdd(taps, resample.NewSincs(rate/250, 1, float64(rate)/18000).At(0), -1)
			out := audio.NewBlock(len(b), b.Frames())
			for c := range b {
				vec.FIR(out[c][len(taps)-1:], b[c], taps)
			}
			return out
		}
		high := room.Recording{Rate: rate}
		for _, image := range r.Images {
			high.Images = append(high.Images, treble(image))
		}
		r.Recording.Recording, r.tracks = &high, treble(r.tracks)
		r.expectSDR(8, 12, 6)
	}
}

func TestTheLargestJobsSeparate(t *testing.T) {
	t.Run("16 microphones", func(t *testing.T) {
		run(t, room.Talkers(4, room.Ring(16, 0.2), 9), stream.Config{Sources: 4}).expectSDR(6, 9, 12)
	})
	t.Run("8 talkers", func(t *testing.T) {
		run(t, room.Talkers(8, room.CloseMics(8), 20), stream.Config{Sources: 8}).expectSDR(10, 20, 9)
	})
	t.Run("8 tracks from 10 microphones", func(t *testing.T) {
		scene := room.Talkers(2, room.Ring(10, 0.2), 5)
		scene.Rate = 8000
		run(t, scene, stream.Config{Sources: 8}).expectSDR(4, 5, 9)
	})
	t.Run("192 kHz", func(t *testing.T) {
		scene := room.Talkers(2, room.Pair(), 6)
		scene.Rate = 192000
		run(t, scene, stream.Config{Sources: 2}).expectSDR(4, 6, 12)
	})
}

func TestAnInstantaneousMixIsRecognisedAndFollowed(t *testing.T) {
	still := room.Instantaneous([][]float64{{1, 0.6, 0.3}, {0.5, 1, -0.7}, {0.9, 0.8, 1}}, 15)
	drifting := room.Instantaneous([][]float64{{1, 0.7}, {-0.4, 1}}, 40)
	drifting.FinalMatrix = [][]float64{{1, 0}, {0.3, 1}}
	run(t, still, stream.Config{Sources: 3}).expectSDR(5, 15, 50)
	run(t, still, stream.Config{Offline: true}).expectSDR(0, 15, 50)
	run(t, drifting, stream.Config{Sources: 2}).expectSDR(10, 40, 22)
	run(t, drifting, stream.Config{Sources: 2, Offline: true}).expectSDR(0, 40, 28)
}

func TestOfflineIsCleanFromTheFirstSecondAndFollowsAChangeOfSeat(t *testing.T) {
	scene := room.Talkers(2, room.Pair(), 36)
	scene.Sources[1].Turns = []room.Turn{{Stop: 18, Place: room.Seat(1)}, {Start: 18, Place: room.Seat(2)}}
	r := run(t, scene, stream.Config{Sources: 2, Offline: true})
	r.expectSDR(0, 2, 18)
	r.expectSDR(15, 18, 13)
	r.expectSDR(19, 22, 17)
}

func TestABassLineStaysWithItsSource(t *testing.T) {
	scene := room.Talkers(2, room.Pair(), 12)
	song := slices.Clone(testdata.Voice(1))
	random := rand.New(rand.NewPCG(1, 1))
	level := 3 * math.Sqrt(float64(vec.Dot(song, song))/float64(len(song)))
	for note := range slices.Chunk(song, scene.Rate/2) {
		hz := 55 * math.Exp2(float64(random.IntN(6))/12)
		for i := range note {
			seconds := float64(i) / float64(scene.Rate)
			note[i] += float32(level * math.Sin(2*math.Pi*seconds) * math.Sin(2*math.Pi*hz*seconds))
		}
	}
	scene.Sources[1].Sound = song
	run(t, scene, stream.Config{Sources: 2, Offline: true}).expectSDR(0, 12, 18)
}
