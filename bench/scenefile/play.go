package scenefile

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// travelSeconds bounds the time until a source's traced echoes have reached every microphone, in the largest room.
const travelSeconds = 0.3

// roundingShare is -120 dB, above the rounding noise that a response has against its peak.
const roundingShare = 1e-6

// Check reports whether Mix can simulate the scene's room or matrix, whatever the sounds are.
func Check(scene room.Scene) error {
	scene.Rate = room.MinRate
	_, err := impulseResponses(scene, travelSeconds)
	return err
}

// impulseResponses returns what each microphone hears of a click from each source, as [source][mic][tap].
func impulseResponses(scene room.Scene, seconds float64) ([]audio.Block, error) {
	taps := 1
	if scene.Matrix == nil {
		taps = int(float64(scene.Rate) * seconds)
	}
	click := make([]float32, taps)
	click[0] = 1
	scene.Seconds, scene.SNR, scene.Sources = float64(taps)/float64(scene.Rate), math.Inf(1), slices.Clone(scene.Sources)
	for i := range scene.Sources {
		scene.Sources[i].Sound = click
	}
	rec, err := scene.Render()
	if err != nil {
		return nil, err
	}
	responses := rec.Images
	for i, response := range responses {
		responses[i] = response.Slice(nil, 0, audibleTaps(response))
	}
	return responses, nil
}

// audibleTaps returns the length of a response without the rounding noise after its end.
func audibleTaps(response audio.Block) int {
	taps := 1
	for _, mic := range response {
		floor := roundingShare * vec.Peak(mic)
		for t, v := range mic {
			if max(v, -v) > floor {
				taps = max(taps, t+1)
			}
		}
	}
	return taps
}

// play filters dry sounds by their responses. read fills the next block with a channel for each source,
// and returns the length of the scene, or any greater number until it knows. hear gets the mix and
// then each source's image, which it may change.
func play(ctx context.Context, responses []audio.Block, read func(dry audio.Block) (int, error), hear func([]audio.Block) error) error {
	mics := len(responses[0])
	longest := slices.MaxFunc(responses, func(a, b audio.Block) int { return a.Frames() - b.Frames() })
	config := convolve.Config{Inputs: 1, Outputs: mics, Taps: longest.Frames(), Period: blockFrames, Fade: 1, MaxLatency: blockFrames}
	if config.Taps > 1 { // A convolver buffers, which is twice as quick, only for responses that may be long.
		config.Taps = max(config.Taps, blockFrames)
	}
	var rooms []*convolve.Convolver
	blocks := []audio.Block{audio.NewBlock(mics, blockFrames)}
	for _, response := range responses {
		var taps [][][]float32
		for _, mic := range response {
			taps = append(taps, [][]float32{mic})
		}
		rooms, blocks = append(rooms, convolve.New(config, taps)), append(blocks, audio.NewBlock(mics, blockFrames))
	}

	dry, heard := audio.NewBlock(len(responses), blockFrames), make([]audio.Block, len(blocks))
	for at, frames := -rooms[0].Latency(), math.MaxInt; at < frames; at += blockFrames {
		var err error
		frames, err = read(dry)
		if cmp.Or(ctx.Err(), err) != nil {
			return cmp.Or(ctx.Err(), err)
		}
		var filters sync.WaitGroup
		for i, r := range rooms {
			filters.Go(func() { r.Process(blocks[1+i], dry[i:i+1]) })
		}
		filters.Wait()
		for m, mic := range blocks[0] {
			clear(mic)
			for _, image := range blocks[1:] {
				vec.MulAdd(mic, image[m], 1)
			}
		}
		for i, block := range blocks {
			heard[i] = block.Slice(heard[i], max(0, -at), max(0, min(at+blockFrames, frames)-at))
		}
		if err := hear(heard); err != nil {
			return err
		}
	}
	return nil
}
