package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/system/replace"
	"github.com/demix-audio/demix/internal/table/sheet"
	"github.com/demix-audio/demix/internal/ui/icaplot"
)

// A resultFile is a name, and how to create the file at a path.
type resultFile struct {
	name   string
	create func(path string) error
}

// save writes all of the results or none.
func (a *analysis) save(ctx context.Context, dir, input string, force bool) error {
	info, err := os.Stat(input)
	if err != nil {
		return err
	}
	set := replace.Set{Force: force, Inputs: []fs.FileInfo{info}}
	files := append(a.dataFiles(), a.pictures()...)
	for _, f := range append(files, leftovers(dir, files, info)...) {
		if err := set.Claim(filepath.Join(dir, f.name)); err != nil {
			return errors.Join(err, set.Undo())
		}
	}
	for _, f := range files {
		if err := errors.Join(f.create(filepath.Join(dir, f.name)), ctx.Err()); err != nil {
			return errors.Join(err, set.Undo())
		}
	}
	return set.Commit()
}

// leftovers returns the results of an earlier run that this one would leave looking like its own.
func leftovers(dir string, files []resultFile, input fs.FileInfo) (stale []resultFile) {
	result := regexp.MustCompile(`^(component-[1-9]\d*\.wav|components\.csv|cleaned\.(csv|wav|png)|scatter\.png)$`)
	entries, _ := os.ReadDir(dir) // Claim reports a folder that cannot be used.
	for _, entry := range entries {
		info, err := entry.Info()
		rewritten := slices.ContainsFunc(files, func(f resultFile) bool { return f.name == entry.Name() })
		if err == nil && result.MatchString(entry.Name()) && !rewritten && !os.SameFile(info, input) {
			stale = append(stale, resultFile{name: entry.Name()})
		}
	}
	return stale
}

func streamed(name string, write func(io.Writer) error) resultFile {
	return resultFile{name, func(path string) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}}
}

func csvFile(name string, columns []sheet.Column) resultFile {
	return streamed(name, func(w io.Writer) error { return sheet.Write(w, columns) })
}

func (a *analysis) wavFile(name string, gain float64, channels ...[]float64) resultFile {
	return resultFile{name, func(path string) error {
		block := audio.NewBlock(len(channels), len(channels[0]))
		for c, channel := range channels {
			for i, v := range channel {
				block[c][i] = float32(gain * v)
			}
		}
		return wavfile.WriteFile(path, block, audio.Format{Rate: a.data.rate, Channels: len(block), Encoding: audio.Float32}, false)
	}}
}

func componentName(k int) string { return fmt.Sprintf("component %d", k+1) }

func (a *analysis) dataFiles() (files []resultFile) {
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
			files = append(files, a.wavFile(numberedPath("", "component", k), level, a.components[k]))
		}
		mixing = append(mixing, sheet.Column{Name: componentName(k), Values: weights})
	}
	files = append(files, csvFile("mixing.csv", mixing))
	if a.data.rate == 0 {
		files = append(files, csvFile("components.csv", components))
	}

	switch {
	case a.cleaned == nil:
		return files
	case a.data.rate > 0:
		return append(files, a.wavFile("cleaned.wav", 1, a.cleaned...))
	}
	columns, cleaned := slices.Clone(a.data.columns), a.cleaned
	for c := range columns {
		if columns[c].IsChannel() {
			columns[c].Values, cleaned = cleaned[0], cleaned[1:]
		}
	}
	return append(files, csvFile("cleaned.csv", columns))
}

func (a *analysis) pictures() []resultFile {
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
	picture := func(name, title string, traces []icaplot.Trace) resultFile {
		return streamed(name, func(w io.Writer) error { return icaplot.Traces(w, title, a.data.clock(), traces) })
	}
	files := []resultFile{picture("channels.png", "Channels", channels), picture("components.png", "Components", components)}
	if cleaned != nil {
		files = append(files, picture("cleaned.png", "Cleaned channels, with the originals in grey", cleaned))
	}
	if len(channels) == 2 && len(components) == 2 {
		files = append(files, streamed("scatter.png", func(w io.Writer) error { return a.scatter(w, channels, components) }))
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
