package recording

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

func inspected(t *testing.T, r *Recording) []Use {
	t.Helper()
	uses, err := r.Inspect(t.Context(), func(float64) {})
	must(t, err)
	return uses
}

func sum(gain float32, channels ...[]float32) []float32 {
	total := make([]float32, len(channels[0]))
	for _, x := range channels {
		vec.MulAdd(total[:len(x)], x, gain)
	}
	return total
}

func TestADesksChannelsAreToldApart(t *testing.T) {
	t.Parallel()
	mics := turns(t, room.CloseMics(3), 12)
	random, hiss, silence := rand.New(rand.NewPCG(1, 2)), make([]float32, mics.Frames()), make([]float32, mics.Frames())
	for i := range hiss {
		hiss[i] = 1e-4 * float32(random.NormFloat64())
	}
	jingle, guest := sum(0.5, silence, room.Music(3, rate, 1)), sum(1, silence, testdata.Voice(2)[:5*rate])
	left, right := sum(0.5, mics[0], mics[0], mics[1], mics[2], jingle), sum(0.5, mics[0], mics[1], mics[2], mics[2], jingle)
	vec.Scale(right[6*rate:], right[6*rate:], 0.7) // A fader moves.
	otherHiss := slices.Concat(hiss[rate:], hiss[:rate])
	pair := roomtest.Render(t, room.Talkers(3, room.Pair(), 12)).Images[2]
	for name, c := range map[string]struct {
		channels audio.Block
		want     []Use
	}{
		"desk":           {audio.Block{left, right, mics[0], mics[1], mics[2], hiss, silence, jingle}, []Use{Mix, Mix, Sound, Sound, Sound, Unused, Unused, Sound}},
		"stereo jingle":  {audio.Block{mics[0], mics[1], jingle, sum(1, silence, jingle[20:])}, []Use{Sound, Sound, Stereo, Stereo}},
		"stereo return":  {audio.Block{mics[0], mics[1], guest, sum(1, silence, guest[20:])}, []Use{Sound, Sound, Sound, Mix}},
		"hissing return": {audio.Block{mics[0], mics[1], sum(1, hiss, guest), sum(1, otherHiss, guest[20:])}, []Use{Sound, Sound, Sound, Mix}},
		"pair elsewhere": {audio.Block{mics[0], mics[1], sum(1, hiss, pair[0]), sum(1, otherHiss, pair[1])}, []Use{Sound, Sound, Sound, Sound}},
		"dual mono":      {audio.Block{mics[0], mics[0]}, []Use{Sound, Mix}},
		"array":          {roomtest.Render(t, room.Talkers(1, room.Puck(), 6)).Mix, []Use{Sound, Sound, Sound, Sound}},

		"jingle only in the mix": {audio.Block{left, mics[0], mics[1], mics[2]}, []Use{Sound, Sound, Sound, Sound}},
	} {
		if got := inspected(t, open(t, save(t, c.channels, rate, audio.Int24))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestACallIsTakenOffTheMicrophone(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Talkers(2, room.Pair(), 24)
	scene.Sources[1].Turns[0].Start = 9
	images := roomtest.Render(t, scene).Images
	call, local := testdata.Voice(0)[:24*rate], images[1][0]
	clear(images[0][0][15*rate:])
	call = slices.Concat(call[:15*rate], make([]float32, 9*rate))
	for _, delay := range []int{0, rate * 48 / 100} {
		mic := sum(1, local, slices.Concat(make([]float32, delay), images[0][0][:len(local)-delay]))
		for name, r := range map[string]*Recording{"one file": open(t, save(t, audio.Block{mic, call}, rate, audio.Float32)), "two files": openMics(t, mic, call)} {
			inspected(t, r)
			if calls := r.CancelCalls([]int{0, 1}); len(calls) != 1 || calls[0].Channel != 1 {
				t.Fatalf("%s, %d frames late: the calls are %v", name, delay, calls)
			}
			got := drained(t, r)
			must(t, r.Rewind())
			again, err := ReadAll(r)
			must(t, err)
			if db := snr(got[0][rate:14*rate], local[rate:]); db < 30 || !slices.Equal(got[1], call) || !slices.Equal(again[0], got[0]) {
				t.Errorf("%s, %d frames late: the local talker is within %.1f dB, from %.1f dB", name, delay, db, snr(mic[:14*rate], local))
			}
		}
	}
}

func TestALateMicrophoneIsNoCall(t *testing.T) {
	t.Parallel()
	mix := turns(t, room.CloseMics(2), 20)
	late := slices.Concat(make([]float32, rate/10), mix[1][:mix.Frames()-rate/10])
	for _, r := range []*Recording{open(t, save(t, audio.Block{mix[0], late}, rate, audio.Float32)), openMics(t, mix[0], late)} {
		inspected(t, r)
		if r.CancelCalls([]int{0, 1}) != nil {
			t.Errorf("the calls are %v", r.calls)
		}
	}
}
