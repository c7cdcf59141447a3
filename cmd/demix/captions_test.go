//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	testKey     = "sk-only-for-this-test"
	timedAnswer = `{"text": "Good morning.", "words": [{"word": "Good", "start": 0.5, "end": 0.9}, {"word": "morning", "start": 1, "end": 1.5}]}`
)

// startRecogniser returns the URL of a server that checks the key and the path, and calls answer for each clip.
func startRecogniser(t *testing.T, answer http.HandlerFunc) (url string, server *httptest.Server) {
	t.Setenv("DEMIX_TRANSCRIBE_KEY", testKey)
	const path = "/v1/audio/transcriptions"
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, _, err := r.FormFile("file"); {
		case r.Header.Get("Authorization") != "Bearer "+testKey:
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		case r.URL.Path != path:
			http.NotFound(w, r)
		case err != nil:
			http.Error(w, "no file", http.StatusBadRequest)
		default:
			answer(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + path, server
}

func sayGoodMorning(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, timedAnswer) }

type transcriptFile struct {
	Speakers []string
	Segments []struct {
		Speaker, Text string
		Start, End    float64
		Words         []struct {
			Word       string
			Start, End float64
		}
	}
}

func transcriptIn(t *testing.T, dir string) (file transcriptFile) {
	t.Helper()
	must(t, json.Unmarshal([]byte(textOf(t, dir+"/transcript.json")), &file))
	return file
}

func TestAServerGivesEveryFormOfTranscriptAndItsKeyStaysSecret(t *testing.T) {
	run := twoTurns(t)
	url, _ := startRecogniser(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("model") != "base" || r.FormValue("language") != "en" || r.FormValue("timestamp_granularities[]") != "word" {
			t.Errorf("the form is %v", r.MultipartForm.Value)
		}
		sayGoodMorning(w, r)
	})
	o := run(url+"?token=private", "--transcribe-model", "base", "--language", "en", "--report", "--format", "flac", "--events", "-").succeeds(t)
	got := transcriptIn(t, "out")
	if second := got.Segments[1]; !slices.Equal(got.Speakers, []string{"Anna", "track-4"}) || second.Words[1].Word != "morning." ||
		math.Abs(second.Words[1].Start-(second.Start+0.8)) > 0.002 {
		t.Errorf("the transcript is %+v", got)
	}
	ffmpeg(t, "-xerror -i out/transcript.srt -i out/transcript.vtt -map 0 srt.ass -map 1 vtt.ass")
	if srt, vtt := textOf(t, "srt.ass"), textOf(t, "vtt.ass"); !strings.Contains(srt, "0:00:00.50,0:00:01.50,Default,,0,0,0,,Anna: Good morning.") ||
		strings.Count(vtt, "Good morning.") != 2 || !strings.Contains(o.stdout, `"event":"caption","track":1,"name":"Anna","duration":2.`) {
		t.Errorf("ffmpeg reads\n%s\n%s\nand the events are\n%s", srt, vtt, o.stdout)
	}
	all := fmt.Sprint(o, folderContents(t))
	if strings.Contains(all, testKey) || strings.Contains(all, "private") || !strings.Contains(textOf(t, "out/report.html"), "--transcribe "+url+" --transcribe-model base") {
		t.Error("a secret was written, or the report lacks its command")
	}
	run(`sh -c 'echo key "[$DEMIX_TRANSCRIBE_KEY]"' {}`).succeeds(t)
	if text := textOf(t, "out/transcript.txt"); !strings.Contains(text, "key []") {
		t.Errorf("a command printed %q", text)
	}
}

