// Package icareport writes a page that shows the components of a recording, and its channels before
// and after cleaning. The page is one file, and needs no script, network or server.
package icareport

import (
	"bufio"
	"cmp"
	_ "embed" // For the page.
	"html/template"
	"io"
	"slices"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/icaplot"
)

//go:embed page.html
var pageTemplate string

// A Page is what one report shows. All traces are outlines of one stretch of time.
type Page struct {
	Title, Subtitle string
	Facts, Warnings []string

	Axis     icaplot.Axis
	Unit     string  // Of the channels, if it is known.
	HighPass float64 // That the traces went through, in Hz, or 0.

	Channels   []Channel
	Components []Component
	Spectra    Spectra
}

// A Channel is one sensor.
type Channel struct {
	Name          string
	Place         *Place    // Nil if it is unknown.
	Before, After []float64 // After is nil if the channel is carried through.
}

// A Place is on the head as seen from above, with the nose at Y = 1 and the right ear at X = 1.
type Place struct{ X, Y float64 }

// A Component is one of the model's.
type Component struct {
	Removed, Ambiguous bool
	Reason             string
	Kurtosis, Share    float64
	Weights            []float64 // For each channel.
	Trace              []float64 // At unit variance.
}

// A card is a component with its pictures drawn.
type card struct {
	Component
	Of              *drawing
	Number          int
	Percent         float64
	Strongest       string
	Map             template.URL // Empty if the channels have no places.
	Bars            string
	Path, Frequency string
}

// A drawing is a Page with its pictures drawn.
type drawing struct {
	*Page
	Removed, Kept         []card
	Electrodes            []Place
	Times, Frequencies    []tick
	Rows                  []row
	Scale, FrequencyLabel string
}

// Write writes the page.
func Write(w io.Writer, p *Page) error {
	d := drawing{Page: p, Times: ticks(p.Axis.At[0], p.Axis.At[len(p.Axis.At)-1], 10), Frequencies: ticks(0, p.Spectra.top, 5)}
	d.FrequencyLabel = p.Spectra.unit
	d.Rows, d.Scale = channelRows(p)
	head := newScalp(p.Channels)
	if head != nil {
		d.Electrodes = head.places
	}
	for k, c := range p.Components {
		strongest := slices.Index(c.Weights, slices.MaxFunc(c.Weights, func(a, b float64) int { return cmp.Compare(a*a, b*b) }))
		next := card{
			Component: c, Of: &d, Number: k + 1, Percent: 100 * c.Share, Strongest: p.Channels[strongest].Name,
			Path: componentPath(c.Trace), Frequency: spectrumPath(p.Spectra.decibels[k]),
		}
		var err error
		if head == nil {
			next.Bars = barsPath(c.Weights)
		} else if next.Map, err = head.draw(c.Weights); err != nil {
			return err
		}
		if c.Removed {
			d.Removed = append(d.Removed, next)
		} else {
			d.Kept = append(d.Kept, next)
		}
	}
	out := bufio.NewWriterSize(w, 1<<16)
	return cmp.Or(template.Must(template.New("report").Parse(pageTemplate)).Execute(out, d), out.Flush())
}
