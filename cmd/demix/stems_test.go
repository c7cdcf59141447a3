//go:build unix

package main

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

// podcast moves to a new folder, and returns two close microphones. The second talker speaks first, for half of the time.
func podcast(t *testing.T, seconds float64) roomtest.Recording {
	t.Helper()
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	scene := room.Talkers(2, room.CloseMics(2), seconds)
	scene.Sources[0].Turns = []room.Turn{{Start: seconds / 2, Stop: seconds, Place: room.Seat(0)}}
	scene.Sources[1].Turns = []room.Turn{{Stop: seconds / 2, Place: room.Seat(1)}}
	return roomtest.Render(t, scene)
}

func ffmpeg(t *testing.T, options string) {
	t.Helper()
	if said, err := exec.CommandContext(t.Context(), "ffmpeg", strings.Fields(options)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}

func energy(x []float32) float64 { return 10 * math.Log10(float64(vec.Dot(x, x))) }

type runSummary struct {
	Inputs []struct{ Microphones []int }
	Tracks []struct {
		Name, File, Input string
		Channel           int
		TalkTime          float64 `json:"talk_time"`
	}
	Alignment []struct {
		Start   float64
		Repairs []struct{ Time, Missing float64 }
	}
	Notes []string
}

func summaryOf(t *testing.T, o outcome) (s runSummary) {
	t.Helper()
	must(t, json.Unmarshal([]byte(o.succeeds(t).stdout), &s))
	return s
}

func TestGuestsFilesBecomeNamedStems(t *testing.T) {
	mix := podcast(t, 24).Mix
	saveWAV(t, "Anna B.wav", audio.Block{mix[0], mix[0]}, audio.Int16)
	saveWAV(t, "ben.wav", audio.Block{slices.Concat(mix[1][2*16000:7*16000], mix[1][7*16000+4000:])}, audio.Int16)
	ffmpeg(t, "-i ben.wav ben.aiff")
	o := demix(t, "separate", "Anna B.wav", "ben.aiff", "-o", "out", "--names", "auto", "--summary", "-", "--rttm", "rttm", "--events", "events")
	s := summaryOf(t, o)
	o.mentions(t, "  ben: active for", "from ben.aiff", "lost 250ms at 7")
	wantFiles(t, "out", "Anna B.wav ben.wav")
	if len(s.Tracks) != 2 || s.Tracks[0].Input != "Anna B.wav" || s.Tracks[1].File != "out/ben.wav" || math.Abs(s.Tracks[1].TalkTime-10) > 1.5 ||
		math.Abs(s.Alignment[1].Start-2) > 0.003 || len(s.Alignment[1].Repairs) != 1 || !slices.Equal(s.Inputs[0].Microphones, []int{1}) {
		t.Errorf("the summary is\n%s", o.stdout)
	}
	anna := channelsOf(t, "out/Anna B.wav")[0]
	if own, bleed := errorLevel(anna[13*16000:], mix[0][13*16000:]), energy(anna[8*16000:11*16000])-energy(mix[0][8*16000:11*16000]); own > -15 || bleed > -10 {
		t.Errorf("Anna is %.1f dB from her microphone, and the bleed has changed by %.1f dB", own, bleed)
	}
	if !strings.Contains(textOf(t, "rttm"), " Anna_B <NA>") || !strings.Contains(textOf(t, "events"), `"track":2,"name":"ben"`) {
		t.Errorf("the turns are\n%s%s", textOf(t, "rttm"), textOf(t, "events"))
	}
}

func TestADeskNeedsNoFlags(t *testing.T) {
	mics := podcast(t, 20).Mix
	desk := audio.NewBlock(20, mics.Frames())
	desk[2], desk[4] = mics[0], mics[1]
	vec.MulAdd(desk[18][:3*16000], room.Music(3, 16000, 1), 0.05)
	copy(desk[19][20:], desk[18])
	for side := range 2 {
		for _, x := range [][]float32{mics[0], mics[1], desk[18+side]} {
			vec.MulAdd(desk[side], x, 0.5)
		}
	}
	saveWAV(t, "desk.wav", desk, audio.Int24)
	o := runLine(t, "separate desk.wav -o out --summary -")
	s, tracks := summaryOf(t, o), channelsOf(t, "out/track-2.wav")
	if len(s.Notes) != 1 || !strings.Contains(s.Notes[0], "4,6-18 (unused), 1-2 (a mix") || s.Tracks[0].Channel != 3 || s.Tracks[1].Channel != 5 {
		t.Errorf("the summary is\n%s", o.stdout)
	}
	wantFiles(t, "out", "track-1.wav track-2.wav track-channel-19.wav track-channel-20.wav")
	if ben, jingle := errorLevel(tracks[0][:9*16000], mics[1]), errorLevel(channelsOf(t, "out/*-20.wav")[0], desk[19]); ben > -15 || jingle > -80 {
		t.Errorf("the first talker is %.1f dB from their channel, and the jingle %.1f dB", ben, jingle)
	}
}

func TestNamesAndSingleFiles(t *testing.T) {
	pannedMix(t, 1)
	ffmpeg(t, "-i mix.wav -write_bext 1 -metadata time_reference=16000 -metadata title=Pilot take.wav")
	runLine(t, "replay take.wav -o out"+quick).succeeds(t)
	runLine(t, "replay take.wav -o out --force --names ,Zoë"+quick).succeeds(t)
	wantFiles(t, "out", "Zoë.wav track-1.wav")
	runLine(t, "replay take.wav -o auto --names auto"+quick).succeeds(t)
	wantFiles(t, "auto", "take-1.wav take-2.wav")

	runLine(t, "replay take.wav -o new/one.wav --track 2 --out-rate 8000"+quick).succeeds(t).mentions(t, "into new/one.wav")
	one := textOf(t, "new/one.wav")
	if m := wavfile.ReadMetadata(io.NewSectionReader(strings.NewReader(one), 0, int64(len(one)))); m.Broadcast == nil || m.Broadcast.Timecode != 8000 || !strings.Contains(one, "Pilot") {
		t.Errorf("the track has %+v", m)
	}
	must(t, os.Mkdir("folder.wav", 0o700))
	runLine(t, "replay take.wav -o folder.wav --track 2"+quick).succeeds(t)
	wantFiles(t, "folder.wav", "track-2.wav")

	before := folderContents(t)
	for flags, words := range map[string]string{
		"--names a,A": "taken", "--names ../a": "file's name", "--names track-2": "taken", "--names a,b,c": "for 2 tracks",
		"-o a.wav --track 1 --report": "-o DIR", "--clips --track 1": "all the tracks", "--summary - --rttm -": "standard output",
	} {
		runLine(t, "replay take.wav -o bad "+flags+quick).fails(t, exitUsage, words)
	}
	runLine(t, "replay take.wav -o new/one.wav --track 1").fails(t, exitFailure, "--force")
	runLine(t, "replay take.wav -o take.wav --track 1 --force").fails(t, exitFailure, "is an input")
	wantUnchanged(t, before)
}

// talkTimes returns the seconds of each named track's turns.
func (s runSummary) talkTimes() map[string]float64 {
	seconds := make(map[string]float64)
	for _, track := range s.Tracks {
		seconds[track.Name] = track.TalkTime
	}
	return seconds
}

// speaking returns a dry voice that speaks between two times, over faint hiss.
func speaking(voice, from, to, seconds int) []float32 {
	x, random := make([]float32, seconds*16000), rand.New(rand.NewPCG(uint64(voice), 1))
	copy(x[from*16000:to*16000], testdata.Voice(voice))
	for i := range x {
		x[i] += 1e-5 * float32(random.NormFloat64())
	}
	return x
}

func TestNamesSkipAnUnusedInputAndAStereoReturnSpeaks(t *testing.T) {
	mics := podcast(t, 12).Mix
	desk := audio.NewBlock(6, mics.Frames())
	desk[1], desk[3] = mics[0], mics[1]
	copy(desk[4][4*16000:], testdata.Voice(2)[:5*16000])
	copy(desk[5][20:], desk[4])
	for _, x := range desk[1:] {
		vec.MulAdd(desk[0], x, 0.5)
	}
	saveWAV(t, "desk.wav", desk, audio.Int24)
	for _, command := range []string{"separate", "replay"} {
		o := runLine(t, command+" desk.wav --names Anna,Ben,Carla,Guest --summary - -o "+command)
		s := summaryOf(t, o)
		wantFiles(t, command, "Anna.wav Carla.wav Guest.wav")
		if s.Tracks[0].Channel != 2 || s.Tracks[1].Channel != 4 || s.Tracks[2].Channel != 5 || s.talkTimes()["Guest"] < 4 {
			t.Errorf("%s: the summary is\n%s", command, o.stdout)
		}
	}
}

func TestTheRecordingOfACallIsNoThirdSpeaker(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	anna, ben, call := speaking(0, 0, 8, 16), speaking(1, 8, 16, 16), speaking(2, 0, 0, 16)
	vec.MulAdd(call, anna, 0.7)
	vec.MulAdd(call[1600:], ben, 0.4)
	for name, x := range map[string][]float32{"anna.wav": anna, "ben.wav": ben[2*16000:], "call.wav": call} {
		saveWAV(t, name, audio.Block{x}, audio.Int24)
	}
	for _, files := range []string{"anna.wav ben.wav call.wav", "call.wav anna.wav ben.wav"} {
		o := runLine(t, "separate --force -o out --names auto --summary - "+files)
		s := summaryOf(t, o)
		wantFiles(t, "out", "anna.wav ben.wav")
		if start := s.Alignment[slices.Index(strings.Fields(files), "ben.wav")].Start; math.Abs(start-2.1) > 0.05 {
			t.Errorf("%s: the summary is\n%s", files, o.stdout)
		}
	}
}

func TestWhatIsLeftOfACallsEchoIsNoTurn(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	scene := room.Talkers(2, room.Pair(), 20)
	scene.Sources[0].Turns[0].Stop, scene.Sources[1].Turns[0].Start = 14, 14
	mic, call := roomtest.Render(t, scene).Mix[0], speaking(0, 0, 14, 20)
	saveWAV(t, "call.wav", audio.Block{mic, call}, audio.Int24)
	o := runLine(t, "separate call.wav -o out --names host,guest --summary -")
	if seconds := summaryOf(t, o).talkTimes(); math.Abs(seconds["host"]-6) > 1 || math.Abs(seconds["guest"]-14) > 1 {
		t.Errorf("the summary is\n%s", o.stdout)
	}
}

func TestAlignFalseMovesNothing(t *testing.T) {
	mix := podcast(t, 8).Mix
	saveWAV(t, "a.wav", mix[:1], audio.Int16)
	saveWAV(t, "b.wav", audio.Block{mix[1][16000:]}, audio.Int16)
	for flag, want := range map[string]float64{"--align": 1, "--align=false": 0} {
		o := runLine(t, "replay a.wav b.wav --summary - "+flag)
		if s := summaryOf(t, o); math.Abs(s.Alignment[1].Start-want) > 0.003 || strings.Contains(o.stdout, "corrected") != (want > 0) {
			t.Errorf("%s: the summary is\n%s", flag, o.stdout)
		}
	}
}
