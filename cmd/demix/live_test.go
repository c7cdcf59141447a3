//go:build portaudio && linux

package main

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/fixture/pulsetest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func startServer(t *testing.T) *pulsetest.Server {
	t.Helper()
	t.Chdir(t.TempDir())
	return pulsetest.Start(t, 2, 16000)
}

// goLive starts the live command, and waits until it records mics.wav.
func goLive(t *testing.T, flags string) *program {
	t.Helper()
	p := launch(t, "", "live --rate 16000 --buffer 40ms --record mics.wav "+flags)
	p.awaitSize(t, "mics.wav", 1000)
	return p
}

func (p *program) awaitWords(t *testing.T, words string) {
	t.Helper()
	p.await(t, words, func() bool { return strings.Contains(p.said(), words) })
}

// play sends audio into the microphones, and waits until its end is in mics.wav.
func (p *program) play(t *testing.T, server *pulsetest.Server, mics audio.Block) {
	t.Helper()
	server.Play(mics)()
	info, err := os.Stat("mics.wav")
	must(t, err)
	p.awaitSize(t, "mics.wav", info.Size()+16000*8)
}

// locate returns where in x a piece of it starts, or -1.
func locate(x, piece []float32) int {
	for at := 0; at+len(piece) <= len(x); at++ {
		if slices.Equal(x[at:at+len(piece)], piece) {
			return at
		}
	}
	return -1
}

// likeness returns how well a typical loud 50 ms of heard correlates with some part of track.
// It looks at each piece alone, because a busy machine may break up the playback.
func likeness(heard, track []float32) float64 {
	pieces := slices.Collect(slices.Chunk(heard, 800))
	slices.SortFunc(pieces, func(a, b []float32) int { return int(1e6 * (vec.Dot(b, b) - vec.Dot(a, a))) })
	best := make([]float64, 7)
	for i, piece := range pieces[:len(best)] {
		energy := vec.Dot(piece, piece)
		for at := 0; at+len(piece) <= len(track); at++ {
			part := track[at : at+len(piece)]
			best[i] = max(best[i], float64(vec.Dot(piece, part))/math.Sqrt(float64(energy*vec.Dot(part, part))+1e-9))
		}
	}
	slices.Sort(best)
	return best[len(best)/2]
}

func TestLiveSeparatesARoomAndPlaysATrack(t *testing.T) {
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 12))
	server := startServer(t)
	stopRecording := server.Record()
	p := goLive(t, "--engine iva --sources 2 -o live --listen 2") // Two still sources that never pause call for a linear filter.
	p.play(t, server, rec.Mix)
	o := p.interrupt().succeeds(t)
	heard, mics, tracks := stopRecording()[0], channelsOf(t, "mics.wav"), channelsOf(t, "live/*")

	const scored = 8 * 16000 // The frame from which the tracks are judged.
	at := locate(mics[0], rec.Mix[0][scored:])
	if at < scored || tracks.Frames() != mics.Frames() {
		t.Fatalf("the recording lacks the mix, or its %d frames are not the tracks' %d:\n%s", mics.Frames(), tracks.Frames(), o.stderr)
	}
	inTime := tracks.Slice(nil, at-scored, at-scored+rec.Mix.Frames())
	sdr, before := rec.SDR(inTime, 8, 0), rec.MicSDR(8, 0)
	t.Logf("SDR %.1f dB, from %.1f dB", sdr, before)
	if sdr < before+8 {
		t.Errorf("the SDR went from %.1f to %.1f dB, want 8 more:\n%s", before, sdr, o.stderr)
	}

	lastSeconds := heard[len(heard)-5*16000:]
	if chosen, other := likeness(lastSeconds, inTime[1][scored/2:]), likeness(lastSeconds, inTime[0][scored/2:]); chosen < 0.9 || other >= chosen {
		t.Errorf("the speaker correlates %.2f with track 2 and %.2f with track 1:\n%s", chosen, other, o.stderr)
	}

	demix(t, "replay", "mics.wav", "--engine", "iva", "--sources", "2", "-o", "again").succeeds(t)
	if !sameAudio(channelsOf(t, "again/*"), tracks) && !strings.Contains(o.stderr, "a replay will differ") {
		t.Errorf("a replay of the recording gives other tracks:\n%s", o.stderr)
	}
}

