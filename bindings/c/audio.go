package main

// #include "demix.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/demix-audio/demix/bindings/internal/front"
)

// mostFrames is about two years of audio. More is a negative count, or a pointer.
const mostFrames = min(1<<40, math.MaxInt)

func checkFrames(frames C.size_t) error {
	if uint64(frames) > mostFrames {
		return fmt.Errorf("%d frames are too many", frames)
	}
	return nil
}

func floats(start *C.float, count int64) []float32 { return unsafe.Slice((*float32)(start), count) }

// buffers checks the arguments of a call that takes audio, and returns them as slices.
func buffers(f *front.Front, in *C.float, frames C.size_t, out *C.float) (tracks, samples []float32, err error) {
	if err := checkFrames(frames); err != nil || frames == 0 {
		return nil, nil, err
	}
	if in == nil || out == nil {
		return nil, nil, errNull
	}
	tracks, samples = floats(out, f.Length(int64(frames))*int64(f.Tracks())), floats(in, int64(frames)*int64(f.Channels()))
	if address(&tracks[0]) <= address(&samples[len(samples)-1]) && address(&samples[0]) <= address(&tracks[len(tracks)-1]) {
		return nil, nil, errors.New("the samples and the tracks overlap")
	}
	return tracks, samples, nil
}

func address(sample *float32) uintptr { return uintptr(unsafe.Pointer(sample)) }

//export demixGoProcess
func demixGoProcess(handle C.demix_t, in *C.float, frames C.size_t, out *C.float) C.int {
	return takeAudio((*front.Front).Process, handle, in, frames, out)
}

//export demixGoSeparate
func demixGoSeparate(handle C.demix_t, in *C.float, frames C.size_t, out *C.float) C.int {
	return takeAudio((*front.Front).Separate, handle, in, frames, out)
}

func takeAudio(method func(f *front.Front, tracks, samples []float32) error, handle C.demix_t, in *C.float, frames C.size_t, out *C.float) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) {
		tracks, samples, err := buffers(f, in, frames, out)
		if err != nil {
			return 0, err
		}
		return 0, method(f, tracks, samples)
	}))
}

//export demixGoFlush
func demixGoFlush(handle C.demix_t, out *C.float) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) {
		if out == nil {
			return 0, errNull
		}
		return 0, f.Flush(floats(out, int64(f.Latency()*f.Tracks())))
	}))
}

//export demixGoTracks
func demixGoTracks(handle C.demix_t) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) { return int64(f.Tracks()), nil }))
}

//export demixGoLatency
func demixGoLatency(handle C.demix_t) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) { return int64(f.Latency()), nil }))
}

//export demixGoLength
func demixGoLength(handle C.demix_t, frames C.size_t) C.int64_t {
	return C.int64_t(with(handle, func(f *front.Front) (int64, error) { return f.Length(int64(frames)), checkFrames(frames) }))
}

//export demixGoLoadRoom
func demixGoLoadRoom(handle C.demix_t, path *C.char) C.int {
	return takePath((*front.Front).LoadRoom, handle, path)
}

//export demixGoSaveRoom
func demixGoSaveRoom(handle C.demix_t, path *C.char) C.int {
	return takePath((*front.Front).SaveRoom, handle, path)
}

func takePath(method func(*front.Front, string) error, handle C.demix_t, path *C.char) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) {
		if path == nil {
			return 0, errNull
		}
		return 0, method(f, C.GoString(path))
	}))
}
