// Package testdata embeds four synthetic voices, for the demo, the benchmarks and the tests.
// make-voices.sh made them with eSpeak NG.
package testdata

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mewkiz/flac"
)

const (
	// Voices is the number of voices. Even ones are high and odd ones are low.
	Voices = 4

	// Rate is their sample rate, in frames per second.
	Rate = 16000
)

//go:embed voices/*.flac
var files embed.FS

var decoded [Voices]struct {
	once    sync.Once
	samples []float32
}

// Voice returns about 25 s of speech by voice i, from 0 to Voices-1. All callers share the
// samples, so none may change them.
func Voice(i int) []float32 {
	voice := &decoded[i]
	voice.once.Do(func() {
		var err error
		if voice.samples, err = decode(fmt.Sprintf("voices/%d.flac", i+1)); err != nil {
			panic(fmt.Sprintf("testdata: embedded voice %d is damaged: %v", i, err))
		}
	})
	return voice.samples
}

// decode reads an embedded file of 16-bit mono FLAC.
func decode(name string) ([]float32, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	stream, err := flac.New(file)
	if err != nil {
		return nil, err
	}
	samples := make([]float32, 0, stream.Info.NSamples)
	for {
		frame, err := stream.ParseNext()
		if errors.Is(err, io.EOF) {
			return samples, nil
		}
		if err != nil {
			return nil, err
		}
		for _, sample := range frame.Subframes[0].Samples {
			samples = append(samples, float32(sample)/(1<<15))
		}
	}
}
