package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/table/sheet"
)

// sensors is the input of the ica command.
type sensors struct {
	columns []sheet.Column
	matrix  *mat.Dense // Samples × channels.
	rate    int        // Zero unless the file was audio.
}

func (s sensors) channels() []sheet.Column {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c sheet.Column) bool { return !c.IsChannel() })
}

func (s sensors) carried() []sheet.Column {
	return slices.DeleteFunc(slices.Clone(s.columns), sheet.Column.IsChannel)
}

// readSensors reads path as CSV if it is text, and otherwise as audio.
func readSensors(path string, notes io.Writer) (sensors, error) {
	var s sensors
	file, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	s.columns, err = sheet.Read(file)
	workbook := slices.Contains([]string{".xls", ".xlsx", ".ods", ".numbers"}, strings.ToLower(filepath.Ext(path)))
	text := slices.Contains([]string{".csv", ".tsv", ".txt"}, strings.ToLower(filepath.Ext(path)))
	switch binary := errors.Is(err, sheet.ErrNotText); {
	case binary && (workbook || text):
		return s, fmt.Errorf("%s: is not UTF-8 text: save it as CSV UTF-8", path)
	case binary:
		if s, err = readAudioSensors(path, notes); err != nil {
			return s, err
		}
	case err != nil:
		return s, fmt.Errorf("%s: %w", path, err)
	}

	channels := s.channels()
	if len(channels) < 2 {
		return s, fmt.Errorf("%s: needs a column or channel for each of at least 2 sensors, but has %d", path, len(channels))
	}
	if len(channels[0].Values) == 0 {
		return s, fmt.Errorf("%s: has no samples", path)
	}
	s.matrix = mat.NewDense(len(channels[0].Values), len(channels), nil)
	for c, channel := range channels {
		s.matrix.SetCol(c, channel.Values)
	}
	return s, nil
}

func readAudioSensors(path string, notes io.Writer) (sensors, error) {
	clips, err := readClips([]string{path}, notes)
	if err != nil {
		return sensors{}, err
	}
	s := sensors{rate: clips[0].rate}
	for c, samples := range clips[0].samples {
		values := make([]float64, len(samples))
		for i, v := range samples {
			if values[i] = float64(v); math.IsNaN(values[i]) || math.IsInf(values[i], 0) {
				return s, fmt.Errorf("%s: channel %d holds %v at %.3f s: cut that part out", path, c+1, v, float64(i)/float64(s.rate))
			}
		}
		s.columns = append(s.columns, sheet.Column{Name: fmt.Sprintf("channel %d", c+1), Values: values})
	}
	return s, nil
}
