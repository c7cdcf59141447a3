//go:build portaudio && linux

package main

import (
	"os"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio/flacfile"
	"github.com/demix-audio/demix/internal/fixture/cardtest"
)

func installCards(t *testing.T, cards ...cardtest.Card) *cardtest.Cards {
	t.Helper()
	t.Chdir(t.TempDir())
	return cardtest.Install(t, cards...)
}

func TestCaptureGoesOnAfterAStall(t *testing.T) {
	const rate, stall = 16000, 600 * time.Millisecond
	small := cardtest.Takes(2, rate)
	small.Periods = 4 // 160 ms.
	installCards(t, cardtest.Card{Name: "Roomy", Capture: cardtest.Takes(2, rate)}, cardtest.Card{Name: "Small", Capture: small})
	for card, want := range map[string][2]float64{"Roomy": {0, 0}, "Small": {0.55, 1.5}} {
		p := launch(t, "", "live --duration 2500ms --input "+card+" --record "+card+".wav")
		p.awaitSize(t, card+".wav", 1000)
		must(t, p.Process.Signal(syscall.SIGSTOP))
		time.Sleep(stall)
		must(t, p.Process.Signal(syscall.SIGCONT))
		o := p.wait().succeeds(t)

		mic, silent := channelsOf(t, card+".wav")[0], 0.0
		for _, sample := range mic {
			if sample == 0 {
				silent += 1.0 / rate
			}
		}
		if silent < want[0] || silent > want[1] || mic[len(mic)-1] == 0 {
			t.Errorf("%s: %.2f s are silent, want %v, and sound at the end:\n%s", card, silent, want, o.stderr)
		}
		if silent > 0 {
			o.mentions(t, "of input was lost")
		}
	}
}

func TestABusyCardIsCalledBusy(t *testing.T) {
	mics := cardtest.Takes(2, 16000)
	installCards(t, cardtest.Card{Name: "Array", Capture: mics}, cardtest.Card{Name: "Webcam", Capture: mics}).Occupy("Array")
	demix(t, "live", "-o", "out").fails(t, exitFailure, `"Array" is busy`)
	if list := demix(t, "devices").succeeds(t).stdout; !regexp.MustCompile(`1 +Array +busy \(default\) .*\n *2 +Webcam +2 `).MatchString(list) {
		t.Errorf("the list is\n%s", list)
	}
}

func TestReplayExplainsThatARecordingHoldsOnlyTheChosenChannels(t *testing.T) {
	installCards(t, cardtest.Card{Name: "Array", Capture: cardtest.Takes(6, 16000)})
	demix(t, "live", "--channels", "2-5", "--duration", "100ms", "--record", "mics.wav").succeeds(t)
	for c, mic := range channelsOf(t, "mics.wav") {
		if label, _ := cardtest.Read(mic[0]); label.Channel != c+1 {
			t.Errorf("channel %d of the file has %+v", c+1, label)
		}
	}
	demix(t, "replay", "mics.wav", "--channels", "2-5", "-o", "out").fails(t, exitFailure, "holds only the chosen channels")
}

func TestARecordingNamedFLACIsFLAC(t *testing.T) {
	installCards(t, cardtest.Card{Name: "Array", Capture: cardtest.Takes(9, 16000)})
	demix(t, "live", "--duration", "100ms", "--record", "mics.flac").fails(t, exitUsage, "up to 8 channels")
	demix(t, "live", "--channels", "2-5", "--duration", "100ms", "--record", "mics.FLAC").succeeds(t)
	if content, _ := os.ReadFile("mics.FLAC"); !flacfile.Detect(content) || len(channelsOf(t, "mics.FLAC")) != 4 {
		t.Errorf("the recording starts with %.4q", content)
	}
}
