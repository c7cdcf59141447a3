//go:build unix

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream/engine"
)

// A newcomer is both halves of an engine that passes the first microphone to track 1 for two seconds, and
// then to track 4. It keeps what it surveys and what it is trained on.
type newcomer struct {
	ticks             int
	surveyed, trained []float32
}

// useNewcomer adds that engine, and returns a way to get the one that the last run made.
func useNewcomer(t *testing.T) (last func() *newcomer) {
	var n *newcomer
	job.Engines["newcomer"] = func(spec engine.Spec) (engine.Halves, error) {
		n = new(newcomer)
		return engine.Halves{Trainer: n, Processor: n, Tracks: spec.MostTracks}, nil
	}
	t.Cleanup(func() { delete(job.Engines, "newcomer") })
	return func() *newcomer { return n }
}

func (n *newcomer) track() int { return 3 * min(1, n.ticks/200) }

func (n *newcomer) Survey(step *engine.Step) { n.surveyed = append(n.surveyed, step.Mics[1]...) }

func (*newcomer) EndSurvey() {}

func (n *newcomer) Train(_ engine.Model, step *engine.Step) engine.Outcome {
	if len(n.trained) < 16000 { // The run may end without waiting for a later step.
		n.trained = append(n.trained, step.Mics[1]...)
	}
	return engine.Unchanged
}

func (n *newcomer) Process(dst *engine.Output, mics audio.Block) {
	for _, samples := range dst.Tracks {
		clear(samples)
	}
	copy(dst.Tracks[n.track()], mics[0])
}

func (n *newcomer) EndTick(v *engine.Voices) {
	clear(v.Speaking)
	v.Known, v.Speaking[n.track()], v.Nearest = true, true, n.track()
	n.ticks++
}

func (*newcomer) NewModel() engine.Model              { return new(int) }
func (*newcomer) Forget()                             {}
func (*newcomer) Prepare(*engine.Conditions)          {}
func (*newcomer) EndStep(m engine.Model) engine.Model { return m }
func (*newcomer) Reset()                              {}

func TestAnExtraTrackShowsOnlyOnceItHasSound(t *testing.T) {
	useNewcomer(t)
	mix := pannedMix(t, 4).Mix
	saveWAV(t, "short.wav", mix.Slice(nil, 0, 16000), audio.Int16)
	const flags = " --engine newcomer -o out --report --rttm -"
	o := runLine(t, "replay mix.wav --format f64"+flags).succeeds(t)
	o.mentions(t, "out/track-1.wav, out/track-2.wav and out/track-4.wav", "track 4: active for 2s")
	wantFiles(t, "out", ".demix-files.json report-audio report.html track-1.wav track-2.wav track-4.wav")
	wantFiles(t, "out/report-audio", "mix.wav track-1.wav track-2.wav track-4.wav")
	page, turns := textOf(t, "out/report.html"), turnsIn(t, o.stdout, "mix")
	if strings.Contains(o.stderr+page, "rack 3") || !strings.Contains(page, "Track 4") || len(turns) != 2 || turns[4][0].Start < 1.99 || turns[4][0].Start > 2 {
		t.Errorf("the run said\n%s%s", o.stdout, o.stderr)
	}
	extra := channelsOf(t, "out/track-4.wav")[0]
	if len(extra) != mix.Frames() || hasSound(extra[:31000]) || errorLevel(extra[33000:], mix[0][33000:]) > -20 {
		t.Errorf("the extra track has %d frames, and is %.1f dB from the microphone", len(extra), errorLevel(extra[33000:], mix[0][33000:]))
	}

	runLine(t, "replay short.wav"+flags).fails(t, exitFailure, "out/track-4.wav")
	runLine(t, "replay short.wav --force"+flags).succeeds(t)
	wantFiles(t, "out", ".demix-files.json report-audio report.html track-1.wav track-2.wav")
	runLine(t, "replay short.wav --engine newcomer --sources 4 -o all").succeeds(t)
	wantFiles(t, "all", "track-1.wav track-2.wav track-3.wav track-4.wav")
	runLine(t, "replay mix.wav --engine newcomer --track foreground -o one").succeeds(t)
	wantFiles(t, "one", "track-foreground.wav")
}

func TestSeparateSurveysWhatItThenSeparatesUnlessThatIsAPipe(t *testing.T) {
	last := useNewcomer(t)
	mix := pannedMix(t, 12).Mix
	saveWAV(t, "first.wav", mix[:1], audio.Int16)
	saveWAV(t, "late.wav", audio.Block{mix[1][4000:]}, audio.Int16)
	for _, input := range []string{"mix.wav --channels 2,1", "first.wav late.wav"} {
		runLine(t, "separate --engine newcomer --force -o out "+input).succeeds(t)
		if len(last().surveyed) < mix.Frames() || !hasSound(last().trained) || !slices.Equal(last().surveyed[:len(last().trained)], last().trained) ||
			channelsOf(t, "out/*").Frames() != mix.Frames() {
			t.Errorf("%s: the survey of %d frames is not what was separated", input, len(last().surveyed))
		}
	}
	saveWAV(t, "later.wav", audio.Block{mix[1][5*16000:]}, audio.Int16)
	runLine(t, "separate --engine newcomer --force -o out first.wav later.wav").succeeds(t)
	if surveyed := last().surveyed; hasSound(surveyed[:4*16000]) || !hasSound(surveyed[6*16000:7*16000]) || len(surveyed) < mix.Frames() {
		t.Errorf("the survey has %d frames, want silence until both recorders ran", len(surveyed))
	}
	wav, err := os.ReadFile("mix.wav")
	must(t, err)
	demixWithInput(t, wav, "separate", "-", "--engine", "newcomer", "-o", "piped").succeeds(t)
	if last().surveyed != nil {
		t.Error("a pipe was surveyed")
	}
}
