package bench

import (
	"context"
	"runtime"
	"time"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/system/process"
	"github.com/demix-audio/demix/stream"
)

// Speed is the cost of one job on one set of kernels.
type Speed struct {
	Mics       int    `json:"mics"`
	Talkers    int    `json:"talkers"`
	References int    `json:"references"`
	Rate       int    `json:"rate_hz"`
	Kernels    string `json:"kernels"`

	// CPU is the seconds of processor time, over all threads, for each second of audio.
	CPU float64 `json:"cpu_per_audio_second"`

	// Memory is the heap that the separator holds at the end, in millions of bytes.
	Memory float64 `json:"memory_mb"`
}

// MeasureSpeed runs the job as fast as it can: on the vector kernels if there are any, and then on
// the plain ones. It counts the whole process's time and switches its kernels, so nothing else in
// the process may be running.
func MeasureSpeed(ctx context.Context, job Job) ([]Speed, error) {
	rec, err := job.render()
	if err != nil {
		return nil, err
	}
	speed, err := measureSpeed(ctx, job, rec)
	if err != nil || !vec.Vectorized() {
		return []Speed{speed}, err
	}
	vec.UsePlain(true)
	defer vec.UsePlain(false)
	plain, err := measureSpeed(ctx, job, rec)
	return []Speed{speed, plain}, err
}

func measureSpeed(ctx context.Context, job Job, rec *room.Recording) (Speed, error) {
	config := job.Config
	time.Sleep(10 * time.Millisecond) // Lets the goroutines of closed separators end, and free their memory.
	heap, start := liveHeap(), process.CPUTime()
	separator, err := stream.New(config)
	if err != nil {
		return Speed{}, err
	}
	defer separator.Close()
	err = replay(ctx, separator, rec)
	awaitLearner(ctx, separator, config.Rate)
	speed := Speed{Mics: config.Mics, Talkers: job.Talkers(), References: config.References, Rate: config.Rate, Kernels: vec.Kernels()}
	speed.CPU = (process.CPUTime() - start).Seconds() / job.Length.Seconds()
	speed.Memory = (liveHeap() - heap) / 1e6
	runtime.KeepAlive(rec)
	return speed, err
}

// liveHeap returns the bytes in use.
func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// awaitLearner waits for the last step, which would otherwise count against the next measurement.
func awaitLearner(ctx context.Context, separator *stream.Separator, rate int) {
	for ctx.Err() == nil {
		stats := separator.Stats()
		if stats.Learner.Steps+stats.Learner.Dropped >= stats.Frames/int64(toFrames(stats.Learner.Step, rate)) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
