package front

import (
	"errors"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

// blockFrames is the most that is separated at once, and small enough to stay in the cache.
const blockFrames = 1024

// blocks hold a stream's audio on its way through.
type blocks struct {
	input, picked, tracks  audio.Block // picked shares the input's channels.
	pickedView, tracksView audio.Block
}

func newBlocks(f *Front) blocks {
	channels := f.separator.Tracks()
	if f.options.selects() {
		channels += stream.Selections
	}
	b := blocks{input: audio.NewBlock(f.width, blockFrames), tracks: audio.NewBlock(channels, blockFrames)}
	for _, channel := range f.picked {
		b.picked = append(b.picked, b.input[channel])
	}
	b.pickedView, b.tracksView = make(audio.Block, len(b.picked)), make(audio.Block, channels)
	return b
}

func (f *Front) takeStream() error {
	if f.options.config.Offline {
		return errors.New("an offline separator takes a whole recording, not blocks")
	}
	return f.takeAudio()
}

// Process separates whole frames of samples into as many of tracks. Both are interleaved.
func (f *Front) Process(tracks, samples []float32) error {
	if err := f.takeStream(); err != nil {
		return err
	}
	defer f.audio.Unlock()
	for len(samples) > 0 {
		frames := min(len(samples)/f.width, blockFrames)
		vec.Deinterleave(f.blocks.input, 0, samples[:frames*f.width])
		f.separateBlock(tracks[:frames*f.tracks])
		samples, tracks = samples[frames*f.width:], tracks[frames*f.tracks:]
	}
	return nil
}

// Flush ends the stream, and writes the Latency frames that the tracks still lack.
func (f *Front) Flush(tracks []float32) error {
	if err := f.takeStream(); err != nil {
		return err
	}
	defer f.audio.Unlock()
	for _, samples := range f.blocks.input {
		clear(samples)
	}
	for len(tracks) > 0 {
		n := min(len(tracks), blockFrames*f.tracks)
		f.separateBlock(tracks[:n])
		tracks = tracks[n:]
	}
	f.separator.EndTurns()
	f.stage = ended
	f.sumUp()
	return nil
}

// separateBlock takes as many frames of the input as tracks has.
func (f *Front) separateBlock(tracks []float32) {
	b, frames := &f.blocks, len(tracks)/f.tracks
	f.stage = running
	f.separator.Process(b.tracks.Slice(b.tracksView, 0, frames), b.picked.Slice(b.pickedView, 0, frames))
	vec.Interleave(tracks, f.wanted(b.tracks), 0)
	f.events.unwatched.Add(int64(frames))
}
