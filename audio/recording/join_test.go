package recording

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/testdata"
)

const rate = 16000

// overlapping returns two talkers at once, on a pair of microphones.
func overlapping(tb testing.TB, seconds float64) audio.Block {
	return roomtest.Render(tb, room.Talkers(2, room.Pair(), seconds)).Mix
}

// turns returns two talkers, one after the other, so that the correlation peak jumps half-way.
func turns(tb testing.TB, mics []room.Point, seconds float64) audio.Block {
	scene := room.Talkers(2, mics, seconds)
	scene.Sources[0].Turns[0].Stop = seconds / 2
	scene.Sources[1].Turns[0].Start = seconds / 2
	return roomtest.Render(tb, scene).Mix
}

// rerecord returns what another recorder has of x. Sox changes the speed, so that an
// error in this project's resampler cannot cancel itself.
func rerecord(tb testing.TB, x []float32, c clock, toRate int) string {
	tb.Helper()
	command := fmt.Sprintf("sox -t f32 -r %.6f -c 1 - -r %d -t wav FILE rate -v", rate/(1+c.drift), toRate)
	if c.offset < 0 {
		command += fmt.Sprintf(" trim %f", -c.offset)
	} else {
		command += fmt.Sprintf(" pad %f", c.offset)
	}
	return audiotest.Save(tb, "other.wav", audiotest.Make(tb, command, audiotest.Bytes(audio.Block{x}, audio.Float32)))
}

// snr compares got with the start of want, in dB.
func snr(got, want []float32) float64 {
	var signal, noise float64
	for i, x := range got {
		signal += float64(want[i] * want[i])
		noise += float64((x - want[i]) * (x - want[i]))
	}
	return 10 * math.Log10(signal/noise)
}

// likeness returns the SNR of got against want over a span in seconds, at the best delay from 0 to 2 ms.
func likeness(got, want []float32, from, to int) float64 {
	const finer = 4 // The delay need not be whole frames.
	fine := resample.Block(audio.Block{got[from*rate : to*rate], want[from*rate : to*rate]}, rate, finer*rate)
	best := math.Inf(-1)
	for delay := range 2 * finer * rate / 1000 {
		best = max(best, snr(fine[0][delay:], fine[1]))
	}
	return best
}

func TestOffsetAndDriftAreFound(t *testing.T) {
	pair, podcast, puck := overlapping(t, 20), turns(t, room.CloseMics(2), 20), turns(t, room.Puck()[:2], 20)
	for name, c := range map[string]struct {
		mix  audio.Block
		want clock
		rate int
	}{
		"late and fast":    {pair, clock{offset: -10, drift: 200e-6}, rate},
		"early and slow":   {pair, clock{offset: 10, drift: -200e-6}, rate},
		"offset alone":     {pair, clock{offset: 0.04, drift: 0}, rate},
		"slight drift":     {pair, clock{offset: 0, drift: 3e-6}, rate},
		"very late":        {overlapping(t, 26), clock{offset: -16}, rate},
		"very early":       {pair, clock{offset: 100, drift: 0}, rate},
		"another rate":     {pair, clock{offset: 1.5, drift: 61e-6}, 44100},
		"podcast":          {podcast, clock{offset: 3, drift: -137e-6}, rate},
		"turns at a puck":  {puck, clock{offset: -1, drift: 20e-6}, rate},
		"telephone's rate": {podcast, clock{offset: -2, drift: 90e-6}, 8000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := open(t, save(t, c.mix[:1], rate, audio.Int16), rerecord(t, c.mix[1], c.want, c.rate))
			got, notes := clock{offset: -r.Alignments()[1].Offset, drift: r.Alignments()[1].Drift}, r.Notes()
			if math.Abs(got.offset+lateSeconds-c.want.offset) > 1e-3 || math.Abs(got.drift-c.want.drift) > 0.3e-6 {
				t.Errorf("found %.4f s and %.2f ppm, want %.4f s and %.2f ppm",
					got.offset, got.drift*1e6, c.want.offset, c.want.drift*1e6)
			}
			if len(notes) != 1 || !strings.Contains(notes[0], "corrected") {
				t.Errorf("notes are %q", notes)
			}
		})
	}
}

func TestElectricalMixIsAlignedWithinAFrame(t *testing.T) {
	t.Parallel()
	mix := roomtest.Render(t, room.Instantaneous([][]float64{{1, 0.6}, {0.5, 1}}, 12)).Mix
	r := open(t, save(t, mix[:1], rate, audio.Float32), rerecord(t, mix[1], clock{offset: -1.2345, drift: 70e-6}, rate))
	if db := snr(drained(t, r)[1][2*rate:11*rate], mix[1][2*rate:]); db < 35 {
		t.Errorf("the second file is within %.1f dB of the synchronous one", db)
	}
}

