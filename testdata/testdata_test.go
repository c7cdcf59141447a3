package testdata

import (
	"slices"
	"testing"
)

func TestVoicesAreLongLoudAndUnclipped(t *testing.T) {
	for i := range Voices {
		voice := Voice(i)
		peak := max(slices.Max(voice), -slices.Min(voice))
		if seconds := len(voice) / Rate; seconds < 23 || peak < 0.5 || peak > 0.9 {
			t.Errorf("voice %d lasts %d s and peaks at %g", i, seconds, peak)
		}
	}
}
