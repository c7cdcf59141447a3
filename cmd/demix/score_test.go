package main

import (
	"strings"
	"testing"

	"github.com/demix-audio/demix/bench/scenefile"
)

func TestScorePairsNamedFilesOverASpan(t *testing.T) {
	dryVoices(t)
	demix(t, "mix", "ann.wav", "bob.wav", "-o", "scene", "--matrix", "0 1; 1 0").succeeds(t)
	report := decodeJSON[scenefile.Result](t, "score", "--source", "scene/source-1.wav", "--source", "scene/source-2.wav", "scene/mix.wav")
	if ann := report.Sources[0]; ann.Track != "scene/mix.wav, channel 2" || ann.Mic != 2 || min(ann.SDR, ann.SIR, ann.SAR) < 80 {
		t.Errorf("got %+v, want a perfect match with channel 2", ann)
	}
	late := demix(t, "score", "scene", "scene/mix.wav", "--from", "2.5s").succeeds(t)
	if !strings.Contains(late.stderr, "left out 1") || strings.Contains(late.stdout, "source-2") {
		t.Errorf("a silent source gave:\n%s%s", late.stderr, late.stdout)
	}
}

func TestScoreRefusesWhatCannotBeCompared(t *testing.T) {
	dryVoices(t)
	demix(t, "mix", "ann.wav", "bob.wav", "-o", "scene").succeeds(t)
	demix(t, "score", "scene").fails(t, exitUsage, "name the tracks")
	demix(t, "score", "scene", "scene").fails(t, exitFailure, "track-1.wav")
	demix(t, "score", "scene", "bob.wav").fails(t, exitFailure, "8000 Hz")
	demix(t, "score", "scene", "ann.wav").fails(t, exitFailure, "as many tracks")
	demix(t, "score", "scene", "scene/mix.wav", "--from", "1m").fails(t, exitFailure, "span")
	demix(t, "score", "scene", "scene/mix.wav", "--to", "1m").fails(t, exitFailure, "span")
	demix(t, "score", "scene", "scene/mix.wav", "--from", "2s", "--to", "1s").fails(t, exitUsage, "span")
}
