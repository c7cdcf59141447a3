package timeline_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

func TestRTTMKeepsTenFieldsWhateverTheName(t *testing.T) {
	var got strings.Builder
	err := timeline.WriteRTTM(&got, "Café talk\t2\n\u00a0b", []timeline.Turn{{Track: 1, Start: 0.5, End: 2.25}}, timeline.Names{"", "Zoë B"})
	if want := "SPEAKER Café_talk_2__b 1 0.500 1.750 <NA> <NA> Zoë_B <NA> <NA>\n"; err != nil || got.String() != want {
		t.Errorf("got %q and %v, want %q", got.String(), err, want)
	}
}

// news gives out a batch of changes at each call, and all merges with the first.
type news struct {
	changes [][]stream.Change
	merges  []stream.Merge
}

func (n *news) Changes(dst []stream.Change) []stream.Change {
	dst, n.changes = append(dst, n.changes[0]...), n.changes[1:]
	return dst
}

func (n *news) Merges(dst []stream.Merge) []stream.Merge {
	dst, n.merges = append(dst, n.merges...), nil
	return dst
}

func TestAMergeIsAnEventAndCorrectsWhoSpoke(t *testing.T) {
	var log strings.Builder
	line := timeline.New(10, &news{merges: []stream.Merge{{Talker: 2, Into: 1}}, changes: [][]stream.Change{
		{{Track: 1, Speaking: true, Talker: 2, Frame: 10}},
		{{Speaking: true, Talker: 1, Frame: 20}, {Track: 1, Talker: 2, Frame: 22}, {Talker: 1, Frame: 50}},
	}}, nil, timeline.NewLog(&log))
	if err := errors.Join(line.Write(nil), line.Close()); err != nil {
		t.Fatal(err)
	}
	if got := line.WhoSpoke(); !slices.Equal(got, []timeline.Turn{{Start: 1, End: 5, Talker: 1}}) || line.Turns()[0].Track != 1 ||
		!strings.Contains(log.String(), `{"time":1,"event":"same_talker","track":2,"into":1}`) {
		t.Errorf("got %v of %v, and the log\n%s", got, line.Turns(), log.String())
	}
}

func TestTurnsAreTheSeparatorsChanges(t *testing.T) {
	due := [][]stream.Change{
		{{Track: 1, Speaking: true, Frame: 800}, {Track: 0, Speaking: true, Frame: 4000}, {Track: 0, Frame: 8000}},
		{{Track: 1, Frame: 16000}}, // It comes after the last audio.
	}
	var log strings.Builder
	line := timeline.New(8000, &news{changes: due}, nil, timeline.NewLog(&log))
	if err := errors.Join(line.Write(nil), line.Close()); err != nil {
		t.Fatal(err)
	}
	want := []timeline.Turn{{Track: 1, Start: 0.1, End: 2}, {Track: 0, Start: 0.5, End: 1}}
	if !slices.Equal(line.Turns(), want) || !strings.HasSuffix(log.String(), `{"time":2,"event":"speech_end","track":2,"duration":1.9}`+"\n") {
		t.Errorf("got %v, and the log\n%s", line.Turns(), log.String())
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
