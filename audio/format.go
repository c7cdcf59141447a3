package audio

// Format describes a stream of frames.
type Format struct {
	Rate     int // Frames per second.
	Channels int
	Encoding Encoding // How the samples were stored. A Block always holds float32.
}

// An Encoding is a way to store one sample.
type Encoding int

// The encodings that demix reads.
const (
	Int16 Encoding = iota
	Int24
	Int32
	Float32
	Float64
	Uint8
	MuLaw
	ALaw
)
