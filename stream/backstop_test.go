package stream_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
	"github.com/demix-audio/demix/testdata"
)

// realEngines are held to the promise that no sound is lost.
var realEngines = map[string]engine.Engine{"fca": fca.Engine, "iva": iva.Engine, "fastica": ica.FastICA}

// deaf returns an engine that puts out nothing at all.
func deaf() engine.Engine { return (&dealer{known: true}).engine() }

// kept returns the share of the loud spells of 50 ms, from a second on, that the tracks together hold
// within 15 dB of the loudest microphone.
func kept(tracks, mics audio.Block, from float64) float64 {
	const spell = testRate / 20
	var heard, held []float32
	for at := int(from * testRate); at+spell <= mics.Frames(); at += spell {
		var loudest, sum float32
		for _, x := range mics.Slice(nil, at, at+spell) {
			loudest = max(loudest, vec.Dot(x, x))
		}
		for _, x := range tracks.Slice(nil, at, at+spell) {
			sum += vec.Dot(x, x)
		}
		heard, held = append(heard, loudest), append(held, sum)
	}
	var loud, good float64
	for i, energy := range heard {
		if energy > slices.Max(heard)/100 {
			loud++
			if held[i] > energy/31.6 {
				good++
			}
		}
	}
	return good / loud
}

func expectKept(t *testing.T, name string, e engine.Engine, mics audio.Block, from float64) {
	t.Helper()
	for _, offline := range []bool{false, true} {
		s := newSeparator(t, stream.Config{Engine: e, Mics: len(mics), Offline: offline})
		if share := kept(pushAligned(s, mics), mics, from); !(share >= 0.99) {
			t.Errorf("%s, offline %v: %.1f%% of the sound is in the tracks", name, offline, 100*share)
		}
	}
}

// inARoom returns a sound that starts after a second, as two microphones hear it.
func inARoom(t *testing.T, sound []float32, seconds float64) audio.Block {
	scene := room.Talkers(1, room.Pair(), seconds)
	scene.Sources[0].Sound, scene.Sources[0].Turns[0].Start = sound, 1
	return roomtest.Render(t, scene).Mix
}

func TestWhatAnEngineDropsIsPassedOn(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const seconds = 20
	note := make([]float32, seconds*testRate)
	for i := range note {
		note[i] = float32(math.Sin(2 * math.Pi * 440 * float64(i) / testRate))
	}
	for name, sound := range map[string][]float32{"speech": testdata.Voice(1), "music": room.Music(seconds, testRate, 1), "a held note": note} {
		expectKept(t, name, deaf(), inARoom(t, sound, seconds), 0)
	}
}

func TestSteadyNoiseMayBeDropped(t *testing.T) {
	noise := hiss(1, 6*testRate+3)[0]
	mics := audio.Block{noise[3:], noise[:len(noise)-3]}
	tracks := pushAligned(newSeparator(t, stream.Config{Engine: deaf()}), mics)
	if share := kept(tracks, mics, 2); share > 0.02 {
		t.Errorf("%.0f%% of the noise was passed on", 100*share)
	}
}

func TestSoundFromACloseMicrophoneIsPassedToItsTrack(t *testing.T) {
	mics := talk(3, 3*testRate)
	vec.Scale(mics[0], mics[0], 0.2)
	vec.Scale(mics[1], mics[1], 0.1)
	tracks := pushAligned(newSeparator(t, stream.Config{Engine: deaf(), Mics: 3}), mics)
	if own, others := kept(tracks[2:], mics, 0.1), kept(tracks[:2], mics, 0.1); own < 0.99 || others > 0.01 {
		t.Errorf("its own track has %.0f%% of it, and the others %.0f%%", 100*own, 100*others)
	}
	if db := share(tracks[2:], mics[2]); math.Abs(db) > 1 {
		t.Errorf("it is passed on at %.1f dB", db)
	}
}

func TestNoEngineLosesANewcomerOrATalkerWhoseMicrophoneDies(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Gathering(room.CloseMics(3), 12, room.Person(0, 0.5, 6), room.Person(1, 6.3, 12))
	whole := roomtest.Render(t, scene).Mix
	dying := audio.Block{whole[0], slices.Clone(whole[1]), whole[2]}
	clear(dying[1][9*testRate:])
	for name, e := range realEngines {
		expectKept(t, name+", a newcomer", e, whole.Slice(nil, 0, 9*testRate), 6.3)
		expectKept(t, name+", a dead microphone", e, dying, 9.05) // It takes some ticks to notice.
	}
}

