package bench

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

var engines = []struct {
	name   string
	engine engine.Engine
}{{"fca", fca.Engine}, {"iva", iva.Engine}, {"fastica", ica.FastICA}}

// benchmarkReplay separates 30 s, after change has had its way with them. It reports the whole
// process's CPU seconds for each second of audio.
func benchmarkReplay(b *testing.B, name string, config stream.Config, change func(*room.Recording)) {
	for _, e := range engines {
		b.Run(e.name+"/"+name, func(b *testing.B) {
			config.Engine = e.engine
			job := Job{Config: config, Length: 30 * time.Second, Instantaneous: e.name == "fastica"}
			rec, err := job.render()
			if err != nil {
				b.Fatal(err)
			}
			change(rec)
			cpu := 0.0
			for b.Loop() {
				speed, err := measureSpeed(b.Context(), job, rec)
				if err != nil {
					b.Fatal(err)
				}
				cpu += speed.CPU
			}
			b.ReportMetric(cpu/float64(b.N), "cpu-s/audio-s")
		})
	}
}

func BenchmarkReplay(b *testing.B) {
	for _, rate := range []int{16000, 48000} {
		for _, size := range [][2]int{{2, 2}, {4, 3}} {
			config := stream.Config{Rate: rate, Mics: size[0], Sources: size[1]}
			benchmarkReplay(b, fmt.Sprintf("%dmics-%dsources-%dHz", config.Mics, config.Sources, rate), config, func(*room.Recording) {})
		}
	}
}

// A fade through the denormal numbers must cost no more than speech.
func BenchmarkFadeThenSilence(b *testing.B) {
	config := stream.Config{Rate: 16000, Mics: 2, Sources: 2}
	benchmarkReplay(b, "speech", config, func(*room.Recording) {})
	benchmarkReplay(b, "fade", config, func(rec *room.Recording) { fadeAway(rec.Mix, 5*rec.Rate, 20*rec.Rate) })
}

// fadeAway falls by 920 dB between two frames, which ends below the smallest float32.
func fadeAway(mix audio.Block, from, to int) {
	for _, mic := range mix {
		for i := from; i < len(mic); i++ {
			mic[i] = float32(float64(mic[i]) * math.Pow(1e-46, float64(i-from)/float64(to-from)))
		}
	}
}
