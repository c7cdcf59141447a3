//go:build !portaudio

package main

import "testing"

func TestDeviceCommandsSayHowToGetTheFullBuild(t *testing.T) {
	pannedMix(t, 1)
	for _, args := range [][]string{{"devices"}, {"live"}, {"replay", "mix.wav", "--listen", "1"}} {
		demix(t, args...).fails(t, exitFailure, "make build")
	}
}
