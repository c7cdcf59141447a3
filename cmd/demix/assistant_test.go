//go:build portaudio && linux

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/fixture/cardtest"
	"github.com/demix-audio/demix/internal/fixture/pulsetest"
)

func TestReferenceInputCancelsWhatAnotherSourceCarries(t *testing.T) {
	rec := overMusic(t, 9, 6)
	t.Chdir(t.TempDir())
	server := pulsetest.Start(t, 3, 16000)
	server.Control("load-module", "module-remap-source", "master="+pulsetest.MicrophonesSource, "source_name=played",
		"master_channel_map=front-center", "channel_map=mono", "remix=no")
	p := goLive(t, "--input "+pulsetest.MicrophonesSource+" --mics 1 --reference-input played -o live")
	p.play(t, server, slices.Concat(rec.Mix, rec.Reference))
	o := p.interrupt().succeeds(t)
	o.mentions(t, "replay it with --reference 2")

	const scored = 6 * 16000
	at, track := locate(channelsOf(t, "mics.wav")[0], rec.Mix[0][scored:]), channelsOf(t, "live/*")
	if at < scored {
		t.Fatalf("the recording lacks the mix:\n%s", o.stderr)
	}
	if sdr := rec.SDR(track.Slice(nil, at-scored, at-scored+rec.Mix.Frames()), 6, 0); !(sdr > 10) {
		t.Errorf("the talker went from %.1f to %.1f dB:\n%s", rec.MicSDR(6, 0), sdr, o.stderr)
	}
	runLine(t, "replay mics.wav --reference 2 -o again").succeeds(t)
	if !sameAudio(channelsOf(t, "again/*"), track) && !strings.Contains(o.stderr, "a replay will differ") {
		t.Errorf("a replay of the recording gives another track:\n%s", o.stderr)
	}
}

func TestVirtualMicCarriesTheForegroundAndSurvivesACrash(t *testing.T) {
	voice := roomtest.Render(t, room.Talkers(1, room.Pair(), 2)).Mix
	for _, kind := range []pulsetest.Kind{pulsetest.PulseAudio, pulsetest.PipeWire} {
		t.Run(string(kind), func(t *testing.T) {
			t.Chdir(t.TempDir())
			server := pulsetest.StartKind(t, kind, 2, 16000)
			offered := func() int { return strings.Count(server.Control("list", "short", "sources"), "\tvoice\t") }
			const service = "live --rate 16000 --buffer 40ms --virtual-mic voice --track foreground -o out --force"
			crashed := launch(t, "", service)
			crashed.awaitWords(t, "Hearing")
			must(t, crashed.Process.Kill())
			crashed.wait()

			p := launch(t, "", service)
			p.awaitWords(t, "Hearing")
			if offered() != 1 {
				t.Fatalf("%d sources have the name", offered())
			}
			stopRecording := server.RecordSource("voice")
			server.Play(voice)()
			server.Play(audio.NewBlock(2, 16000))()
			heard := stopRecording()[0]
			o := p.interrupt().succeeds(t)
			if like := likeness(heard, channelsOf(t, "out/track-foreground.wav")[0]); !(like > 0.9) || offered() != 0 {
				t.Errorf("the source correlates %.2f with the foreground, and %d are left:\n%s", like, offered(), o.stderr)
			}
		})
	}
}

func TestWaitOutlastsAbsentDevicesButNotMistakes(t *testing.T) {
	cards := installCards(t, cardtest.Card{Name: "Array", Capture: cardtest.Takes(2, 16000)}, cardtest.Card{Name: "Phones", Playback: cardtest.Takes(2, 48000)})
	runLine(t, "live --wait --input Array --rate 48000").fails(t, exitFailure, "refuses")
	cards.Unplug("Array")
	cards.Unplug("Phones")
	const line = "live --wait --input Array --listen 1 --output Phones --duration 200ms -o out"
	p := launch(t, "", line)
	p.awaitWords(t, "Waiting")
	p.interrupt().succeeds(t).mentions(t, "nothing was saved")

	p = launch(t, "", line)
	p.awaitWords(t, `no input device "Array"`)
	cards.Plug("Array")
	p.awaitWords(t, `no output device "Phones"`)
	cards.Plug("Phones")
	p.wait().succeeds(t).mentions(t, "Separated 200ms")
}

func TestAssistantFlagsAreChecked(t *testing.T) {
	installCards(t, cardtest.Card{Name: "Array", Capture: cardtest.Takes(2, 16000)})
	demix(t, "live", "--virtual-mic", "a b=c").fails(t, exitUsage, "cannot name a microphone")
	runLine(t, "live --reference 2 --reference-input Array").fails(t, exitUsage, "reference-input")
	runLine(t, "live --reference-input nowhere").fails(t, exitFailure, `--reference-input: there is no input device "nowhere"`)
	runLine(t, "live --virtual-mic voice").fails(t, exitFailure, "needs PulseAudio or PipeWire")
}

func TestLiveKeepsARoomForEachRate(t *testing.T) {
	t.Chdir(t.TempDir())
	server := pulsetest.Start(t, 2, 16000)
	server.Play(roomtest.Render(t, room.Talkers(1, room.Pair(), 4)).Mix)
	const service = "live --room room --duration 200ms --rate "
	runLine(t, service+"16000").succeeds(t)
	first := textOf(t, "room")
	for range 2 {
		runLine(t, service+"48000").succeeds(t).mentions(t, "room.2x48000")
	}
	wantFiles(t, ".", "room room.2x48000")
	if textOf(t, "room") != first {
		t.Error("the first room has changed")
	}
}
