package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/internal/table/sheet"
	"github.com/demix-audio/demix/internal/ui/icaplot"
)

// icaGroup marks the results, so that a later run removes those that it does not write again.
const icaGroup = "ica"

var icaNames = regexp.MustCompile(`^(component-[1-9]\d*\.wav|components\.csv|cleaned\.(csv|wav|png)|scatter\.png)$`)

// save writes all of the results or none, and returns notes for the user.
func (a *analysis) save(ctx context.Context, dir, input string, force bool) ([]string, error) {
	plan := output.Plan{Force: force, Dir: dir, Supersedes: []string{icaGroup}, Usual: icaNames}
	plan.Protect(input)
	return output.WriteAll(ctx, plan, append(a.dataFiles(dir), a.pictures(dir)...)...)
}

func csvFile(path string, columns []sheet.Column) output.Result {
	return output.Streamed(path, icaGroup, func(w io.Writer) error { return sheet.Write(w, columns) })
}

func (a *analysis) wavFile(path string, gain float64, channels ...[]float64) output.Result {
	format := audio.Format{Rate: a.data.rate, Channels: len(channels), Encoding: audio.Float32}
	return output.Audio(path, icaGroup, format, func(file audio.Sink) error {
		block := audio.NewBlock(len(channels), len(channels[0]))
		for c, channel := range channels {
			for i, v := range channel {
				block[c][i] = float32(gain * v)
			}
		}
		return file.Write(block)
	})
}

func componentName(k int) string { return fmt.Sprintf("component %d", k+1) }

func (a *analysis) dataFiles(dir string) (files []output.Result) {
	mixing, components := []sheet.Column{{Name: "channel"}}, a.data.carried()
	for _, channel := range a.data.channels() {
		mixing[0].Text = append(mixing[0].Text, channel.Name)
	}
	for k, weights := range columnsOf(a.model.Mixing) {
		components = append(components, sheet.Column{Name: componentName(k), Values: a.components[k]})
		if a.data.rate > 0 {
			// At unit variance a component would play far too loud, so it gets its loudest channel's level.
			level := floats.Norm(weights, math.Inf(1))
			floats.Scale(1/level, weights)
			files = append(files, a.wavFile(output.Numbered(dir, "component", k), level, a.components[k]))
		}
		mixing = append(mixing, sheet.Column{Name: componentName(k), Values: weights})
	}
	files = append(files, csvFile(filepath.Join(dir, "mixing.csv"), mixing))
	if a.data.rate == 0 {
		files = append(files, csvFile(filepath.Join(dir, "components.csv"), components))
	}

	switch {
	case a.cleaned == nil:
		return files
	case a.data.rate > 0:
		return append(files, a.wavFile(filepath.Join(dir, "cleaned.wav"), 1, a.cleaned...))
	}
	columns, cleaned := slices.Clone(a.data.columns), a.cleaned
	for c := range columns {
		if columns[c].IsChannel() {
			columns[c].Values, cleaned = cleaned[0], cleaned[1:]
		}
	}
	return append(files, csvFile(filepath.Join(dir, "cleaned.csv"), columns))
}

func (a *analysis) pictures(dir string) []output.Result {
	var channels, components, cleaned []icaplot.Trace
	for c, channel := range a.data.channels() {
		channels = append(channels, icaplot.Trace{Name: channel.Name, Values: channel.Values})
		if a.cleaned != nil {
			cleaned = append(cleaned, icaplot.Trace{Name: channel.Name, Values: a.cleaned[c], Behind: channel.Values})
		}
	}
	for k, component := range a.components {
		components = append(components, icaplot.Trace{Name: componentName(k), Values: component})
	}
	picture := func(name, title string, traces []icaplot.Trace) output.Result {
		return output.Streamed(filepath.Join(dir, name), icaGroup, func(w io.Writer) error { return icaplot.Traces(w, title, a.data.clock(), traces) })
	}
	files := []output.Result{picture("channels.png", "Channels", channels), picture("components.png", "Components", components)}
	if cleaned != nil {
		files = append(files, picture("cleaned.png", "Cleaned channels, with the originals in grey", cleaned))
	}
	if len(channels) == 2 && len(components) == 2 {
		files = append(files, output.Streamed(filepath.Join(dir, "scatter.png"), icaGroup, func(w io.Writer) error { return a.scatter(w, channels, components) }))
	}
	return files
}

func (a *analysis) scatter(w io.Writer, channels, components []icaplot.Trace) error {
	white, err := (&ica.Model{Mean: a.model.Mean, Unmixing: a.model.Whitening}).Transform(a.data.matrix)
	if err != nil {
		return err
	}
	axis := func(k int) icaplot.Trace {
		return icaplot.Trace{Name: fmt.Sprintf("principal axis %d", k+1), Values: mat.Col(nil, k, white)}
	}
	return icaplot.Scatter(w,
		icaplot.Cloud{Title: "Mixed", X: channels[0], Y: channels[1]},
		icaplot.Cloud{Title: "Whitened", X: axis(0), Y: axis(1)},
		icaplot.Cloud{Title: "Rotated", X: components[0], Y: components[1]})
}

// clock counts seconds of audio, or follows a rising column of times, or else counts samples.
func (s sensors) clock() icaplot.Clock {
	if s.rate > 0 {
		return icaplot.Clock{Name: "seconds", At: func(i int) float64 { return float64(i) / float64(s.rate) }}
	}
	for _, c := range s.carried() {
		// Axis labels cannot show a short span of a large timestamp.
		if n := len(c.Values); n > 0 && slices.IsSorted(c.Values) && c.Values[n-1]-c.Values[0] > 1e-3*math.Abs(c.Values[0]) {
			return icaplot.Clock{Name: c.Name, At: func(i int) float64 { return c.Values[i] }}
		}
	}
	return icaplot.Clock{Name: "sample", At: func(i int) float64 { return float64(i + 1) }}
}