func TestChannelsThatShareNoSoundPassUnchangedOnTheirOwnTracks(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const seconds = 8
	mics := hiss(3, seconds*testRate)
	for m, sound := range [][]float32{testdata.Voice(0), testdata.Voice(1), room.Music(seconds, testRate, 1)} {
		vec.Scale(mics[m], mics[m], 1e-4)
		vec.MulAdd(mics[m], sound, []float32{1, 0.02, 0.5}[m])
	}
	for name, e := range realEngines {
		for offline, from := range map[bool]int{false: 3 * testRate, true: 0} {
			s := newSeparator(t, stream.Config{Engine: e, Mics: 3, Offline: offline})
			for k, track := range pushAligned(s, mics)[:3] {
				if db := errorDB(track[from:], mics[k][from:]); db > rounding {
					t.Errorf("%s, offline %v: track %d is off by %.1f dB", name, offline, k+1, db)
				}
			}
			if alone := s.Stats().Alone; !slices.Equal(alone, []int{0, 1, 2}) {
				t.Errorf("%s, offline %v: %v are alone", name, offline, alone)
			}
		}
	}
}

func TestACallerKeepsATrackBesideARoom(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 12))
	mics := slices.Concat(audio.Block{testdata.Voice(2)[:rec.Mix.Frames()]}, rec.Mix)
	tracks := pushAligned(newSeparator(t, stream.Config{Engine: iva.Engine, Mics: 3}), mics)
	if db, sdr := errorDB(tracks[0][4*testRate:], mics[0][4*testRate:]), rec.SDR(tracks[1:], 8, 0); db > rounding || sdr < 13 {
		t.Errorf("the caller is off by %.1f dB, and the room is separated by %.1f dB", db, sdr)
	}
}

func TestTheLongestWindowHoldsBackLittleAudio(t *testing.T) {
	const mics, most = stream.MaxMics, 300e6 // Bytes.
	s := newSeparator(t, stream.Config{Engine: ica.FastICA, Rate: stream.MaxRate, Mics: mics, Window: 10 * time.Minute, Offline: true})
	if held := 4 * mics * s.Latency(); held > most {
		t.Errorf("it holds back %d bytes of audio", held)
	}
}

// share returns how much of a sound the tracks together hold, in dB.
func share(tracks audio.Block, sound []float32) float64 {
	var sum float64
	for _, track := range tracks {
		sum += math.Abs(float64(vec.Dot(sound, track)))
	}
	return 20 * math.Log10(sum/float64(vec.Dot(sound, sound)))
}

func energy(x []float32) float64 { return float64(vec.Dot(x, x)) }

func TestSoundAtOneMicrophoneIsKeptWhileOthersTalk(t *testing.T) {
	const seconds = 7
	mics := roomtest.Render(t, room.Talkers(2, room.Puck(), seconds)).Mix
	music := room.Music(seconds, testRate, 1)
	vec.Scale(music, music, float32(math.Sqrt(energy(mics[0])/energy(music))))
	clear(music[:3*testRate])
	for m, gain := range []float32{0.1, 0.1, 1, 0.1} {
		vec.MulAdd(mics[m], music, gain)
	}
	config := stream.Config{Engine: constant(engine.Shape{Taps: 161, LookAhead: 160}, nil), Mics: 4} // It has only the first microphone.
	tracks := pushAligned(newSeparator(t, config), mics)
	if db := share(tracks[2:3], music); db < -3 {
		t.Errorf("the microphone's track has %.1f dB of the music", db)
	}
	if !slices.EqualFunc(push(newSeparator(t, config), mics, 61), push(newSeparator(t, config), mics, 4096), slices.Equal) {
		t.Error("the tracks depend on the length of blocks")
	}
}

func TestALoudBrokenMicrophoneDoesNotTakeTheGoodOnes(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const seconds, breaks = 8, 3
	rec := roomtest.Render(t, room.Talkers(1, room.Puck(), seconds))
	noise := hiss(1, rec.Mix.Frames())[0]
	for i := 1; i < len(noise); i++ {
		noise[i] = 0.9*noise[i-1] + noise[i]*float32(math.Exp(1.5*math.Sin(20*float64(i)/testRate)))
	}
	mics := audio.NewBlock(4, len(noise))
	for m, x := range rec.Mix {
		vec.Scale(mics[m], x, 0.1)
	}
	vec.MulAdd(mics[3][breaks*testRate:], noise, float32(10*math.Sqrt(energy(mics[0])/energy(noise))))
	for offline, want := range map[bool]struct{ from, sdr float64 }{false: {breaks + 2, 15.4}, true: {1, 23.7}} {
		s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 4, Offline: offline})
		tracks := pushAligned(s, mics)
		named := slices.ContainsFunc(s.Stats().Faults, func(f stream.Fault) bool { return f.Mic == 3 && f.Kind == stream.FaultNoise })
		if sdr := rec.SDR(tracks, want.from, 0); sdr < want.sdr || !named {
			t.Errorf("offline %v: the talker has %.1f dB, and the faults are %+v", offline, sdr, s.Stats().Faults)
		}
	}
}

