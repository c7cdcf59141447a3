package analysis

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/spectrum"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icaplot"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icareport"
	"github.com/demix-audio/demix/ica"
)

var methodNames = map[ica.Method]string{ica.Symmetric: "FastICA", ica.Infomax: "extended Infomax", ica.SOBI: "SOBI", ica.PCA: "PCA"}

// page gathers what the report shows.
func (a *analysis) page(ctx context.Context) (*icareport.Page, error) {
	v, err := a.stretch(ctx)
	if err != nil {
		return nil, err
	}
	var outlines [3][][]float64
	for i, s := range []table.Samples{componentsOf(v.samples, v.model), v.samples, a.without(v)} {
		if outlines[i], err = icaplot.Outline(ctx, s); err != nil {
			return nil, err
		}
	}
	components, before, after := outlines[0], outlines[1], outlines[2]
	p := &icareport.Page{
		Title:    filepath.Base(a.Input),
		Subtitle: a.subtitle(),
		Command:  a.Command,
		Cleaned:  !a.changesNothing(),
		LessHum:  a.set.Hum.Reduced,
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
		if a.in.cleans(s) {
			channel.After, after = after[0], after[1:]
		}
		if e := s.electrode; e.Site != "" && !e.Bipolar {
			channel.Place = &icareport.Place{X: e.X, Y: e.Y}
		}
		p.Channels = append(p.Channels, channel)
	}

	p.Spectra = a.shownSpectra()
	for k, c := range a.summary.Components {
		p.Components = append(p.Components, icareport.Component{
			Removed: c.Removed, Reason: c.Reason, Ambiguous: c.Ambiguous, Kurtosis: c.Kurtosis, Share: c.Share,
			Kind: string(c.Kind), ByKind: c.byKind, Strongest: c.Strongest,
			Weights: mat.Col(nil, k, a.model.Mixing), Trace: components[k],
		})
	}
	return p, nil
}

func (a *analysis) subtitle() string {
	s := a.summary
	if s.Rate == 0 {
		return fmt.Sprintf("%d samples of %d channels, separated by %s", s.Samples, len(s.Channels), methodNames[s.Method])
	}
	return fmt.Sprintf("%s of %d channels at %.6g samples per second, separated by %s",
		lengthOf(float64(s.Samples)/s.Rate), len(s.Channels), s.Rate, methodNames[s.Method])
}

func lengthOf(seconds float64) string {
	switch whole := int(math.Round(seconds)); {
	case whole < 60:
		return fmt.Sprintf("%.3g s", seconds)
	case whole < 3600:
		return fmt.Sprintf("%d min %d s", whole/60, whole%60)
	default:
		return fmt.Sprintf("%d h %d min %d s", whole/3600, whole/60%60, whole%60)
	}
}

func (a *analysis) shownSpectra() icareport.Spectra {
	const eegTop = 70 // Hz, just past the mains.
	top, shown := math.Inf(1), icareport.Spectra{Step: a.spectra.Step, Unit: "Hz"}
	if a.set.Rate == 0 {
		shown.Unit = "cycles per sample"
	} else if a.set.Rate <= spectrum.MaxEEGRate {
		top = eegTop
	}
	for k := range a.spectra.Density {
		shown.Density = append(shown.Density, a.spectra.Band(k, 0, top))
	}
	return shown
}
