// Package icareport writes a page that shows the components of a recording, and its channels before
// and after cleaning. The page is one file, and needs no network or server. Its script only rewrites the command.
package icareport

import (
	"bufio"
	"cmp"
	_ "embed" // For the page.
	"html/template"
	"io"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/icaplot"
)

//go:embed page.html
var pageTemplate string

// A Page is what one report shows. All traces are outlines of one stretch of time.
type Page struct {
	Title, Subtitle string
	Facts, Warnings []string
	Command         Command
	Cleaned         bool // The channels were changed.

	Axis     icaplot.Axis
	Unit     string  // Of the channels, if it is known.
	HighPass float64 // That the traces went through, in Hz, or 0.
	LessHum  bool    // The mains hum is taken out of them.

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
	ByKind             bool // One of the Command's Kinds takes it.
	Reason             string
	Kind               string // What it looks like, if anything.
	Strongest          string // A channel.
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
	Map             template.URL // Empty if the channels have no places.
	Bars            string
	Path, Frequency string
	Levels          []tick
}

// A drawing is a Page with its pictures drawn.
type drawing struct {
	*Page
	Line               commandLine
	Removed, Kept      []card
	Suspects           []card // Those of Kept that have a Kind.
	Electrodes         []Place
	Times, Frequencies []tick
	Rows               []row
	Scale              string
}

// Write writes the page.
func Write(w io.Writer, p *Page) error {
	d := drawing{Page: p, Times: ticks(p.Axis.At[0], p.Axis.At[len(p.Axis.At)-1], 10), Frequencies: ticks(0, p.Spectra.top(), 5)}
	d.Line = p.Command.line()
	d.Rows, d.Scale = channelRows(p)
	head := newScalp(p.Channels)
	if head != nil {
		d.Electrodes = head.places
	}
	for k, c := range p.Components {
		next := card{Component: c, Of: &d, Number: k + 1, Percent: 100 * c.Share, Path: componentPath(c.Trace)}
		next.Frequency, next.Levels = p.Spectra.draw(k)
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
		if !c.Removed && c.Kind != "" {
			d.Suspects = append(d.Suspects, next)
		}
	}
	out := bufio.NewWriterSize(w, 1<<16)
	return cmp.Or(template.Must(template.New("report").Parse(pageTemplate)).Execute(out, d), out.Flush())
}
