package main

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/benchreport"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

func TestBenchLatencyReportsTheDelayAndEveryBlock(t *testing.T) {
	report := decodeJSON[benchreport.Latency](t, "bench", "latency", "--duration", "2s", "--rate", "16000", "--buffer", "20ms", "--engine", "fastica")
	run := report.Runs[0]
	if run.Delay == nil || *run.Delay > 10 || run.Frames != 320 || run.Blocks != 100 || run.Time.P50 <= 0 || report.Machine.Kernels != vec.Kernels() {
		t.Errorf("got %+v", report)
	}
	var text strings.Builder
	if err := report.Print(&text); err != nil || !strings.Contains(text.String(), "Measured delay") ||
		!strings.Contains(text.String(), "too short to judge quality") || strings.Contains(text.String(), "SDR") {
		t.Errorf("the table is %q, %v", &text, err)
	}
}

func TestBenchSpeedCoversTheGridOnBothKernelSets(t *testing.T) {
	roomtest.SkipUnderRace(t)
	kernels := vec.Kernels()
	report := decodeJSON[benchreport.Speed](t, "bench", "speed", "--duration", "2s", "--rate", "8000", "--mics", "2,4")
	want := 3
	if vec.Vectorized() {
		want = 6
	}
	if len(report.Runs) != want || report.Runs[0].Kernels != kernels || report.Runs[want-1].Kernels != "plain" || vec.Kernels() != kernels {
		t.Fatalf("got %+v, want %d runs from %s to plain kernels", report.Runs, want, kernels)
	}
	for _, run := range report.Runs {
		if run.CPU <= 0 {
			t.Errorf("%+v used no CPU", run)
		}
	}
}

func TestBenchQualityScoresAndPlots(t *testing.T) {
	t.Chdir(t.TempDir())
	args := []string{"bench", "quality", "--rooms", "instant", "--engine", "fastica", "--delay", "5ms", "--plot", "q.svg"}
	room := decodeJSON[benchreport.Quality](t, args...).Rooms[0]
	if len(room.Results) != 1 || room.Results[0].SDR < 30 || room.MicSDR > 6 {
		t.Errorf("got %+v, want one result over 30 dB from microphones under 6", room)
	}
	if picture, err := os.ReadFile("q.svg"); err != nil || !strings.Contains(string(picture), ">instant<") {
		t.Errorf("the plot does not name the room: %v", err)
	}
	demix(t, args...).fails(t, exitFailure, "--force")
}

func TestBenchRefusesBadSettingsBeforeRunning(t *testing.T) {
	for words, line := range map[string]string{
		"unknown command": "loudness",
		"output":          "latency --input 1",
		"buffer":          "latency --buffer 1s",
		"duration":        "latency --duration 100h",
		"microphones":     "speed --mics 2 --sources 3 --engine iva",
		"sample rate":     "speed --rate 16000,0",
		"loudspeaker":     "speed --reference --engine fastica",
		"check":           "latency --check --input 1 --output 1",
		"no room":         "quality --rooms cave",
		"delay":           "quality --delays 5ms,5s",
		"no engine":       "quality --engine magic",
		".svg":            "quality --plot q.gif",
	} {
		demix(t, strings.Fields("bench "+line)...).fails(t, exitUsage, words)
	}
}

func TestBenchLatencyCheckFailsOnlyWhenTheMachineFallsBehind(t *testing.T) {
	var thinking time.Duration
	job.Engines["slow"] = func(spec engine.Spec) (engine.Halves, error) {
		return engine.Linear(spec, func(spec engine.Spec) (slowLearner, error) {
			learner, err := ica.NewLearner(spec)
			return slowLearner{learner, thinking}, err
		})
	}
	defer delete(job.Engines, "slow")
	args := strings.Fields("bench latency --engine slow --duration 2s --rate 8000")
	synctest.Test(t, func(t *testing.T) { // Time passes only while every goroutine sleeps.
		demix(t, append(args, "--check")...).succeeds(t)
		thinking = time.Second
		demix(t, args...).succeeds(t)
		if o := demix(t, append(args, "--check")...); o.code != exitFailure || !strings.Contains(o.stdout, "Late filters") {
			t.Errorf("got %+v, want the table and a failure", o)
		}
		time.Sleep(time.Minute) // Lets the learners finish.
	})
}

type slowLearner struct {
	engine.Learner
	thinking time.Duration
}

func (l slowLearner) Learn(mics audio.Block, usable []bool) *engine.Filter {
	time.Sleep(l.thinking)
	return l.Learner.Learn(mics, usable)
}

func TestBenchQualityScoresAConversation(t *testing.T) {
	roomtest.SkipUnderRace(t)
	room := decodeJSON[benchreport.Quality](t, "bench", "quality", "--rooms", "meeting", "--engine", job.DefaultEngine, "--delay", "10ms").Rooms[0]
	t.Logf("%+v", room)
	if room.Results[0].SDR < room.MicSDR+10 {
		t.Error("want 10 dB over the microphones")
	}
}
