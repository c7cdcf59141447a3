package stream_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
	"github.com/demix-audio/demix/testdata"
)

// voiceAndMusic returns two tracks of 8 s: a voice from 3 to 6 s, and music throughout, some dB over it.
func voiceAndMusic(dB float64) audio.Block {
	tracks := hiss(2, 8*testRate)
	voice, music := testdata.Voice(1)[:3*testRate], room.Music(8, testRate, 1)
	vec.Scale(tracks[0], tracks[0], 1e-3)
	vec.MulAdd(tracks[0][3*testRate:6*testRate], voice, 1)
	vec.Scale(tracks[1], music, float32(math.Sqrt(energy(voice)/energy(music[:len(voice)])*math.Pow(10, dB/10))))
	return tracks
}

// expectTurns takes the seconds at which turns start and end. They must all be on one track.
func expectTurns(t *testing.T, changes []stream.Change, track int, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(changes, want, func(c stream.Change, second float64) bool {
		return c.Track == track && math.Abs(float64(c.Frame)/testRate-second) < 0.35
	}) {
		t.Errorf("got %+v, want track %d at %v s", changes, track, want)
	}
}

func TestOnlySpeechHasTurns(t *testing.T) {
	typing := voiceAndMusic(0)
	for i, v := range hiss(1, typing.Frames())[0] {
		typing[1][i] = 5 * v * float32(math.Exp(-float64(i%2700)/200))
	}
	leaking := voiceAndMusic(-6)
	vec.MulAdd(leaking[1], leaking[0], 0.3)
	for name, tracks := range map[string]audio.Block{"music": voiceAndMusic(0), "loud music": voiceAndMusic(15), "typing": typing, "leaking": leaking} {
		t.Run(name, func(t *testing.T) {
			all, _ := changes(tracks, 160)
			expectTurns(t, all, 0, 3, 6)
		})
	}
}

func TestStatsTellOtherSoundFromSpeech(t *testing.T) {
	for _, offline := range []bool{false, true} {
		s := newSeparator(t, stream.Config{Engine: unseparated(), Offline: offline})
		pushAligned(s, voiceAndMusic(0))
		expectTurns(t, s.Changes(nil), 0, 3, 6)
		if got := s.Stats().Tracks; got[0].OtherSound > 0 || got[1].Active > 0 || got[1].OtherSound < 7*time.Second {
			t.Errorf("offline %v: got %+v", offline, got)
		}
	}
}

func TestAnEngineThatKnowsMayMarkOtherSound(t *testing.T) {
	d := &dealer{busy: 1, known: true, name: func(tick int, v *engine.Voices) {
		v.Speaking[0] = tick < 20 || tick > 90 // A turn with a pause.
		if tick < 100 {
			v.Sounding[0], v.Sounding[1] = true, true
		}
	}}
	s := newSeparator(t, stream.Config{Engine: d.engine()})
	push(s, audio.NewBlock(2, 3*testRate), 160)
	if got := s.Stats().Tracks; got[0].OtherSound > 0 || got[1].Active > 0 || (got[1].OtherSound-time.Second).Abs() > 200*time.Millisecond {
		t.Errorf("got %+v", got)
	}
}

func TestLoudestPassesMusicUntilSomebodySpeaks(t *testing.T) {
	tracks := voiceAndMusic(0)
	mono := make([]float32, tracks.Frames())
	stream.NewSelector(testRate, 2).Process(mono, tracks)
	holds := func(track, from, to int) float64 { return share(audio.Block{mono[from:to]}, tracks[track][from:to]) }
	before, after := holds(1, testRate, 3*testRate), holds(1, 7*testRate, 8*testRate)
	firstWord, under := holds(0, 3*testRate, 3*testRate+testRate/4), holds(1, 3*testRate+testRate/4, 5*testRate)
	if min(before, after, firstWord) < -0.5 || under > -38 {
		t.Errorf("the music is at %.1f, %.1f and %.1f dB, and the first word at %.1f dB", before, under, after, firstWord)
	}
}

