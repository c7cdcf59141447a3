package stream_test

import (
	"fmt"
	"log"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/stream"
)

// Push blocks of any length through a Separator, and get one track per talker. These two voices
// are mixed electrically, which suits FastICA. For microphones in a room, use package iva's engine.
func Example() {
	recording, err := room.Instantaneous([][]float64{{1, 0.6}, {0.7, 1}}, 10).Render()
	if err != nil {
		log.Fatal(err)
	}
	mics := recording.Mix

	separator, err := stream.New(stream.Config{Engine: ica.FastICA, Rate: 16000, Mics: 2, Sources: 2})
	if err != nil {
		log.Fatal(err)
	}
	tracks := audio.NewBlock(separator.Tracks(), mics.Frames())
	for at := 0; at < mics.Frames(); at += 160 {
		separator.Process(tracks.Slice(nil, at, at+160), mics.Slice(nil, at, at+160))
	}

	// The tracks run Latency frames behind. Pushing that much silence brings out their end.
	end := audio.NewBlock(separator.Tracks(), separator.Latency())
	separator.Process(end, audio.NewBlock(2, separator.Latency()))
	for k := range tracks {
		tracks[k] = append(tracks[k][separator.Latency():], end[k]...)
	}
	separator.Close()

	scores, err := metrics.Truth{Rate: 16000, Images: recording.Images, From: 5}.SDR(tracks)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the other voice is 30 dB down:", scores.Mean().SDR > 30)
	// Output: the other voice is 30 dB down: true
}

// Stats names faulty microphones, and may be called from any goroutine.
func ExampleSeparator_Stats() {
	recording, err := room.Instantaneous([][]float64{{1, 0.6}, {0.7, 1}, {0.5, 0.5}}, 4).Render()
	if err != nil {
		log.Fatal(err)
	}
	mics := recording.Mix
	clear(mics[2]) // A cable has come out.

	separator, err := stream.New(stream.Config{Engine: ica.FastICA, Rate: 16000, Mics: 3, Sources: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer separator.Close()
	separator.Process(audio.NewBlock(2, mics.Frames()), mics)

	for _, fault := range separator.Stats().Faults {
		fmt.Println("microphone", fault.Mic+1, fault.Kind)
	}
	// Output: microphone 3 is silent
}
