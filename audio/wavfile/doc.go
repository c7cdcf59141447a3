// Package wavfile reads and writes WAV, in files and in pipes.
//
// It reads integer samples of up to 32 bits, 32 and 64-bit float, µ-law and A-law, with plain or
// extensible headers, in RIFF, RIFX, RF64 and BW64 containers.
//
// The format chunk and cue points are decoded by github.com/go-audio/wav. The rest is done here, because
// that library (v1.1.0) needs to seek, allocates whatever size a chunk claims, knows neither RF64 nor
// RIFX, reads float and µ-law samples as integers, and finds no audio in a piped file. Its encoder
// wraps instead of clipping, allocates for each sample, and leaves no valid sizes until it is closed.
package wavfile