func TestAnUnusableServerIsReportedBeforeAnyWork(t *testing.T) {
	run := twoTurns(t)
	url, server := startRecogniser(t, sayGoodMorning)
	before := folderContents(t)
	run(server.URL).fails(t, exitFailure, "/v1/audio/transcriptions")
	run("http://").fails(t, exitUsage, "the URL is not")
	run("echo {}", "--language", "de").fails(t, exitUsage, "for a server")
	runLine(t, "replay mix.wav -o out --language de").fails(t, exitUsage, "add --transcribe")
	t.Setenv("DEMIX_TRANSCRIBE_KEY", "wrong")
	run(url).fails(t, exitFailure, "401 Unauthorized: put a key")
	server.Close()
	run(url).fails(t, exitFailure, "start the server")
	runLine(t, "live --transcribe "+url).fails(t, exitFailure, "start the server")
	if !maps.Equal(before, folderContents(t)) {
		t.Error("a refusal changed the folder")
	}
}

func TestCaptionsComeWhileThePipeIsOpenAndOutliveAKill(t *testing.T) {
	mics := podcast(t, 8).Mix
	url, _ := startRecogniser(t, sayGoodMorning)
	line := rawInput + "-o out --force --names Anna,Ben --clips --events events --transcribe " + url
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		p := launch(t, "", line)
		p.send(asS16(mics.Slice(nil, 0, 5*16000))) // The first turn ends at 4 s, and is not confirmed for 1.6 s.
		p.await(t, "a caption", func() bool { return strings.Contains(p.said(), "[00:00:00] Ben: Good morning.") })
		must(t, p.Process.Signal(signal))
		p.wait()
		clips, _ := filepath.Glob("out/clips/*.wav")
		if vtt := textOf(t, "out/transcript.vtt"); !strings.HasPrefix(vtt, "WEBVTT\n") || !strings.Contains(vtt, "<v Ben>Good morning.\n") ||
			!strings.Contains(textOf(t, "events"), `"text":"Good morning."`) || len(clips) == 0 {
			t.Errorf("after %v there are %q and\n%s", signal, clips, vtt)
		}
		if signal == os.Kill {
			must(t, os.RemoveAll("out"))
		}
	}
	if got := transcriptIn(t, "out"); !slices.Equal(got.Speakers, []string{"Ben", "Anna"}) {
		t.Errorf("Ctrl-C lost the last words: %+v", got)
	}
}

// A chatter is a newcomer who speaks for 0.3 s of every 2.
type chatter struct{ newcomer }

func (c *chatter) EndTick(v *engine.Voices) {
	c.newcomer.EndTick(v)
	v.Speaking[c.track()] = c.ticks%200 > 10 && c.ticks%200 <= 40
}

func TestAStalledServerHoldsUpNoAudioAndLosesNoText(t *testing.T) {
	t.Chdir(t.TempDir())
	job.Engines["chatter"] = func(spec engine.Spec) (engine.Halves, error) {
		c := new(chatter)
		return engine.Halves{Trainer: c, Processor: c, Tracks: spec.MostTracks}, nil
	}
	defer delete(job.Engines, "chatter")
	const turns, rate = 45, 8000
	mics := audio.NewBlock(2, 2*turns*rate)
	for i := range mics[0] {
		mics[0][i] = float32(0.1 * math.Sin(float64(i)))
		mics[1][i] = mics[0][max(0, i-1)]
	}
	var heard atomic.Int32
	url, _ := startRecogniser(t, func(w http.ResponseWriter, r *http.Request) {
		new(program).awaitSize(t, "out/track-4.wav", 2*int64(mics.Frames()))
		heard.Add(1)
		sayGoodMorning(w, r)
	})
	demixWithInput(t, asS16(mics), strings.Fields("replay - --raw s16le --rate 8000 --mics 2 --engine chatter -o out --transcribe "+url)...).succeeds(t)
	lines := strings.Split(strings.TrimSpace(textOf(t, "out/transcript.txt")), "\n")
	if len(lines) != turns || heard.Load() != turns || !slices.IsSorted(lines) {
		t.Errorf("%d clips gave\n%s", heard.Load(), strings.Join(lines, "\n"))
	}
}
