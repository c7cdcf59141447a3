//go:build portaudio && cgo && linux

package main

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/benchreport"
	"github.com/demix-audio/demix/internal/fixture/pulsetest"
)

func roundTripTo(t *testing.T, output string) outcome {
	t.Helper()
	pulsetest.Start(t, 2, 16000)
	return demix(t, "bench", "latency", "--input", pulsetest.Microphones, "--output", output, "--verbose",
		"--rate", "16000", "--buffer", "100ms", "--duration", "3s", "--engine", "fastica", "--json")
}

func TestRoundTripThroughVirtualDevices(t *testing.T) {
	o := roundTripTo(t, pulsetest.Loop).succeeds(t)
	var report benchreport.RoundTrip
	if err := json.Unmarshal([]byte(o.stdout), &report); err != nil {
		t.Fatal(err)
	}
	// A loaded machine can only lengthen a trip, or make two differ by dropping audio.
	trip := report.RoundTrip
	if min(trip.PassThrough, trip.Separated) < 100 || report.Dropouts == 0 && math.Abs(float64(trip.Added)) > 110 {
		t.Errorf("got %+v, want two like round trips of at least one buffer", report)
	}
	if !strings.Contains(o.stderr, "test signal") {
		t.Errorf("nothing announced the sound: %q", o.stderr)
	}
}

func TestRoundTripWithoutALoopbackGivesNoFigure(t *testing.T) {
	if o := roundTripTo(t, pulsetest.Speaker); o.code != exitFailure || o.stdout != "" || !strings.Contains(o.stderr, "did not hear") {
		t.Errorf("got %+v, want only an error", o)
	}
}
