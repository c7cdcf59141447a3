// Package audio holds the types that carry sound between files, devices and the separator.
package audio

// A Block holds samples as [channel][frame], with full scale at ±1.
// All channels have the same length.
type Block [][]float32

// NewBlock returns a silent block.
func NewBlock(channels, frames int) Block {
	samples := make([]float32, channels*frames)
	b := make(Block, channels)
	for c := range b {
		b[c] = samples[c*frames : (c+1)*frames : (c+1)*frames]
	}
	return b
}

// Frames returns the length of each channel.
func (b Block) Frames() int {
	if len(b) == 0 {
		return 0
	}
	return len(b[0])
}

// Slice returns a view of frames from up to to, reusing view's storage for the channel list.
// It allocates only if view has room for fewer channels than b, so view may be nil.
func (b Block) Slice(view Block, from, to int) Block {
	view = view[:0]
	for _, channel := range b {
		view = append(view, channel[from:to])
	}
	return view
}

// A Source yields audio.
type Source interface {
	// Format is the same on every call.
	Format() Format

	// Read fills the start of dst, which has Format().Channels channels, with the frames that
	// are ready, waiting only for the first. It returns n > 0 and nil, or 0 and an error, which
	// is io.EOF at the end.
	Read(dst Block) (n int, err error)
}

// A Sink consumes audio.
type Sink interface {
	// Write takes all of src or returns an error. It neither changes nor keeps src.
	Write(src Block) error
}