func TestOutputFollowsTheFirstFile(t *testing.T) {
	t.Parallel()
	mix := overlapping(t, 20)
	r := open(t, save(t, mix[:1], rate, audio.Float32),
		rerecord(t, mix[1], clock{offset: -3, drift: 150e-6}, 48000), rerecord(t, mix[1], clock{offset: 5, drift: -80e-6}, rate))
	got, err := audiotest.Drain(t, r)
	must(t, err)
	audiotest.Equal(t, got[:1], mix[:1])
	if r.Frames() != int64(mix.Frames()) {
		t.Errorf("Frames is %d, want %d", r.Frames(), mix.Frames())
	}
	for c := 1; c < 3; c++ {
		for _, from := range []int{4, 17} {
			if db := likeness(got[c], mix[1], from, from+2); db < 12 {
				t.Errorf("file %d is within %.1f dB of the synchronous one at %d s", c+1, db, from)
			}
		}
	}
}

func TestSoundOutsideTheFirstFileIsKept(t *testing.T) {
	t.Parallel()
	mix := overlapping(t, 20)
	r := open(t, save(t, mix.Slice(nil, 4*rate, 17*rate)[:1], rate, audio.Float32), save(t, mix[1:], rate, audio.Float32))
	audiotest.Equal(t, drained(t, r)[1:], mix[1:])
	if notes := strings.Join(r.Notes(), "\n"); !strings.Contains(notes, "s earlier") || !strings.Contains(notes, "output starts") {
		t.Errorf("notes are %q", notes)
	}
}

func drained(t *testing.T, r *Recording) audio.Block {
	t.Helper()
	all, err := audiotest.Drain(t, r)
	must(t, err)
	return all
}

// swaying returns x with a delay that wanders by 0.1 ms, as when a talker's head moves 3 cm.
func swaying(x []float32) []float32 {
	out, r := audio.NewBlock(1, len(x)), resample.New(1, 1)
	for at, used := 0, 0; at < len(x); at += 100 {
		r.SetStep(1 + 40e-6*math.Cos(0.4*float64(at)/rate))
		_, n := r.Process(out.Slice(nil, at, min(at+100, len(x))), audio.Block{x[used:]})
		used += n
	}
	return out[0]
}

func TestSynchronousFilesPassUntouched(t *testing.T) {
	pair := overlapping(t, 20)
	for name, mix := range map[string]audio.Block{
		"pair":               pair,
		"podcast":            turns(t, room.CloseMics(3), 20),
		"turns at a puck":    turns(t, room.Puck()[:2], 20),
		"distant microphone": roomtest.Render(t, room.Talkers(1, []room.Point{room.CloseMics(1)[0], {X: -1.5, Y: -1}}, 10)).Mix,
		"moving talkers":     {pair[0], swaying(pair[1])},
		"three seconds":      pair.Slice(nil, 0, 3*rate),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var paths []string
			for c := range mix {
				paths = append(paths, save(t, mix[c:c+1], rate, audio.Float32))
			}
			r := open(t, paths...)
			if notes := r.Notes(); notes != nil {
				t.Errorf("notes are %q", notes)
			}
			audiotest.Expect(t, r, mix)
		})
	}
}

func TestUnequalFilesArePaddedAndWidened(t *testing.T) {
	t.Parallel()
	mix := turns(t, room.CloseMics(3), 12)
	mix[0][100], mix[1][100] = float32(math.Inf(1)), 1e38
	r := open(t, save(t, mix.Slice(nil, 0, 9*rate)[:2], rate, audio.Float32), save(t, mix[2:], rate, audio.Float64))
	if want := (audio.Format{Rate: rate, Channels: 3, Encoding: audio.Float64}); r.Format() != want {
		t.Errorf("the format is %v, want %v", r.Format(), want)
	}
	clear(mix[0][9*rate:])
	clear(mix[1][9*rate:])
	audiotest.Expect(t, r, mix)
	if r.Notes() != nil {
		t.Error("samples out of range hid the shared sound")
	}
}

func TestUnrelatedFilesGetANoteAndNoOffset(t *testing.T) {
	click := func(at int) []float32 {
		x := make([]float32, 20*rate)
		x[at*rate] = 1
		return x
	}
	voice := func(i int) []float32 { return testdata.Voice(i)[:20*rate] }
	for name, mix := range map[string]audio.Block{
		"voices":  {voice(0), voice(2)},
		"silence": {voice(1), make([]float32, 20*rate)},
		"clicks":  {click(10), click(14)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := open(t, save(t, mix[:1], rate, audio.Float32), save(t, mix[1:], rate, audio.Float32))
			if notes := r.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "shares no sound") {
				t.Errorf("notes are %q", notes)
			}
			audiotest.Expect(t, r, mix)
		})
	}
}

func TestDeadFirstMicrophoneDoesNotStopAlignment(t *testing.T) {
	t.Parallel()
	mix := overlapping(t, 12)
	r := open(t, save(t, audio.NewBlock(1, mix.Frames()), rate, audio.Int16),
		save(t, mix[:1], rate, audio.Int16), rerecord(t, mix[1], clock{offset: -2, drift: 100e-6}, rate))
	if db := likeness(drained(t, r)[2], mix[1], 9, 11); db < 12 {
		t.Errorf("the third file is within %.1f dB of the synchronous one", db)
	}
}

func BenchmarkAlign30Seconds(b *testing.B) {
	mix := overlapping(b, 30)
	r := open(b, save(b, mix[:1], rate, audio.Int16), rerecord(b, mix[1], clock{offset: 3, drift: 100e-6}, rate))
	for b.Loop() {
		_, err := align(b.Context(), r.files, func(float64) {})
		must(b, err)
	}
}
