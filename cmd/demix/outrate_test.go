//go:build unix

package main

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/demix-audio/demix/internal/dsp/resample"
)

func TestOutRateResamplesFilesAndPipes(t *testing.T) {
	pannedMix(t, 2)
	runLine(t, "replay mix.wav --format f32 -o plain").succeeds(t)
	runLine(t, "replay mix.wav --format f32 -o slow --out-rate 11025 --report").succeeds(t)
	if !sameAudio(channelsOf(t, "slow/track-*"), resample.Block(channelsOf(t, "plain/*"), 16000, 11025)) {
		t.Error("the tracks are not the resampled ones")
	}
	if rate := mustReadClips(t, "slow/track-1.wav")[0].rate; rate != 11025 {
		t.Errorf("the header says %d Hz", rate)
	}
	raw := demixWithInput(t, asS16(channelsOf(t, "mix.wav")), "replay", "-", "--raw", "s16ne", "--rate", "16000", "--mics", "2",
		"--track", "foreground", "--out-rate", "48000", "-o", "-").succeeds(t).stdout
	if len(raw) != 2*2*48000 {
		t.Errorf("two seconds came as %d bytes", len(raw))
	}
	runLine(t, "replay mix.wav -o out --out-rate 100").fails(t, exitUsage, "--out-rate is 100")
	runLine(t, "replay mix.wav --events - --out-rate 8000").fails(t, exitUsage, "add -o")
}

func TestPipedAUIsRead(t *testing.T) {
	samples := asS16(pannedMix(t, 1).Mix)
	header, _ := binary.Append([]byte("dns."), binary.LittleEndian, []uint32{24, math.MaxUint32, 3, 16000, 2})
	demixWithInput(t, append(header, samples...), "replay", "-", "-o", "au").succeeds(t)
	demixWithInput(t, samples, "replay", "-", "--raw", "s16le", "--rate", "16000", "--mics", "2", "-o", "raw").succeeds(t)
	if !sameAudio(channelsOf(t, "au/*"), channelsOf(t, "raw/*")) {
		t.Error("the tracks differ from those of the same samples without a header")
	}
}
