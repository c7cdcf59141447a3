package benchreport

import (
	"io"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
)

// Speed holds a run for each job and set of kernels.
type Speed struct {
	Machine bench.Machine `json:"machine"`
	Engine  string        `json:"engine"`
	Seconds float64       `json:"audio_seconds"`
	Runs    []bench.Speed `json:"runs"`
}

// Print writes the table.
func (r Speed) Print(w io.Writer) error {
	console.Printf(w, "Job: %s engine, %g s of audio%s\n\n", r.Engine, r.Seconds, playback(r.Runs[0].References))
	t := console.NewTable(w)
	t.Row("Rate Hz\tMics\tTalkers\tKernels\tCPU s/s\tTimes real time\tMemory MB")
	for _, s := range r.Runs {
		t.Row("%d\t%d\t%d\t%s\t%.4f\t%6.1f\t%6.1f", s.Rate, s.Mics, s.Talkers, s.Kernels, s.CPU, 1/s.CPU, s.Memory)
	}
	return t.Flush()
}
