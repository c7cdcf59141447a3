//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// noisyDesk moves to a new folder with mix.wav and its first microphone as mono.wav. Someone speaks in the last 2 s of 8.
func noisyDesk(t *testing.T) roomtest.Recording {
	t.Helper()
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	scene := room.Gathering(room.Pair(), 8, room.Person(0, 6, 8))
	scene.Room, scene.Ventilation = room.Office(), 5
	rec := roomtest.Render(t, scene)
	saveWAV(t, "mix.wav", rec.Mix, audio.Int16)
	saveWAV(t, "mono.wav", rec.Mix[:1], audio.Int16)
	return rec
}

func beforeTheWords(x []float32) []float32 { return x[len(x)*5/8 : len(x)*23/32] }
func theWords(x []float32) []float32       { return x[len(x)*6/8:] }

func TestDenoiseMovesNoiseToBackgroundWAV(t *testing.T) {
	rec := noisyDesk(t)
	for _, c := range []struct {
		line, files string
		fall, whole float64
	}{
		{"replay mix.wav", "background.wav track-1.wav track-2.wav", 35, 22},
		{"separate mix.wav", "background.wav track-1.wav track-2.wav", 22, 19},
		{"replay mono.wav", "background.wav track-1.wav", 20, 60},
		{"separate mix.wav --channels 1", "background.wav track-1.wav", 20, 60},
	} {
		t.Run(c.line, func(t *testing.T) {
			runLine(t, c.line+" --denoise -o out --force").succeeds(t).mentions(t, "The noise is in out/background.wav")
			wantFiles(t, "out", c.files)
			track, whole := channelsOf(t, "out/track-1.wav")[0], channelsOf(t, "out/background.wav")[0]
			vec.MulAdd(whole, track, 1)
			roomtest.AtLeast(t, "the noise's fall", roomtest.Above(beforeTheWords(rec.Mix[0]), beforeTheWords(track)), c.fall)
			roomtest.AtLeast(t, "the voice", roomtest.Fidelity(theWords(track), theWords(rec.Images[0][0])), 8.5)
			roomtest.AtLeast(t, "both files, as the microphone", roomtest.Fidelity(whole, rec.Mix[0]), c.whole)
		})
	}
}

func TestDenoiseTakesDecibelsAndAPipe(t *testing.T) {
	mic := noisyDesk(t).Mix[0]
	o := demixWithInput(t, []byte(textOf(t, "mono.wav")), strings.Fields("replay - --denoise=12 -o -")...).succeeds(t)
	o.mentions(t, "from 1 microphone to")
	wantFiles(t, ".", "mix.wav mono.wav")
	saveText(t, "piped.wav", o.stdout)
	fall := roomtest.Above(beforeTheWords(mic), beforeTheWords(channelsOf(t, "piped.wav")[0]))
	roomtest.AtMost(t, "the noise's fall", fall, 12.1)
	roomtest.AtLeast(t, "the noise's fall", fall, 9)
}

func TestTheBackgroundHasTheTracksFormatAndRate(t *testing.T) {
	mic := resample.Block(noisyDesk(t).Mix[:1], 16000, 8000)[0]
	runLine(t, "separate mono.wav --denoise -o out --format flac --out-rate 8000").succeeds(t)
	wantFiles(t, "out", "background.flac track-1.flac")
	files := channelsOf(t, "out/*.flac")
	if len(files[0]) != len(mic) || len(files[1]) != len(mic) || !strings.HasPrefix(textOf(t, "out/background.flac"), "fLaC") {
		t.Fatalf("the files have %d and %d frames, want %d of FLAC", len(files[0]), len(files[1]), len(mic))
	}
	vec.MulAdd(files[0], files[1], 1)
	roomtest.AtLeast(t, "both files, as the microphone", roomtest.Fidelity(files[0], mic), 50)
}

func TestABackgroundIsReplacedOnlyByForceAndNeverLeftStale(t *testing.T) {
	pannedMix(t, 0.2)
	const line = "replay mix.wav -o out" + quick
	runLine(t, line+" --denoise").succeeds(t)
	before := folderContents(t)
	runLine(t, line).fails(t, exitFailure, "remove out/background.wav")
	runLine(t, "replay out/background.wav --denoise -o out --force").fails(t, exitFailure, "is an input")
	wantUnchanged(t, before)
	runLine(t, line+" --force").succeeds(t)
	wantFiles(t, "out", "track-1.wav track-2.wav")

	saveText(t, "out/background.wav", "the user's own")
	runLine(t, line+" --force").succeeds(t)
	wantFiles(t, "out", "background.wav track-1.wav track-2.wav")
}

func TestWhatDenoiseCannotDoIsRefused(t *testing.T) {
	saveWAV(t, "mono.wav", pannedMix(t, 0.2).Mix[:1], audio.Int16)
	saveClip(t, "Anna.wav", 0, 6)
	before := folderContents(t)
	for _, c := range []struct {
		line  string
		code  int
		words string
	}{
		{"mix.wav --denoise=61", exitUsage, "0 to 60"},
		{"mix.wav --denoise=-12", exitUsage, "0 to 60"},
		{"mix.wav --denoise 12", exitUsage, "--denoise=12"},
		{"mix.wav --denoise=much", exitUsage, "--denoise"},
		{"mix.wav --denoise --names Background,Ben", exitUsage, "choose another name"},
		{"mono.wav", exitFailure, "denoising needs only one"},
		{"mono.wav --denoise --sources 2", exitFailure, "at least 2 microphones"},
		{"mono.wav --denoise --room room", exitUsage, "one microphone"},
		{"mono.wav --denoise --voices voices", exitUsage, "two or more microphones"},
	} {
		runLine(t, "separate -o out "+c.line).fails(t, c.code, c.words)
		wantUnchanged(t, before)
	}
}

func TestMonoThatWasSavedAsStereoIsDenoised(t *testing.T) {
	rec := noisyDesk(t)
	saveWAV(t, "twice.wav", audio.Block{rec.Mix[0], rec.Mix[0]}, audio.Int16)
	for _, command := range []string{"separate", "replay"} {
		runLine(t, command+" twice.wav --denoise -o "+command).succeeds(t)
		track := channelsOf(t, command+"/track-1.wav")[0]
		roomtest.AtLeast(t, "the noise's fall", roomtest.Above(beforeTheWords(rec.Mix[0]), beforeTheWords(track)), 20)
		roomtest.AtLeast(t, "the voice", roomtest.Fidelity(theWords(track), theWords(rec.Images[0][0])), 8)
	}
}
