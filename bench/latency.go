package bench

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

// Latency is how a separator fared against the clock, at one block size.
type Latency struct {
	Frames   int          `json:"block_frames"`
	Deadline Milliseconds `json:"deadline_ms"` // The duration of a block.
	Blocks   int          `json:"blocks"`

	// Delay is how far the tracks ran behind the microphones, found by correlating them. It is
	// nil if the tracks did not show it.
	Delay *Milliseconds `json:"measured_delay_ms"`

	// Time runs from when a block is handed to the pipeline until its tracks come out.
	Time Percentiles `json:"block_time"`

	// Missed counts blocks that were not done before the next one arrived. Slow counts those that
	// took longer than the deadline themselves; the others were handed over late.
	Missed int `json:"missed_deadlines"`
	Slow   int `json:"slow_blocks"`

	Learner Learner  `json:"learner"`
	GC      GCPauses `json:"gc"`

	// Settling is nil if the run was too short to judge: see ScoredPerTalker.
	Settling *Settling `json:"settling"`
}

// Held reports whether every block and every filter was on time.
func (l Latency) Held() bool { return l.Missed == 0 && l.Learner.Late == 0 }

// Percentiles summarises times.
type Percentiles struct {
	P50  Milliseconds `json:"p50_ms"`
	P99  Milliseconds `json:"p99_ms"`
	P999 Milliseconds `json:"p99_9_ms"`
	Max  Milliseconds `json:"max_ms"`
}

// Learner says how well filters kept up. Each is due one Step after its audio.
type Learner struct {
	Step    Milliseconds `json:"step_ms"`
	Mean    Milliseconds `json:"mean_ms"`
	Longest Milliseconds `json:"longest_ms"`
	Steps   int64        `json:"steps"`
	Late    int64        `json:"late"`
}

// GCPauses counts the times that the garbage collector ran, and how long it stopped the process.
type GCPauses struct {
	Cycles  int          `json:"cycles"`
	Total   Milliseconds `json:"total_pause_ms"`
	Longest Milliseconds `json:"longest_pause_ms"`
}

// loopLength is how much audio a long run repeats. The delay and the settling come from its first pass.
func (j Job) loopLength() time.Duration { return time.Duration(max(4, j.Talkers())) * ScoredPerTalker }

// MeasureLatency feeds the job to a live separator in blocks of the given duration, each at the
// moment that a sound card would deliver it. It takes as long as the job's audio.
func MeasureLatency(ctx context.Context, job Job, buffer time.Duration) (Latency, error) {
	if toFrames(buffer, job.Config.Rate) < 1 || buffer > job.Length/4 {
		return Latency{}, fmt.Errorf("the buffer is %v: choose one frame to a quarter of the duration", buffer)
	}
	if err := job.Check(); err != nil {
		return Latency{}, err
	}
	length := job.Length
	job.Config.Live, job.Length = true, min(length, job.loopLength())
	rec, err := job.render()
	if err != nil {
		return Latency{}, err
	}
	runtime.GC() // What follows can then use the simulator's memory.
	separator, err := stream.New(job.Config)
	if err != nil {
		return Latency{}, err
	}
	defer separator.Close()

	card := newClockedCard(input(rec), rec.Mix.Frames()+toFrames(length-job.Length, rec.Rate), rec.Rate, toFrames(buffer, rec.Rate), separator)
	var before, after runtime.MemStats
	runtime.GC() // The simulator's garbage is not the separator's.
	runtime.ReadMemStats(&before)
	if err := cmp.Or(stream.Run(ctx, separator, &stream.Job{Source: card, Monitor: card.play}), ctx.Err()); err != nil {
		return Latency{}, err
	}
	runtime.ReadMemStats(&after)

	l := card.timing()
	l.GC, l.Learner = gcBetween(&before, &after), newLearner(separator.Stats().Learner)
	if lag, found := findLag(sum(card.tracks.Block), card.beside.Block[:len(rec.Mix)], rec.Rate, maxLag(job.Config)); found {
		l.Delay = new(framesToMilliseconds(lag, rec.Rate))
	}
	card.beside = tape{} // Scoring can use its memory.
	if job.Length >= time.Duration(job.Talkers())*ScoredPerTalker {
		l.Settling, err = findSettling(rec, card.tracks.Block)
	}
	return l, err
}

func percentiles(times []Milliseconds) Percentiles {
	slices.Sort(times)
	at := func(perMille int) Milliseconds { return times[(len(times)*perMille+999)/1000-1] }
	return Percentiles{at(500), at(990), at(999), at(1000)}
}

func newLearner(stats stream.LearnerStats) Learner {
	return Learner{
		Step:    milliseconds(stats.Step),
		Mean:    milliseconds(stats.Busy) / Milliseconds(max(1, stats.Steps)),
		Longest: milliseconds(stats.Longest),
		Steps:   stats.Steps,
		Late:    stats.Late,
	}
}

func gcBetween(before, after *runtime.MemStats) GCPauses {
	gc := GCPauses{Cycles: int(after.NumGC - before.NumGC), Total: milliseconds(time.Duration(after.PauseTotalNs - before.PauseTotalNs))}
	for cycle := int(before.NumGC); cycle < int(after.NumGC); cycle++ {
		gc.Longest = max(gc.Longest, milliseconds(time.Duration(after.PauseNs[cycle%len(after.PauseNs)])))
	}
	return gc
}

// maxLag is the longest delay to look for, in frames: a second more than was asked for.
func maxLag(config stream.Config) int { return toFrames(config.Delay+time.Second, config.Rate) }

func sum(channels audio.Block) []float32 {
	total := make([]float32, channels.Frames())
	for _, channel := range channels {
		vec.MulAdd(total, channel, 1)
	}
	return total
}
