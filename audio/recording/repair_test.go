package recording

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func openMics(t *testing.T, mics ...[]float32) *Recording {
	t.Helper()
	var paths []string
	for _, x := range mics {
		paths = append(paths, save(t, audio.Block{x}, rate, audio.Float32))
	}
	return open(t, paths...)
}

// without returns x less some frames at a time in seconds.
func without(x []float32, at float64, frames int) []float32 {
	return slices.Concat(x[:int(at*rate)], x[int(at*rate)+frames:])
}

// wantRestored checks that got is want, but within 0.5 s of the stretches that were lost.
func wantRestored(t *testing.T, got, want []float32, lost ...Repair) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d frames, want %d", len(got), len(want))
	}
	for i := range want {
		at := float64(i) / rate
		if got[i] != want[i] && !slices.ContainsFunc(lost, func(r Repair) bool { return at > r.At-0.5 && at < r.At+r.Missing+0.5 }) {
			t.Fatalf("the audio differs at %.3f s", at)
		}
	}
}

func wantRepairs(t *testing.T, got []Repair, want ...Repair) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b Repair) bool { return math.Abs(a.At-b.At) < 0.5 && math.Abs(a.Missing-b.Missing) < 0.5/rate }) {
		t.Errorf("the repairs are %v, want %v", got, want)
	}
}

func TestDropoutsAreFoundToTheFrame(t *testing.T) {
	for name, mix := range map[string]audio.Block{"pair": overlapping(t, 24), "podcast": turns(t, room.CloseMics(2), 24)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			for _, frames := range []int{32, 113, 320, 4000, 3 * rate} {
				early, late := Repair{4 + 2*random.Float64(), float64(frames) / rate}, Repair{17 + 2*random.Float64(), 0.003}
				r := openMics(t, mix[0], without(without(mix[1], late.At, 48), early.At, frames))
				wantRepairs(t, r.Alignments()[1].Repairs, early, late)
				got := drained(t, r)
				audiotest.Equal(t, got[:1], mix[:1])
				wantRestored(t, got[1], mix[1], early, late)
				if notes := r.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "lost 3ms at 1") {
					t.Errorf("notes are %q", notes)
				}
			}
		})
	}
}

func TestAPauseOfTheFirstRecorderLosesNothingOfTheOthers(t *testing.T) {
	t.Parallel()
	mix := roomtest.Render(t, room.Talkers(2, room.Puck(), 24)).Mix
	pause := Repair{At: 9, Missing: 6}
	r := openMics(t, without(mix[0], 9, 6*rate), mix[1], without(mix[2], 9, 6*rate), mix[3])
	got := drained(t, r)
	for c, lost := range [][]Repair{{pause}, nil, {pause}, nil} {
		wantRepairs(t, r.Alignments()[c].Repairs, lost...)
		wantRestored(t, got[c], mix[c], lost...)
	}
}

func TestInsertedSilenceIsDropped(t *testing.T) {
	t.Parallel()
	mix := overlapping(t, 20)
	got := drained(t, openMics(t, mix[0], slices.Concat(mix[1][:9*rate], make([]float32, rate/4), mix[1][9*rate:])))
	audiotest.Equal(t, got[:1], mix[:1])
	wantRestored(t, got[1], mix[1], Repair{At: 9})
}

func TestADropoutIsNotTakenForDrift(t *testing.T) {
	t.Parallel()
	mix := overlapping(t, 24)
	r := open(t, save(t, mix[:1], rate, audio.Float32), rerecord(t, without(mix[1], 12, 800), clock{offset: -2, drift: 90e-6}, 48000))
	a, got := r.Alignments()[1], drained(t, r)[1]
	wantRepairs(t, a.Repairs, Repair{12, 0.05})
	if math.Abs(a.Drift-90e-6) > 1e-6 || min(likeness(got, mix[1], 4, 10), likeness(got, mix[1], 14, 22)) < 12 {
		t.Errorf("found %+v, and the halves are within %.1f and %.1f dB", a, likeness(got, mix[1], 4, 10), likeness(got, mix[1], 14, 22))
	}
}

func TestWanderingDriftIsFollowed(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Parallel()
	const seconds, lowRate = 600, 4000
	// Two talkers take turns of 15 s, each 3 ms from the other's microphone.
	random, mix := rand.New(rand.NewPCG(3, 4)), audio.NewBlock(2, seconds*lowRate)
	for i := 12; i < mix.Frames(); i++ {
		v, talker := random.Float32()/2-0.25, i/(15*lowRate)%2
		mix[talker][i-12] += v
		mix[1-talker][i] += v / 4
	}
	// The drift falls from 50 to 30 ppm, which is 1.5 ms away from a steady one.
	warm, converter := audio.NewBlock(1, mix.Frames()-lowRate), resample.NewSharp(1, 1)
	for at, used := 0, 0; at < warm.Frames(); at += lowRate {
		converter.SetStep(1 - 50e-6 + 20e-6*float64(at)/seconds/lowRate)
		_, n := converter.Process(warm.Slice(nil, at, at+lowRate), audio.Block{mix[1][used:]})
		used += n
	}
	r := open(t, save(t, mix[:1], lowRate, audio.Float32), save(t, warm, lowRate, audio.Float32))
	got := drained(t, r)[1]
	var lags []int // In quarters of a millisecond.
	for second := 20; second < seconds-10; second += 40 {
		var scores []float32
		for lag := -20; lag <= 20; lag++ {
			scores = append(scores, vec.Dot(mix[1][second*lowRate:][:lowRate], got[second*lowRate+lag:]))
		}
		lags = append(lags, slices.Index(scores, slices.Max(scores))-20)
	}
	if a := r.Alignments()[1]; slices.Max(lags)-slices.Min(lags) > 1 || a.Repairs != nil || math.Abs(a.Wander-0.0015) > 0.0004 {
		t.Errorf("found %+v, which leaves lags of %v", a, lags)
	}
}

func TestARouteNeverPlaysAFrameTwice(t *testing.T) {
	random, ramp := rand.New(rand.NewPCG(5, 6)), audio.NewBlock(1, 3000)
	for i := range ramp[0] {
		ramp[0][i] = float32(i+1) / 4096
	}
	path := save(t, ramp, rate, audio.Float32)
	for range 50 {
		r := route{legs: []leg{{start: float64(random.IntN(400) - 200), step: 1}}}
		for range random.IntN(6) {
			at := r.legs[len(r.legs)-1].at + 1 + random.Int64N(500)
			r.legs = append(r.legs, leg{at: at, start: r.legs[len(r.legs)-1].position(at) + float64(random.IntN(1200)-600), step: 1})
		}
		got, want, reached := audio.NewBlock(1, 4000), audio.NewBlock(1, 4000), 0
		for i, l := range r.legs {
			for frame := l.at; frame < min(4000, r.end(i)); frame++ {
				if from := int(l.position(frame)); from >= reached && from < ramp.Frames() {
					want[0][frame], reached = ramp[0][from], from+1
				} else if from >= reached {
					reached = from + 1
				}
			}
		}
		track, cut := newTrack(open(t, path), r, resample.New), random.IntN(4000)
		must(t, track.fill(got.Slice(nil, 0, cut)))
		must(t, track.fill(got.Slice(nil, cut, 4000)))
		audiotest.Equal(t, got, want)
	}
}
