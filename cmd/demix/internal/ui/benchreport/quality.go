package benchreport

import (
	"fmt"
	"io"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/system/output"
)

// Quality holds the scores of each room.
type Quality struct {
	Machine bench.Machine   `json:"machine"`
	From    float64         `json:"scored_from_s"`
	Rooms   []bench.Quality `json:"rooms"`
}

// Print writes the table.
func (r Quality) Print(w io.Writer) error {
	t := console.NewTable(w)
	t.Row("Mean SDR over talkers in dB, from %g s on\n", r.From)
	row := func(label string, cell func(bench.Quality) string) {
		row(t, label, r.Rooms, func(q bench.Quality) string { return fmt.Sprintf("%7s", cell(q)) })
	}
	row("Room", func(q bench.Quality) string { return q.Room })
	row("Microphones, talkers", func(q bench.Quality) string { return fmt.Sprintf("%d, %d", q.Mics, q.Talkers) })
	row("Best microphone", func(q bench.Quality) string { return fmt.Sprintf("%.1f", q.MicSDR) })
	for i, score := range r.Rooms[0].Results {
		row(fmt.Sprintf("%s, %g ms", score.Engine, score.Delay), func(q bench.Quality) string { return fmt.Sprintf("%.1f", q.Results[i].SDR) })
	}
	return t.Flush()
}

// Plot draws one engine's scores into a file of the Set, in a format that bench.PlotQuality takes.
func (r Quality) Plot(files *output.Set, path, engine, format string) error {
	picture, err := bench.PlotQuality(r.Rooms, engine, format)
	if err != nil {
		return err
	}
	file, err := files.Create(path)
	if err == nil {
		_, err = file.Write(picture)
	}
	return err
}
