package roomtest

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
)

func TestTrueSourcesBeatTheMicrophones(t *testing.T) {
	rec := Render(t, room.Talkers(2, room.Pair(), 8))
	tracks := audio.Block{rec.Images[1][0], rec.Images[0][1]}
	if sdr, snr, mic := rec.SDR(tracks, 2, 8), rec.SNR(tracks, 2, 8), rec.MicSDR(2, 0); sdr < 80 || snr < 80 || math.Abs(mic) > 2 {
		t.Errorf("SDR %.1f, SNR %.1f and microphones %.1f dB; want over 80, over 80 and about 0", sdr, snr, mic)
	}
}

func BenchmarkRender(b *testing.B) {
	for b.Loop() {
		Render(b, room.Talkers(2, room.Pair(), 20))
	}
}

func BenchmarkSDR(b *testing.B) {
	rec := Render(b, room.Talkers(2, room.Pair(), 20))
	for b.Loop() {
		rec.SDR(rec.Mix, 10, 20)
	}
}