func TestMusicIsBackgroundWithALinearEngine(t *testing.T) {
	mics := voiceAndMusic(0)
	s := newSeparator(t, stream.Config{Engine: unseparated(), Offline: true})
	out := audio.NewBlock(s.Tracks()+stream.Selections, mics.Frames())
	s.Process(out, mics)
	if left := energy(out[s.Tracks()+stream.ForegroundSelection][7*testRate:]) / energy(mics[1][7*testRate:]); left > 1e-3 {
		t.Errorf("%.1f dB of the music is in the foreground", 10*math.Log10(left))
	}
}

// studioAndLine returns two microphones that hear a talker throughout, and a line that is digital silence
// but for a guest from 4 to 6 s.
func studioAndLine(t *testing.T, gain float32) audio.Block {
	guest := make([]float32, 8*testRate)
	vec.Scale(guest[4*testRate:6*testRate], testdata.Voice(2)[testRate/20:], gain)
	return slices.Concat(roomtest.Render(t, room.Talkers(1, room.Pair(), 8)).Mix, audio.Block{guest})
}

func changesOf(s *stream.Separator, track int) []stream.Change {
	return slices.DeleteFunc(s.Changes(nil), func(c stream.Change) bool { return c.Track != track })
}

func TestASilentLineIsNotCreditedWithWhatTheEngineLeavesOnItsTrack(t *testing.T) {
	d := &dealer{busy: 3, known: true, name: func(_ int, v *engine.Voices) { v.Speaking[1], v.Speaking[2] = false, false }}
	s := newSeparator(t, stream.Config{Engine: d.engine(), Mics: 3})
	pushAligned(s, studioAndLine(t, 1).Slice(nil, 0, 4*testRate))
	expectTurns(t, changesOf(s, 2), 2)
}

func TestAQuietGuestOnAGatedLineLosesNoWordAfterAPause(t *testing.T) {
	mics := studioAndLine(t, 0.05)
	copy(mics[2][testRate/2:], mics[2][4*testRate:6*testRate])
	s := newSeparator(t, stream.Config{Engine: deaf(), Mics: 3})
	if db := errorDB(pushAligned(s, mics)[2][3*testRate:], mics[2][3*testRate:]); db > rounding {
		t.Errorf("the guest's track is off by %.1f dB", db)
	}
}

// A surveyingDealer asks for a first pass, and learns nothing from it.
type surveyingDealer struct{ *dealer }

func (surveyingDealer) Survey(*engine.Step) {}
func (surveyingDealer) EndSurvey()          {}

func TestASurveyKeepsASilentLinesTrackForItsGuest(t *testing.T) {
	const foresight = 16 * testStep
	mics := studioAndLine(t, 0.05)
	d := &dealer{busy: 3, known: true, gain: 1} // It uses every track.
	d.name = func(tick int, v *engine.Voices) { v.Speaking[2] = tick*160 > foresight }
	s := newSeparator(t, stream.Config{Mics: 3, Offline: true, Engine: func(engine.Spec) (engine.Halves, error) {
		return engine.Halves{Trainer: surveyingDealer{d}, Processor: d, Tracks: 3, Foresight: foresight}, nil
	}})
	if err := s.Survey(t.Context(), feed(mics, 5000)); err != nil {
		t.Fatal(err)
	}
	track := pushAligned(s, mics)[2]
	all := changesOf(s, 2)
	expectStart(t, all, 4*testRate)
	expectTurns(t, all, 2, 4, 6)
	if db := errorDB(track, mics[2]); db > rounding {
		t.Errorf("the guest's track is off by %.1f dB", db)
	}
}

// word returns 0.4 s of speech that starts at full strength.
func word() []float32 { return testdata.Voice(2)[testRate/20:][:2*testRate/5] }

func TestAMomentOfSpeechAmidMusicIsNoTurn(t *testing.T) {
	for offline, at := range map[bool]int{false: 2 * testRate, true: 0} {
		mics := voiceAndMusic(0).Slice(nil, 0, 5*testRate)
		vec.Scale(mics[1], mics[1], 0.3)
		clear(mics[1][at : at+testRate/2])
		copy(mics[1][at+testRate/10:], word())
		s := newSeparator(t, stream.Config{Engine: unseparated(), Offline: offline})
		pushAligned(s, mics)
		expectTurns(t, changesOf(s, 1), 1)
	}
}