func TestLiveOutlivesItsSoundServer(t *testing.T) {
	sound := roomtest.Render(t, room.Talkers(2, room.Pair(), 1)).Mix
	server := startServer(t)
	p := goLive(t, "-o live --listen loudest")
	server.Kill()
	p.awaitWords(t, "lost the input device")
	server.Restart()
	p.awaitWords(t, "the input device is back")
	p.awaitWords(t, "the output device is back")
	p.play(t, server, sound)

	server.Freeze() // PortAudio now hangs.
	p.interrupt().succeeds(t).mentions(t, "the input device went away", "of input was lost")
	mics := channelsOf(t, "mics.wav")
	if locate(mics[1], sound[1][8000:]) < 0 || channelsOf(t, "live/*").Frames() != mics.Frames() {
		t.Error("the files lack what was played after the outage")
	}
}

func TestLiveStopsAfterItsDuration(t *testing.T) {
	startServer(t)
	demix(t, "live", "--duration", "500ms", "-o", "out").succeeds(t).mentions(t, `2 channels of "default" at 48000 Hz`)
	raw := demix(t, "live", "--duration", "500ms", "--rate", "16000", "--track", "1", "--raw", "s16le", "-o", "-").succeeds(t).stdout
	if frames := channelsOf(t, "out/*").Frames(); frames != 24000 || len(raw) != 2*8000 {
		t.Errorf("%d frames in the files and %d bytes in the pipe", frames, len(raw))
	}
}

func TestARestartedServiceKeepsItsRecordingAndPilesUpNothing(t *testing.T) {
	startServer(t)
	const service = "live --rate 16000 -o out --record out/mics.wav --force"
	p := launch(t, "", service)
	p.awaitSize(t, "out/mics.wav", 1000)
	runLine(t, service).fails(t, exitFailure, "another run")
	must(t, p.Process.Kill())
	p.wait()

	p = launch(t, "", service)
	p.awaitSize(t, "out/mics.wav.older-demix", 1000)
	p.awaitSize(t, "out/mics.wav", 1000)
	p.interrupt().succeeds(t)
	wantFiles(t, "out", "mics.wav track-1.wav track-2.wav")
	runLine(t, "live --duration 100ms -o out --force --sources 1").succeeds(t)
	wantFiles(t, "out", "mics.wav track-1.wav")
}

func TestDevicesAreListedAndRefusalsExplained(t *testing.T) {
	startServer(t)
	if list := demix(t, "devices").succeeds(t).stdout; !strings.Contains(list, pulsetest.Microphones) {
		t.Errorf("the list lacks the microphones:\n%s", list)
	}
	demix(t, "live", "--input", "nowhere", "-o", "out").fails(t, exitFailure, `no input device "nowhere"`)
	demix(t, "live", "--mics", "40", "--channels", "1-2", "-o", "out").fails(t, exitFailure, "it accepts up to 2 at 8000, ")
	demix(t, "live", "-o", "out", "--record", "out/track-1.wav").fails(t, exitFailure, "two outputs")
	demix(t, "live", "--record", "mics.mp3").fails(t, exitUsage, "only WAV and FLAC")
	if left := folderContents(t); len(left) != 1 {
		t.Errorf("the refusals left %q", left)
	}
}

func TestDriverNoiseShowsOnlyWithVerbose(t *testing.T) {
	startServer(t).Kill() // ALSA now has something to complain of.
	launch(t, "", "live").wait().fails(t, exitFailure, "no default input device")
	launch(t, "", "live --verbose").wait().mentions(t, "ALSA lib")
}

func TestLiveNamesItsFilesWhenItIsStopped(t *testing.T) {
	dialogue(t)
	first := channelsOf(t, "mix.wav").Slice(nil, 0, 3*16000)
	server := startServer(t)
	saveClip(t, "Ben.wav", 1, 12)
	p := goLive(t, "-o live --voices voices --duration 1h")
	p.play(t, server, first)
	p.interrupt().succeeds(t).mentions(t, "Stopped after", "Ben: active")
	wantFiles(t, "live", "Ben.wav track-2.wav")
}
