package bench

import (
	"bytes"
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

// PlotQuality draws one engine's SDR against delay, with a line for each room. The format is a
// file extension such as "svg" or "png".
func PlotQuality(qualities []Quality, engine, format string) ([]byte, error) {
	p := plot.New()
	p.Title.Text = fmt.Sprintf("Quality against delay, %s engine", engine)
	p.X.Label.Text, p.Y.Label.Text = "Delay (ms)", "SDR (dB)"
	p.Add(plotter.NewGrid())

	var ticks plot.ConstantTicks
	for i, quality := range qualities {
		var points plotter.XYs
		ticks = nil
		for _, score := range quality.Results {
			if score.Engine == engine {
				points = append(points, plotter.XY{X: float64(score.Delay), Y: score.SDR})
				ticks = append(ticks, plot.Tick{Value: float64(score.Delay), Label: fmt.Sprint(score.Delay)})
			}
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = plotutil.DarkColors[i%len(plotutil.DarkColors)], vg.Points(1.5)
		marks.Color, marks.Shape, marks.Radius = line.Color, plotutil.Shape(i), vg.Points(3)
		p.Add(line, marks)
		p.Legend.Add(quality.Room, line, marks)
	}
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, ticks
	p.X.Min, p.X.Max = p.X.Min/1.1, p.X.Max*2.5 // The legend goes to the right of the lines.
	p.Y.Min, p.Y.Max = min(p.Y.Min, 0), p.Y.Max+2
	var decibels plot.ConstantTicks
	for db := 5 * math.Ceil(p.Y.Min/5); db <= p.Y.Max; db += 5 {
		decibels = append(decibels, plot.Tick{Value: db, Label: fmt.Sprint(db)})
	}
	p.Y.Tick.Marker, p.Legend.Padding = decibels, vg.Points(3)
	canvas, err := p.WriterTo(16*vg.Centimeter, 10*vg.Centimeter, format)
	if err != nil {
		return nil, err
	}
	var picture bytes.Buffer
	_, err = canvas.WriteTo(&picture)
	return picture.Bytes(), err
}
