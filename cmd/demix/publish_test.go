//go:build unix

package main

import (
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// wantLoudness has ffmpeg measure files.
func wantLoudness(t *testing.T, target float64, paths ...string) {
	t.Helper()
	for _, path := range paths {
		said, err := exec.CommandContext(t.Context(), "ffmpeg", "-i", path, "-af", "ebur128=peak=true", "-f", "null", "-").CombinedOutput()
		must(t, err)
		found := regexp.MustCompile(`(?s)Summary:.*?I: +(\S+) LUFS.*Peak: +(\S+) dBFS`).FindStringSubmatch(string(said))
		loudness, _ := strconv.ParseFloat(found[1], 64)
		if peak, _ := strconv.ParseFloat(found[2], 64); math.Abs(loudness-target) > 1 || peak >= -1 {
			t.Errorf("%s has %v LUFS, and peaks at %v dB", path, loudness, peak)
		}
	}
}

func TestStemsAndTheirMixGetTheLoudness(t *testing.T) {
	mics := podcast(t, 12).Mix
	vec.Scale(mics[1], mics[1], 0.4)
	saveWAV(t, "show.wav", mics, audio.Int24)
	runLine(t, "separate show.wav -o out --names Anna,Ben --loudness -16 --format s16").succeeds(t).mentions(t, "The mix is in out/mix.wav")
	wantLoudness(t, -16, "out/Anna.wav", "out/Ben.wav", "out/mix.wav")

	// The mix is nobody's voice, and FLAC outdates WAV.
	o := runLine(t, "separate show.wav -o next --voices out").succeeds(t)
	if strings.Contains(o.stderr, "mix") {
		t.Errorf("the mix was taken for a clip: %s", o.stderr)
	}
	demixWithInput(t, asS16(mics), strings.Fields("separate - --raw s16le --rate 16000 --mics 2 -o out --force --loudness -23 --format flac --out-rate 44100")...).succeeds(t)
	wantFiles(t, "out", "mix.flac track-1.flac track-2.flac")
	wantLoudness(t, -23, "out/track-1.flac", "out/track-2.flac", "out/mix.flac")
	runLine(t, "replay show.wav -o out --force").succeeds(t)
	wantFiles(t, "out", "track-1.wav track-2.wav")

	runLine(t, "separate show.wav -o one/ben.flac --track 2 --loudness -19").succeeds(t)
	runLine(t, "separate show.wav -o one --track loudest --loudness -19").succeeds(t)
	wantFiles(t, "one", "ben.flac track-loudest.wav")
	wantLoudness(t, -19, "one/ben.flac", "one/track-loudest.wav")
}

func TestFLACHoldsTheSameTracks(t *testing.T) {
	pannedMix(t, 1)
	ffmpeg(t, "-i mix.wav -metadata title=Pilot take.wav")
	runLine(t, "replay take.wav -o wav"+quick).succeeds(t)
	runLine(t, "replay take.wav -o flac --format flac"+quick).succeeds(t).mentions(t, "flac/track-2.flac")
	runLine(t, "replay take.wav -o clean.FLAC --track 1"+quick).succeeds(t)
	must(t, os.WriteFile("piped.flac", []byte(runLine(t, "replay take.wav -o - --format flac"+quick).succeeds(t).stdout), 0o600))
	want := channelsOf(t, "wav/*")
	if !sameAudio(channelsOf(t, "flac/*"), want) || !sameAudio(channelsOf(t, "clean.FLAC"), want[:1]) || !sameAudio(channelsOf(t, "piped.flac"), want) {
		t.Error("the tracks differ")
	}
	if one := textOf(t, "clean.FLAC"); !strings.HasPrefix(one, "fLaC") || !strings.Contains(one, "TITLE=Pilot") {
		t.Errorf("the file starts with %.200q", one)
	}

	before := folderContents(t)
	for flags, words := range map[string]string{
		"-o a.mp3 --track 1": "not .mp3", "-o a.flac --track 1 --format f32": "s16 or s24", "-o a.wav --track 1 --format flac": "ends in .flac",
		"-o a --format mp3": "also takes flac", "-o a --loudness 16": "-40 to -10", "-o a --loudness 0": "-40 to -10",
		"-o a --loudness NaN": "-40 to -10", "-o - --loudness -16": "-o DIR",
	} {
		runLine(t, "replay take.wav "+flags+quick).fails(t, exitUsage, words)
	}
	runLine(t, "replay mix.wav -o . --loudness -16 --force").fails(t, exitFailure, "is an input")
	runLine(t, "replay mix.wav -o new --rttm clean.FLAC --force").fails(t, exitFailure, "holds audio")
	wantUnchanged(t, before)
}

func TestAKilledRunLeavesItsFLACUnlevelled(t *testing.T) {
	mix := asS16(pannedMix(t, 2).Mix)
	p := launch(t, "", rawInput+"-o out --format flac --loudness -16"+quick)
	p.send(mix)
	p.awaitSize(t, "out/track-2.flac", 16000)
	must(t, p.Process.Kill())
	p.wait()
	wantFiles(t, "out", "track-1.flac track-2.flac")
	if frames := channelsOf(t, "out/track-2.flac").Frames(); frames < 8000 {
		t.Errorf("the track has %d frames", frames)
	}
}
