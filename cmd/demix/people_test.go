//go:build unix

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/testdata"
)

// dialogue moves to a new folder with mix.wav, in which the low voice speaks until 5 s and the high one until 10 s.
func dialogue(t *testing.T) {
	t.Helper()
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	saveWAV(t, "mix.wav", roomtest.Render(t, room.Gathering(room.Pair(), 10, room.Person(1, 0.2, 5), room.Person(0, 5.2, 10))).Mix, audio.Int16)
}

// saveClip saves speech that is in no dialogue.
func saveClip(t *testing.T, path string, voice, seconds int) {
	t.Helper()
	must(t, os.MkdirAll("voices", 0o777))
	saveWAV(t, "voices/"+path, audio.Block{testdata.Voice(voice)[12*testdata.Rate:][:seconds*testdata.Rate]}, audio.Int16)
}

func saveText(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

// wantSpeaker checks that a file holds the first half of a dialogue or the second.
func wantSpeaker(t *testing.T, path string, first bool) {
	t.Helper()
	track := channelsOf(t, path)[0]
	lead := energy(track[:len(track)/2]) - energy(track[len(track)*6/10:])
	if !first {
		lead = -lead
	}
	if !(lead > 31) {
		t.Errorf("%s has its own half %.1f dB above the other", path, lead)
	}
}

func labelsIn(rttm string) (labels []string) {
	for line := range strings.Lines(rttm) {
		labels = append(labels, strings.Fields(line)[7])
	}
	return slices.Compact(labels)
}

func TestVoicesNameEveryOutput(t *testing.T) {
	dialogue(t)
	saveClip(t, "Mary Ann.wav", 0, 12)
	saveClip(t, "Q&A.flac", 1, 12)
	for _, skipped := range []string{"track-3.wav", ".hidden.wav", "Ben.wav.older-demix"} {
		saveClip(t, skipped, 1, 1)
	}
	saveText(t, "voices/report.html", "<p>")
	saveText(t, "voices/notes", "no audio")
	must(t, os.Mkdir("voices/clips.wav", 0o777))
	for _, command := range []string{"separate", "replay"} {
		o := runLine(t, command+" mix.wav --voices voices -o out --force --report --clips --rttm - --events events --summary summary").succeeds(t)
		o.mentions(t, "out/Q&A.wav and out/Mary Ann.wav", "Mary Ann: active")
		wantFiles(t, "out", ".demix-files.json Mary Ann.wav Q&A.wav clips report-audio report.html")
		wantSpeaker(t, "out/Q&A.wav", true)
		wantSpeaker(t, "out/Mary Ann.wav", false)
		channelsOf(t, "out/clips/*-Mary Ann.wav")
		if !slices.Equal(labelsIn(o.stdout), []string{"Q&A", "Mary_Ann"}) {
			t.Errorf("%s says\n%s", command, o.stdout)
		}
		for path, want := range map[string]string{"events": `"name":"Mary Ann"`, "summary": "out/Mary Ann.wav", "out/report.html": `src="Mary%20Ann.wav"`} {
			if !strings.Contains(textOf(t, path), want) {
				t.Errorf("%s: %s lacks %s", command, path, want)
			}
		}
	}
	runLine(t, "replay mix.wav -o out --force"+quick).succeeds(t)
	wantFiles(t, "out", "track-1.wav track-2.wav")
}

func TestAStrangerKeepsANumberAndTheAbsentGetNoFile(t *testing.T) {
	dialogue(t)
	saveClip(t, "Anna.wav", 0, 12)
	demixWithInput(t, []byte(textOf(t, "mix.wav")), strings.Fields("replay - --voices voices -o piped --room room")...).succeeds(t)
	wantFiles(t, "piped", "Anna.wav track-1.wav")
	saveWAV(t, "alone.wav", channelsOf(t, "mix.wav").Slice(nil, 0, 5*testdata.Rate), audio.Int16)
	for _, command := range []string{"separate", "replay"} {
		runLine(t, command+" alone.wav --voices voices --room room -o "+command).succeeds(t)
		wantFiles(t, command, "track-1.wav track-2.wav")
	}
}

func TestUnusableVoicesAreRefusedBeforeAnyOutput(t *testing.T) {
	pannedMix(t, 0.1)
	const line = "replay mix.wav --voices voices -o "
	runLine(t, line+"out").fails(t, exitFailure, "needs a folder")
	saveClip(t, "track-1.wav", 0, 1)
	runLine(t, line+"out").fails(t, exitFailure, "has no clips")
	saveClip(t, "Anna.wav", 0, 6)
	must(t, os.Mkdir("taken", 0o777))
	saveWAV(t, "taken/Anna.wav", audio.NewBlock(1, 1), audio.Int16)
	before := folderContents(t)
	runLine(t, line+"taken").fails(t, exitFailure, "taken/Anna.wav exists")
	runLine(t, line+"voices --force").fails(t, exitFailure, "voices/Anna.wav is an input")
	runLine(t, line+"out --names Ben").fails(t, exitUsage, "give only one")
	runLine(t, line+"out --engine iva").fails(t, exitUsage, "only the engine fca")
	runLine(t, line+"out --reference 2").fails(t, exitUsage, "two or more microphones")
	for name, words := range map[string]string{"Ben.wav": "voices/Ben.wav: it has", "anna.flac": "is taken", "a|b.wav": "cannot be a file's name"} {
		saveClip(t, name, 1, map[bool]int{true: 2, false: 6}[name == "Ben.wav"])
		runLine(t, line+"out").fails(t, exitFailure, words)
		must(t, os.Remove("voices/"+name))
	}
	wantUnchanged(t, before)
}

// turnLines returns RTTM for turns such as "mix 0.2 4.8 Anna".
func turnLines(turns ...string) (rttm string) {
	for _, turn := range turns {
		f := strings.Fields(turn)
		rttm += strings.Join([]string{"SPEAKER", f[0], "1", f[1], f[2], "<NA> <NA>", f[3], "<NA> <NA>\n"}, " ")
	}
	return rttm
}

func TestSeparateFollowsGivenTurns(t *testing.T) {
	dialogue(t)
	for _, c := range []struct{ first, second, firstFile, secondFile string }{
		{"SPEAKER_00", "Mary_Ann", "SPEAKER_00.wav", "Mary Ann.wav"},
		{"track-2", "track-1", "track-2.wav", "track-1.wav"},
	} {
		saveText(t, "turns", turnLines("other 0 99 Ben", "mix 0.2 4.8 "+c.first, "mix 5.2 5 "+c.second))
		o := runLine(t, "separate mix.wav --turns turns -o out --force --rttm -").succeeds(t)
		wantFiles(t, "out", c.secondFile+" "+c.firstFile)
		wantSpeaker(t, "out/"+c.firstFile, true)
		wantSpeaker(t, "out/"+c.secondFile, false)
		if !slices.Equal(labelsIn(o.stdout), []string{c.first, c.second}) {
			t.Errorf("the turns came back as\n%s", o.stdout)
		}
	}
}

func TestUnusableTurnsAreRefusedBeforeAnyOutput(t *testing.T) {
	pannedMix(t, 0.5)
	var crowd []string
	for _, name := range "ABCDEFGHI" {
		crowd = append(crowd, "mix 0 1 "+string(name))
	}
	const line = "separate mix.wav --turns turns -o out"
	for words, rttm := range map[string]string{
		"turns: it has no turns":            "",
		"line 2: the start":                 turnLines("mix 0 1 A", "mix 0,5 1 B"),
		"line 9: with \"I\" it has more":    turnLines(crowd...),
		"line 2: the turn starts at 60 s":   turnLines("mix 0 1 A", "mix 60 1 B"),
		"line 1: \"../A\" cannot be":        turnLines("mix 0 1 ../A"),
		"the turns of monday and wednesday": turnLines("monday 0 1 A", "wednesday 0 1 A"),
	} {
		saveText(t, "turns", rttm)
		runLine(t, line).fails(t, exitFailure, words)
	}
	saveText(t, "turns", turnLines(crowd[:3]...))
	before := folderContents(t)
	runLine(t, line+" --sources 2").fails(t, exitFailure, "give --sources 3")
	runLine(t, line+" --rttm turns --force").fails(t, exitFailure, "turns is an input")
	runLine(t, line+" --engine iva").fails(t, exitUsage, "only the engine fca")
	runLine(t, line+" --names A").fails(t, exitUsage, "takes the names from its file")
	demixWithInput(t, []byte(textOf(t, "mix.wav")), strings.Fields("separate - --turns turns -o out")...).fails(t, exitUsage, "no pipe")
	wantUnchanged(t, before)
	wantFiles(t, ".", "mix.wav turns")
}
