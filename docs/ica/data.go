//go:build ignore

// Data writes the three experiments of docs/ica.md as CSV files into the folder that it is given.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/fixture/icadata"
	"github.com/demix-audio/demix/internal/table/sheet"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run docs/ica/data.go DIR")
	}
	for name, m := range map[string]icadata.Mixture{"uniform": icadata.Uniform(), "waves": icadata.Waves(), "eeg": icadata.EEG()} {
		samples, channels := m.Channels.Dims()
		var columns []sheet.Column
		if name == "eeg" {
			columns = []sheet.Column{{Name: "seconds"}}
			for i := range samples {
				columns[0].Values = append(columns[0].Values, float64(i)/icadata.EEGRate)
			}
		}
		for c := range channels {
			columns = append(columns, sheet.Column{Name: fmt.Sprintf("x%d", c+1), Values: mat.Col(nil, c, m.Channels)})
		}
		var text bytes.Buffer
		if err := sheet.Write(&text, columns); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(os.Args[1], name+".csv"), text.Bytes(), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
