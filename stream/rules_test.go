package stream

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/modeltest"
	"github.com/demix-audio/demix/stream/engine"
	"github.com/demix-audio/demix/testdata"
)

// script spells out one track, such as "s12 .40 o5": ticks of speech, of silence and of other sound.
func script(runs string) (ticks []byte) {
	for run := range strings.FieldsSeq(runs) {
		var n int
		if _, err := fmt.Sscan(run[1:], &n); err != nil {
			panic(err)
		}
		ticks = append(ticks, strings.Repeat(run[:1], n)...)
	}
	return ticks
}

func TestSpeechJoinsIntoTurns(t *testing.T) {
	const lag = 3
	for _, c := range []struct {
		name, script string
		patient      bool
		want         string // For each change, the tick that it gives and the one in which it is told.
	}{
		{"a click", ".10 s11 .200", false, ""},
		{"a word", ".10 s12 .200", false, "10@22 47@183"},
		{"syllables", ".10 s6 .40 s6 .200", false, "10@62 87@223"},
		{"clicks far apart", ".10 s6 .41 s6 .200", false, ""},
		{"a pause", ".10 s20 .160 s1 .200", false, "10@22 216@352"},
		{"two turns", ".10 s20 .161 s20 .200", false, "10@22 55@191 191@203 236@372"},
		{"a moment of music", "o10 s79 o200", false, ""},
		{"phrases over music", "o10 s40 o100 s40 o200", false, "10@190 215@351"},
		{"a word after a cough", "o10 s20 .200", false, "10@71 55@191"},
		{"a known talker's word over music", ".10 s20 o170 s12 o200", false, "10@22 55@191 200@212 237@373"},
		{"the start of music, offline", ".10 s50 o200", true, ""},
		{"a word, offline", ".10 s20 .200", true, "10@71 55@191"},
	} {
		ts := newTurns(ticksPerSecond, 1, lag)
		var got []string
		var length int64
		for _, tick := range script(c.script) {
			ts.next([]bool{tick == 's'}, nil, func(change Change) {
				got = append(got, fmt.Sprint(change.Frame+lag, "@", ts.ticks))
				length += map[bool]int64{true: -change.Frame, false: change.Frame}[change.Speaking]
			})
			ts.tracks[0].otherSound, ts.tracks[0].patient = tick == 'o', c.patient
		}
		if strings.Join(got, " ") != c.want || ts.activeFrames(0) != length {
			t.Errorf("%s: got %q and %d active ticks, want %q and %d", c.name, got, ts.activeFrames(0), c.want, length)
		}
	}
}

func TestTheLeadChangesAtPauses(t *testing.T) {
	for _, c := range []struct {
		name, first, second string
		lead                int
		open                [2]bool
	}{
		{"it keeps the floor", "s200", ".50 s150", 0, [2]bool{true, false}},
		{"between words", "s100 .11", ".111", 0, [2]bool{true, false}},
		{"the silent wait in a pause", "s100 .12", ".112", 0, [2]bool{true, true}},
		{"one who talks over it does not", "s100 .39", ".50 s89", 0, [2]bool{true, false}},
		{"until it yields", "s100 .40", ".50 s90", 1, [2]bool{false, true}},
		{"a prompt answer", "s100 .4", ".98 s6", 1, [2]bool{true, true}},
		{"in too short a pause", "s100 .3", ".98 s5", 0, [2]bool{true, false}},
		{"both go on", "s100 .4 s59", ".98 s65", 1, [2]bool{true, true}},
		{"but not for long", "s100 .4 s60", ".98 s66", 1, [2]bool{false, true}},
		{"it returns after an interjection", "s100 .4 s24", ".98 s26 .4", 0, [2]bool{true, true}},
		{"music stays out between words", "s100 .39", "o139", 0, [2]bool{true, false}},
		{"and passes in a pause", "s100 .40", "o140", 0, [2]bool{true, true}},
		{"and leads in a silence", "s100 .60", "o160", 1, [2]bool{true, true}},
		{"until somebody speaks", ".200 s1", "o201", 0, [2]bool{true, false}},
	} {
		l, first, second := newLead(testdata.Rate, 2), script(c.first), script(c.second)
		for i := range first {
			energy := map[byte]float64{'s': 1, 'o': 0.3}
			l.follow([]bool{first[i] == 's', second[i] == 's'}, []bool{first[i] != '.', second[i] != '.'}, []float64{energy[first[i]], energy[second[i]]})
		}
		if open := [2]bool{l.faders[0].Target > 0, l.faders[1].Target > 0}; l.track != c.lead || open != c.open {
			t.Errorf("%s: track %d leads and %v are open, want %d and %v", c.name, l.track, open, c.lead, c.open)
		}
	}
}