func TestALineGuestHasTurnsOnlyWhileSpeaking(t *testing.T) {
	const seconds, from, to = 10, 1, 4
	guest := hiss(1, seconds*testRate)[0]
	vec.Scale(guest, guest, 1e-3)
	vec.MulAdd(guest[from*testRate:to*testRate], testdata.Voice(2), 1)
	mics := slices.Concat(roomtest.Render(t, room.Talkers(2, room.Pair(), seconds)).Mix, audio.Block{guest})
	s := newSeparator(t, stream.Config{Engine: (&dealer{busy: 3, known: true}).engine(), Mics: 3}) // It uses every track.
	tracks := pushAligned(s, mics)
	if active := s.Stats().Tracks[2].Active; active > (to+1)*time.Second {
		t.Errorf("the guest is active for %v", active)
	}
	if db := errorDB(tracks[2][to*testRate:], guest[to*testRate:]); db > rounding {
		t.Errorf("the guest's track is off by %.1f dB", db)
	}
}

// passing returns an engine that puts the first microphone on the first track, at a gain for each frame.
func passing(gain func(frame int) float32) engine.Engine {
	return (&dealer{busy: 1, known: true, spoil: func(frame int, out audio.Block) { vec.Scale(out[0], out[0], gain(frame)) }}).engine()
}

func TestSoundIsPassedOnSoonAfterAnEngineDropsIt(t *testing.T) {
	mics := talk(2, 3*testRate)
	e := passing(func(frame int) float32 { return float32(1 - min(1, frame/testRate)) })
	if share := kept(pushAligned(newSeparator(t, stream.Config{Engine: e, Mics: 2}), mics), mics, 1.15); share < 0.9 {
		t.Errorf("%.0f%% of the sound is in the tracks", 100*share)
	}
}

func TestOnlyWhatIsOwedIsPassedOn(t *testing.T) {
	mics := talk(2, 3*testRate)
	e := passing(func(int) float32 { return 0.2 })
	if db := share(pushAligned(newSeparator(t, stream.Config{Engine: e, Mics: 2}), mics), mics[0]); db < -7 || db > -5 {
		t.Errorf("the tracks have %.1f dB of the sound", db)
	}
}

func tone(hz float64, frame int) float32 {
	return float32(0.1 * math.Sin(2*math.Pi*hz*float64(frame)/testRate))
}

func TestTheBackstopKeepsToOneOfTwoEqualMicrophones(t *testing.T) {
	mics := audio.NewBlock(2, 2*testRate)
	for i := range mics[0] {
		mics[0][i], mics[1][i] = tone(400, i), -tone(400, i)*(1+tone(5, i))
	}
	tracks := pushAligned(newSeparator(t, stream.Config{Engine: deaf(), Mics: 2}), mics.Slice(nil, 0, testRate/2))
	if db := share(tracks, mics[0][:testRate/2]); db < -2 {
		t.Errorf("the tracks have %.1f dB of the sound", db)
	}
}

func TestANoiseThatOneMicrophoneHasFromTheStartGoesToItsTrack(t *testing.T) {
	mics := talk(3, testRate)
	noise := make([]float32, testRate)
	for i := range noise {
		for hz := 3000.0; hz < 5000; hz += 100 {
			noise[i] += tone(hz, i+int(hz*hz)%997) / 5
		}
	}
	vec.MulAdd(mics[2], noise, 1)
	tracks := pushAligned(newSeparator(t, stream.Config{Engine: constant(engine.Shape{Taps: 161, LookAhead: 160}, nil), Mics: 3}), mics)
	if db := share(tracks[2:].Slice(nil, testRate/2, testRate), noise[testRate/2:]); db < -3 {
		t.Errorf("its track has %.1f dB of it", db)
	}
}

func TestTheGateOnlyHoldsDownABriefHissOnALine(t *testing.T) {
	const burst, end = 4 * testRate, 4*testRate + testRate/6
	mics := audio.Block{testdata.Voice(0)[:5*testRate], testdata.Voice(1)[:5*testRate], slices.Clone(testdata.Voice(2)[:5*testRate])}
	vec.Scale(mics[2][burst:end], hiss(1, testRate)[0], 3)
	track := pushAligned(newSeparator(t, stream.Config{Engine: deaf(), Mics: 3}), mics)[2]
	if db := share(audio.Block{track[burst:end]}, mics[2][burst:end]); db < -3 {
		t.Errorf("its track has %.1f dB of the noise", db)
	}
}
