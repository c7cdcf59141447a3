package scenefile

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/testdata"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mixVoices moves to a new folder, and mixes two voices there. It returns their scene with its sounds.
func mixVoices(t *testing.T, scene room.Scene, frames int) room.Scene {
	t.Helper()
	t.Chdir(t.TempDir())
	paths := []string{"a.wav", "b.wav"}
	for i, path := range paths {
		sound := slices.Repeat(testdata.Voice(i)[:48000], 1+frames/48000)[:frames]
		must(t, wavfile.WriteFile(path, audio.Block{sound}, audio.Format{Rate: testdata.Rate, Channels: 1, Encoding: audio.Float32}, false))
		scene.Sources[i].Sound, scene.Sources[i].Level = sound, room.Level(sound)
	}
	bare := scene
	bare.Sources = room.Talkers(2, nil, 0).Sources
	_, err := Mix(t.Context(), bare, paths, ".", false)
	must(t, err)
	scene.Seconds = float64(frames) / testdata.Rate
	return scene
}

func read(t *testing.T, path string) audio.Block {
	t.Helper()
	r, err := recording.Open(path)
	must(t, err)
	defer r.Close()
	samples, err := recording.ReadAll(r)
	must(t, err)
	return samples
}

// snr returns in dB how well got matches want.
func snr(got, want audio.Block) float64 {
	var signal, noise float64
	for c := range want {
		for i, v := range want[c] {
			signal, noise = signal+float64(v*v), noise+float64((got[c][i]-v)*(got[c][i]-v))
		}
	}
	return 10 * math.Log10(signal/noise)
}

func TestMixGivesWhatRenderDoes(t *testing.T) {
	for _, frames := range []int{9000, blockFrames, 2*blockFrames - 1, 2*blockFrames + 1} {
		for _, scene := range []room.Scene{room.Talkers(2, room.Puck(), 0), room.Instantaneous([][]float64{{1, 0.3}, {-2, 1}}, 0)} {
			scene.SNR = math.Inf(1)
			want, err := mixVoices(t, scene, frames).Render()
			must(t, err)
			for i, path := range Paths(".", 2) {
				got, want := read(t, path), slices.Concat([]audio.Block{want.Mix}, want.Images)[i]
				if got.Frames() != frames || snr(got, want) < 80 {
					t.Errorf("%s has %d frames of %d, or other samples", path, got.Frames(), frames)
				}
			}
		}
	}
}

func TestNoiseHasItsLevelAndNeverClips(t *testing.T) {
	for _, want := range []float64{-30, 0, 40} {
		scene := room.Talkers(2, room.Pair(), 0)
		scene.SNR = want
		mixVoices(t, scene, 40000)
		mix, clean := read(t, MixName), read(t, "source-1.wav")
		for m, mic := range read(t, "source-2.wav") {
			for i, v := range mic {
				clean[m][i] += v
			}
		}
		if got, peak := snr(mix, clean), slices.Max(slices.Concat(mix...)); math.Abs(got-want) > 0.1 || peak < 0.25 || peak > 0.71 {
			t.Errorf("the SNR is %.2f dB and the peak %.2f, want %g dB and about 0.5", got, peak, want)
		}
	}
}

func TestScoreGivesWhatEvaluateDoes(t *testing.T) {
	mixVoices(t, room.Talkers(2, room.Pair(), 0), 50000)
	rec := room.Recording{Rate: testdata.Rate, Images: []audio.Block{read(t, "source-1.wav"), read(t, "source-2.wav")}}
	for _, span := range [][2]time.Duration{{0, 0}, {1100 * time.Millisecond, 0}, {time.Millisecond, 2500 * time.Millisecond}} {
		got, err := Score(t.Context(), []string{"."}, []string{MixName}, span[0], span[1])
		must(t, err)
		want, err := rec.Truth(span[0].Seconds(), span[1].Seconds()).Evaluate(read(t, MixName))
		must(t, err)
		if got.Mean != want.Mean() || got.Notes != nil {
			t.Errorf("over %v got %+v, want %+v", span, got, want.Mean())
		}
	}
}

func TestLongerFilesTakeNoMoreMemory(t *testing.T) {
	roomtest.SkipUnderRace(t)
	allocated := func(frames int) float64 {
		mixVoices(t, room.Instantaneous([][]float64{{1, 0.3}, {0.3, 1}}, 0), frames)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Mix(t.Context(), room.Talkers(2, room.Pair(), 0), []string{"a.wav", "b.wav"}, "again", false)
		must(t, err)
		_, err = Score(t.Context(), []string{"."}, []string{MixName}, 0, 0)
		must(t, err)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	const frames = 300_000
	if perFrame := (allocated(2*frames) - allocated(frames)) / frames; perFrame > 2 {
		t.Errorf("each further frame takes %.1f bytes", perFrame)
	}
}