func TestVerdictsKeepTimeWithTheEnginesForesight(t *testing.T) {
	const step, late = 2000, 8 // A foresight of ten steps, less the two by which any verdict is late.
	noisy, broken := micVerdict{suspect: 1}, micVerdict{suspect: 1, faulty: 1}
	for _, c := range []struct {
		name     string
		from20   []micVerdict // The last one stays.
		want     micVerdict
		wantStep int
	}{
		{"a fault", []micVerdict{{faulty: 1}}, micVerdict{faulty: 1}, 20 + late},
		{"noise is left out from its start", []micVerdict{noisy, noisy, noisy, broken}, broken, 20 + late},
		{"unless it passes", []micVerdict{noisy, noisy, {}}, noisy, 20 + late},
		{"or the fault is another", []micVerdict{noisy, noisy, {faulty: 1}}, noisy, 20 + late},
		{"sharing nothing holds for earlier audio", []micVerdict{{alone: 2, sounded: 2}}, micVerdict{alone: 2, sounded: 2}, 20},
	} {
		d := newVerdictDelay(testdata.Rate, 10*step, step)
		var got []micVerdict
		for i := range 40 {
			var latest micVerdict
			if i >= 20 {
				latest = c.from20[min(i-20, len(c.from20)-1)]
			}
			got = append(got, d.next(latest))
		}
		if first := slices.IndexFunc(got, func(v micVerdict) bool { return v != micVerdict{} }); first != c.wantStep || got[first] != c.want {
			t.Errorf("%s: got %+v, want %+v from step %d", c.name, got, c.want, c.wantStep)
		}
	}
}

func TestAFaultReachesBackOnlyAsFarAsItTakesToConfirm(t *testing.T) {
	const step, fault = 2000, 90
	d := newVerdictDelay(testdata.Rate, 102*step, step)
	var got []micVerdict
	for i := range 200 {
		got = append(got, d.next(micVerdict{suspect: 1, faulty: micSet(min(1, i/fault))}))
	}
	early := 100 + fault - slices.IndexFunc(got, func(v micVerdict) bool { return v.faulty != 0 })
	if want := health.ConfirmSeconds*testdata.Rate/step + 1; early != want {
		t.Errorf("it is left out %d steps early, want %d", early, want)
	}
}

func TestTheLoudestRivalTakesTheLead(t *testing.T) {
	l, both := newLead(testdata.Rate, 3), []bool{false, true, true}
	l.follow(both, both, []float64{0, 1, 2})
	if l.track != 2 {
		t.Errorf("track %d leads", l.track)
	}
}

func TestAFaultyMicrophoneIsNotPassedOnForWhatItLaterIs(t *testing.T) {
	d := newVerdictDelay(testdata.Rate, 6000, 2000)
	d.next(micVerdict{faulty: 1})
	if got := d.next(micVerdict{alone: 3, sounded: 3}); got != (micVerdict{faulty: 1, alone: 2, sounded: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestASurveyTakesNoMicrophoneOfTheRoomForALine(t *testing.T) {
	d := newVerdictDelay(testdata.Rate, 0, 2000)
	d.survey(micVerdict{alone: 3, sounded: 3})
	d.survey(micVerdict{shared: 2})
	if got := d.next(micVerdict{}); got != (micVerdict{alone: 1, sounded: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestTheSpeechModelRestsOnLeakageAndSilence(t *testing.T) {
	const tick, seconds = testdata.Rate / ticksPerSecond, 6
	tracks := audio.NewBlock(3, seconds*testdata.Rate)
	copy(tracks[0][:4*testdata.Rate], testdata.Voice(0))
	vec.Scale(tracks[1], tracks[0], 0.1)
	d, v := newDetector(testdata.Rate, 3), engine.NewVoices(3)
	var ran [3]int
	for at := 0; at < tracks.Frames(); at += tick {
		d.history.Add(tracks, at, tick)
		d.judge(&v)
		for k := range ran {
			if d.tracks[k].model.idle <= restTicks {
				ran[k]++
			}
		}
	}
	if ran[0] < 380 || ran[0] > 460 || ran[1] > 0 || ran[2] > 0 {
		t.Errorf("it ran for %v ticks", ran)
	}
}

func TestNewsThatNobodyAsksForIsDropped(t *testing.T) {
	var q queue[int]
	for i := range 2 * len(q.ring) {
		q.push(i)
	}
	if got := q.drain(nil); len(got) != len(q.ring) || got[0] != 0 {
		t.Errorf("got %d, from %d on", len(got), got[0])
	}
}

func TestTheSpeechModelWakesAfreshOnWhatCameJustBefore(t *testing.T) {
	const tick = testdata.Rate / ticksPerSecond
	word := testdata.Voice(0)[:catchUpTicks*tick]
	rested, fresh := newSpeechModel(testdata.Rate), newSpeechModel(testdata.Rate)
	for i := range 30 + restTicks + 1 {
		rested.next(testdata.Voice(1)[i*tick:][:len(word)], i < 30)
	}
	rested.next(word, true)
	for _, frame := range modeltest.Frames(testdata.Voice(0)[:testdata.Rate/10], testdata.Rate) {
		fresh.step(&frame)
	}
	if *rested.network != *fresh.network {
		t.Error("it is not in the state that the last 0.1 s alone give")
	}
}

func TestOnlyTheSpeechOnATrackCanLeakAsSpeech(t *testing.T) {
	d := newDetector(testdata.Rate, 2)
	d.history.Add(audio.Block{testdata.Voice(0), testdata.Voice(1)}, 0, testdata.Rate/5)
	d.tracks[0].model.speaks, d.tracks[0].model.share = true, 0.25
	d.measure(0, &engine.Voices{Known: true})
	if sound, speech := d.leakage(1); sound == 0 || speech != sound/4 {
		t.Errorf("it may leak %g of sound and %g of speech", sound, speech)
	}
}

func TestAFaintBypassLeavesATrackToTheEngine(t *testing.T) {
	for peak, want := range map[float32]bool{0: false, 0.01: false, 0.9: true} {
		if got := (&detectedTrack{bypassPeak: peak}).mostlyBypassed([]float32{1}); got != want {
			t.Errorf("with a bypassed peak of %v, got %v", peak, got)
		}
	}
}
