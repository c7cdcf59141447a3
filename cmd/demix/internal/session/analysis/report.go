package analysis

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icaplot"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icareport"
	"github.com/demix-audio/demix/ica"
)

var methodNames = map[ica.Method]string{ica.Symmetric: "FastICA", ica.Infomax: "extended Infomax", ica.SOBI: "SOBI", ica.PCA: "PCA"}

// page gathers what the report shows.
func (a *analysis) page(ctx context.Context) (*icareport.Page, error) {
	v, err := a.stretch()
	if err != nil {
		return nil, err
	}
	var outlines [3][][]float64
	for i, s := range []table.Samples{componentsOf(v.samples, v.model), v.samples, a.without(v.samples, v.model)} {
		if outlines[i], err = icaplot.Outline(ctx, s); err != nil {
			return nil, err
		}
	}
	components, before, after := outlines[0], outlines[1], outlines[2]
	p := &icareport.Page{
		Title:    filepath.Base(a.Input),
		Subtitle: fmt.Sprintf("%d samples of %d channels, separated by %s", a.summary.Samples, a.summary.Channels, methodNames[a.summary.Method]),
		Facts:    a.summary.Facts,
		Warnings: slices.Concat(a.summary.Warnings, a.summary.Notes),
		Unit:     a.in.unit,
		HighPass: a.highPass,
	}
	if p.Axis, err = a.axis(ctx, v, nil); err != nil {
		return nil, err
	}
	for c, s := range a.in.channels {
		channel := icareport.Channel{Name: s.name, Before: before[c]}
		if !s.guide {
			channel.After, after = after[0], after[1:]
		}
		if e := s.electrode; e.Site != "" && !e.Bipolar {
			channel.Place = &icareport.Place{X: e.X, Y: e.Y}
		}
		p.Channels = append(p.Channels, channel)
	}

	progress := a.progress("Drawing")
	if p.Spectra, err = icareport.NewSpectra(ctx, componentsOf(table.InMemory{Dense: a.set.X}, a.model), a.set.Rate, progress); err != nil {
		return nil, err
	}
	for k, c := range a.summary.Components {
		p.Components = append(p.Components, icareport.Component{
			Removed: c.Removed, Reason: c.Reason, Ambiguous: c.Ambiguous, Kurtosis: c.Kurtosis, Share: c.Share,
			Weights: mat.Col(nil, k, a.model.Mixing), Trace: components[k],
		})
	}
	return p, nil
}
