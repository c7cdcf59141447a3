package main

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

// asProgram is the environment variable that makes the test binary run as demix itself.
const asProgram = "DEMIX_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

// An outcome is what a command line left behind.
type outcome struct {
	code           int
	stdout, stderr string
}

// demix runs a command line in this process, with nothing on standard input.
func demix(t *testing.T, args ...string) outcome {
	t.Helper()
	return demixWithInput(t, nil, args...)
}

func demixWithInput(t *testing.T, stdin []byte, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := execute(t.Context(), args, bytes.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

// succeeds ends the test unless the command exited with 0.
func (o outcome) succeeds(t *testing.T) outcome {
	t.Helper()
	if o.code != exitOK {
		t.Fatalf("exit code %d: %s", o.code, o.stderr)
	}
	return o
}

// fails checks for the exit code and for one line of error that holds the given words.
func (o outcome) fails(t *testing.T, code int, words string) {
	t.Helper()
	if o.code != code || strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, words) {
		t.Errorf("exit code %d with %q, want %d and one line with %q", o.code, o.stderr, code, words)
	}
}

func TestUnknownFlagIsAUsageError(t *testing.T) {
	demix(t, "--loud").fails(t, exitUsage, "unknown flag: --loud")
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, newCommand := range commands {
		name := newCommand().Name()
		if help := demix(t, name, "--help").succeeds(t).stdout; !strings.Contains(help, "Examples:") {
			t.Errorf("the help of %s has no examples", name)
		}
	}
}

func TestMisspeltCommandGetsOneLine(t *testing.T) {
	demix(t, "repaly").fails(t, exitUsage, "replay")
}
