// Package icaplot draws signals and their components as PNG pictures.
package icaplot

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	// More traces than these would only make a picture slower to draw and harder to read.
	maxTraces = 64

	width = 8.25 * vg.Inch
)

var (
	ink   = color.RGBA{R: 0x1f, G: 0x5f, B: 0xa8, A: 0xff}
	faint = color.Gray{Y: 0xb6}
)

// A Trace is one signal over time.
type Trace struct {
	Name   string
	Values []float64
	Behind []float64 // Drawn in grey on the same scale, if not nil.
}

// Traces draws outlines one above another, each scaled to its own range.
func Traces(w io.Writer, title string, axis Axis, traces []Trace) error {
	if len(traces) > maxTraces {
		title = fmt.Sprintf("%s (the first %d of %d)", title, maxTraces, len(traces))
		traces = traces[:maxTraces]
	}
	p := newPlot(title, axis.Name, "")
	var names plot.ConstantTicks
	for i, trace := range traces {
		level := -float64(i)
		names = append(names, plot.Tick{Value: level, Label: shorten(trace.Name)})
		front, behind := pairs(axis.At, trace.Values), pairs(axis.At, trace.Behind)
		_, _, low, high := plotter.XYRange(slices.Concat(front, behind))
		for j, points := range []plotter.XYs{behind, front} {
			for k := range points {
				points[k].Y = level + 0.85*(points[k].Y-(low+high)/2)/max(high-low, math.SmallestNonzeroFloat64)
			}
			if err := addLine(p, points, []color.Color{faint, ink}[j]); err != nil {
				return err
			}
		}
	}
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Width = names, 0, 0
	p.Y.Min, p.Y.Max = 0.5-float64(len(traces)), 0.5
	return save(w, vg.Length(0.7+0.55*float64(len(traces)))*vg.Inch, p)
}

// addLine draws in short pieces, because the rasteriser's time grows with the square of a path's length.
func addLine(p *plot.Plot, points plotter.XYs, c color.Color) error {
	const piece = 64
	for from := 0; from < len(points); from += piece {
		line, err := plotter.NewLine(points[from:min(from+piece+1, len(points))])
		if err != nil {
			return err
		}
		line.Color, line.Width = c, vg.Points(0.75)
		p.Add(line)
	}
	return nil
}

func pairs(x, y []float64) plotter.XYs {
	points := make(plotter.XYs, len(y))
	for i := range points {
		points[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return points
}

// A Cloud is two signals, to be drawn against each other.
type Cloud struct {
	Title string
	X, Y  Trace
}

// Scatter draws clouds side by side.
func Scatter(w io.Writer, clouds ...Cloud) error {
	var plots []*plot.Plot
	for _, cloud := range clouds {
		dots, err := plotter.NewScatter(pairs(cloud.X.Values, cloud.Y.Values))
		if err != nil {
			return err
		}
		dots.GlyphStyle = draw.GlyphStyle{Color: ink, Radius: vg.Points(0.7), Shape: draw.CircleGlyph{}}
		p := newPlot(cloud.Title, cloud.X.Name, cloud.Y.Name)
		p.Add(dots)
		plots = append(plots, p)
	}
	return save(w, width/vg.Length(len(plots))-0.2*vg.Inch, plots...)
}

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, shorten(x), shorten(y)
	for _, style := range []*draw.TextStyle{
		&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label,
	} {
		style.Font.Variant = "Sans"
	}
	return p
}

func shorten(name string) string { return fmt.Sprintf("%.24s", name) }

func save(w io.Writer, height vg.Length, plots ...*plot.Plot) error {
	const pad = 3 * vg.Millimeter
	canvas := vgimg.New(width, height)
	tiles := draw.Tiles{Rows: 1, Cols: len(plots), PadX: 2 * pad, PadTop: pad / 2, PadBottom: pad / 2, PadLeft: pad, PadRight: pad}
	for i, p := range plots {
		p.Draw(tiles.At(draw.New(canvas), i, 0))
	}
	// Shades of two colours are all that there is, and a palette of them makes a far smaller file.
	var shades color.Palette
	for step := range 8 {
		fade := func(v uint8) uint8 { return v + uint8(step*int(0xff-v)/7) }
		shades = append(shades, color.Gray{Y: fade(0)}, color.RGBA{R: fade(ink.R), G: fade(ink.G), B: fade(ink.B), A: 0xff})
	}
	small := image.NewPaletted(canvas.Image().Bounds(), shades)
	var last [4]byte // Most pixels are like the one before, and a search of the palette is slow.
	var shade uint8
	for i, drawn := 0, canvas.Image().(*image.RGBA).Pix; i < len(small.Pix); i++ {
		if pixel := [4]byte(drawn[4*i:]); pixel != last {
			last, shade = pixel, uint8(shades.Index(color.RGBA{R: pixel[0], G: pixel[1], B: pixel[2], A: pixel[3]}))
		}
		small.Pix[i] = shade
	}
	return png.Encode(w, small)
}
