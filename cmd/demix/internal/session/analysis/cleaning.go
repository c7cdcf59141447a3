package analysis

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/heart"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/mains"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/ica"
)

// cleaning is what is done to the channels beside taking out the removed components.
type cleaning struct {
	remainder *heart.Remainder // It is subtracted, unless it is nil.

	hum         *mains.Hum // In the removed components that are not the mains. It is put back, unless it is nil.
	humPatterns *mat.Dense // Those components × channels.
}

func (a *analysis) changesNothing() bool { return a.removed == nil && a.remainder == nil }

// followHum is for hum that the fit did not see. Every component picks it up, and removing one would
// spread it from the channels that have it to those that do not.
func (a *analysis) followHum(ctx context.Context) (err error) {
	var unmixing, patterns []float64
	for _, k := range a.removed {
		if a.summary.Components[k].Kind != Mains {
			unmixing, patterns = append(unmixing, a.model.Unmixing.RawRowView(k)...), append(patterns, mat.Col(nil, k, a.taken)...)
		}
	}
	if !a.set.Hum.Reduced || unmixing == nil {
		return nil
	}
	channels := len(a.in.channels)
	model := a.rawModel()
	model.Unmixing, a.humPatterns = mat.NewDense(len(unmixing)/channels, channels, unmixing), mat.NewDense(len(unmixing)/channels, channels, patterns)
	a.hum, err = mains.Follow(ctx, componentsOf(a.in.samples, model), a.set.Hum.Hertz, a.in.rate)
	return err
}

// clean sets dst, which may be src, to the fitted channels from a row of the recording on.
func (a *analysis) clean(dst, src *mat.Dense, from int, model *ica.Model, c cleaning) {
	(&ica.Model{Mean: model.Mean, Unmixing: model.Unmixing, Mixing: a.taken}).RemoveTo(dst, src, a.removed...)
	add := func(sign float64, patterns *mat.Dense, at func(waves []float64, row int)) {
		waves := make([]float64, patterns.RawMatrix().Rows)
		for r := range dst.RawMatrix().Rows {
			at(waves, from+r)
			for w, v := range waves {
				floats.AddScaled(dst.RawRowView(r), sign*v, patterns.RawRowView(w))
			}
		}
	}
	if c.hum != nil {
		add(1, c.humPatterns, c.hum.At)
	}
	if c.remainder != nil {
		add(-1, c.remainder.Patterns, func(waves []float64, row int) { c.remainder.At(waves, float64(row)/a.in.rate) })
	}
}

// without returns the input's cleanedColumns for a view.
func (a *analysis) without(v view) table.Samples {
	s := table.DeriveAt(v.samples, len(a.in.channels), func(dst, src *mat.Dense, from int) {
		a.clean(dst, src, v.from+from, v.model, v.cleaning)
	})
	return table.Pick(s, a.in.cleanedColumns())
}

// whole is the recording as it is.
func (a *analysis) whole() view { return view{a.in.samples, 0, a.rawModel(), a.cleaning} }

func (a *analysis) cleaned() table.Samples { return a.without(a.whole()) }
