package timeline_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/ui/status"
	"github.com/demix-audio/demix/internal/ui/timeline"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

func TestRTTMKeepsTenFieldsWhateverTheName(t *testing.T) {
	var got strings.Builder
	err := timeline.WriteRTTM(&got, "Café talk\t2\n\u00a0b", []timeline.Turn{{Track: 1, Start: 0.5, End: 2.25}})
	if want := "SPEAKER Café_talk_2__b 1 0.500 1.750 <NA> <NA> track-2 <NA> <NA>\n"; err != nil || got.String() != want {
		t.Errorf("got %q and %v, want %q", got.String(), err, want)
	}
}

func TestNewTalkerIsDatedFromBeforeTheirTrackOpened(t *testing.T) {
	const rate = 16000
	for _, c := range []struct {
		offline     bool
		opens, want int // Seconds. The first track speaks from 2 s.
	}{{false, 4, 2}, {true, 4, 4}, {false, 7, 7}} {
		tracks := audio.NewBlock(2, 10*rate)
		copy(tracks[0][2*rate:c.opens*rate], testdata.Voice(0))
		copy(tracks[1][c.opens*rate:], testdata.Voice(1))
		line := timeline.New(rate, 2, nil)
		line.Offline = c.offline
		if err := errors.Join(line.Write(tracks), line.Close()); err != nil {
			t.Fatal(err)
		}
		turns := line.Turns()
		if len(turns) != 2 || turns[1].Track != 1 || math.Abs(turns[1].Start-float64(c.want)) > 0.7 {
			t.Errorf("%+v: got %v", c, turns)
		}
	}
}

func TestWatchLogsEachTroubleOnce(t *testing.T) {
	const rate = 8000
	now := status.Status{Rate: rate, Channels: []int{2, 4}}
	now.Learner.Step = time.Second
	var got strings.Builder
	watch := timeline.NewWatch(timeline.NewLog(&got), func() status.Status { return now })
	for _, change := range []func(){
		func() { now.Faults = []stream.Fault{{Mic: 1, Kind: stream.FaultSilent, Now: true, Frames: 3 * rate}} },
		func() { now.Faults = []stream.Fault{{Mic: 1, Kind: stream.FaultSilent, Now: true, Frames: 13 * rate}} },
		func() { now.Faults = []stream.Fault{{Mic: 1, Kind: stream.FaultSilent, Frames: 15 * rate}} },
		func() { now.Input = status.Device{Gone: true, Outages: 1, Lost: time.Second} },
		func() { now.Input.Gone = false },
		func() { now.Speaker.Glitches, now.Unwritten = 1, 2*time.Second },
		func() {},
	} {
		now.Done, now.Learner.Steps = now.Done+10*time.Second, now.Learner.Steps+10
		change()
		if err := watch.Write(audio.NewBlock(2, 10*rate)); err != nil {
			t.Fatal(err)
		}
	}
	want := `{"time":7,"event":"fault_start","channel":5,"fault":"silent"}
{"time":22,"event":"fault_end","channel":5,"fault":"silent"}
{"time":40,"event":"device_lost","where":"input"}
{"time":39,"event":"audio_lost","where":"input","duration":1}
{"time":50,"event":"device_back","where":"input"}
{"time":60,"event":"audio_lost","where":"playback"}
{"time":58,"event":"audio_lost","where":"output","duration":2}
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", got.String(), want)
	}
}