func TestAWordLongAfterOtherSoundIsToldAtOnce(t *testing.T) {
	tracks := voiceAndMusic(0)
	vec.MulAdd(tracks[0][testRate/2:testRate], tracks[1], 1)
	a := stream.NewActivity(testRate, 1)
	a.Process(tracks[:1].Slice(nil, 0, 3*testRate+testRate*2/5), nil)
	if !a.Speaking(0) {
		t.Error("no turn has started 0.4 s into the speech")
	}
}

func expectStart(t *testing.T, changes []stream.Change, frame int64) {
	t.Helper()
	if len(changes) == 0 || changes[0].Frame < frame || changes[0].Frame > frame+testRate*7/100 {
		t.Errorf("got %+v, want a turn from frame %d", changes, frame)
	}
}

func TestAGatedTracksFirstWordIsNotTakenForItsNoise(t *testing.T) {
	tracks := hiss(2, 4*testRate)
	vec.Scale(tracks[0], tracks[0], 1e-3)
	clear(tracks[1])
	copy(tracks[1][3*testRate:], word())
	all, _ := changes(tracks, 160)
	expectStart(t, all, 3*testRate)
}

func TestARecorderThatStartsALittleLateIsNotGated(t *testing.T) {
	mics := hiss(2, 3*testRate)
	clear(mics[1][:testRate])
	s := newSeparator(t, stream.Config{Engine: unseparated()})
	pushAligned(s, mics)
	if got := s.Stats().Tracks[1]; got.Active > 0 || got.OtherSound > 0 {
		t.Errorf("its hiss gives %+v", got)
	}
}

func TestALineHasTurnsThatTheEngineKnowsNothingOf(t *testing.T) {
	mics := studioAndLine(t, 1)
	for i, v := range hiss(1, mics.Frames())[0] {
		mics[2][i] += v / 1000
	}
	vec.MulAdd(mics[2][:2*testRate], room.Music(2, testRate, 1), 0.1)
	s := newSeparator(t, stream.Config{Engine: deaf(), Mics: 3})
	pushAligned(s, mics)
	expectTurns(t, changesOf(s, 2), 2, 4, 6)
}

func TestWhatTheEnginePutsOnALinesTrackMovesWithItsTurns(t *testing.T) {
	mics := studioAndLine(t, 1)
	copy(mics[2], testdata.Voice(2))
	d := &dealer{busy: 3, known: true, spoil: func(_ int, out audio.Block) { clear(out[0]) }}
	d.name = func(_ int, v *engine.Voices) { v.Speaking[0], v.Speaking[1], v.Nearest = false, false, 2 }
	s := newSeparator(t, stream.Config{Engine: d.engine(), Mics: 3})
	tracks := pushAligned(s, mics).Slice(nil, 4*testRate, mics.Frames())
	if moved, line := share(tracks[:1], mics[0][4*testRate:]), errorDB(tracks[2], mics[2][4*testRate:]); moved < -13 || line > rounding || !s.Stats().Tracks[0].Speaking {
		t.Errorf("the first track has %.1f dB of the studio and %+v, and the line is off by %.1f dB", moved, s.Stats().Tracks[0], line)
	}
}

func TestUnownedSoundJoinsWhoeverSpeaks(t *testing.T) {
	d := &dealer{busy: 2, unowned: 0.1, spoil: func(_ int, out audio.Block) { clear(out[0]) }}
	tracks := push(newSeparator(t, stream.Config{Engine: d.engine()}), talk(2, 2*testRate), 160).Slice(nil, testRate/2, 2*testRate)
	if left := energy(tracks[0]) / energy(tracks[1]); left > 0 {
		t.Errorf("%.1f dB stays on the silent track", 10*math.Log10(left))
	}
}
