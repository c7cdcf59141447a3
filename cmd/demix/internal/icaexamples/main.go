// Icaexamples writes the three experiments of docs/ica.md as CSV files into the folder that it is given.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table/sheet"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: icaexamples DIR")
	}
	for name, m := range map[string]icadata.Mixture{"uniform": icadata.Uniform(), "waves": icadata.Waves(), "eeg": icadata.EEG()} {
		samples, channels := m.Channels.Dims()
		data, names := m.Channels, []string{"seconds"}
		for c := range channels {
			names = append(names, fmt.Sprintf("x%d", c+1))
		}
		if name == "eeg" {
			seconds := floats.Span(make([]float64, samples), 0, float64(samples-1)/icadata.EEGRate)
			data = new(mat.Dense)
			data.Augment(mat.NewVecDense(samples, seconds), m.Channels)
		} else {
			names = names[1:]
		}
		var text bytes.Buffer
		if err := sheet.WriteMatrix(context.Background(), &text, names, nil, data); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(os.Args[1], name+".csv"), text.Bytes(), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
