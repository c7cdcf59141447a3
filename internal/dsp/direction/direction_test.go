package direction

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

// chirps returns a second of bursts of random tones, as microphones hear them from 1.5 m and an angle in degrees.
func chirps(rng *rand.Rand, rate int, mics [][3]float64, azimuth, elevation float64) audio.Block {
	var centre [3]float64
	for _, mic := range mics {
		centre = add(centre, 1/float64(len(mics)), mic)
	}
	sin, cos := math.Sincos(azimuth * math.Pi / 180)
	up, out := math.Sincos(elevation * math.Pi / 180)
	talker, sound := add(centre, 1.5, [3]float64{cos * out, sin * out, up}), audio.NewBlock(len(mics), rate)
	for burst := range 10 {
		for range 40 {
			hertz, phase := 200+3500*rng.Float64(), 2*math.Pi*rng.Float64()
			for m, mic := range mics {
				delay := distance(talker, mic) / speedOfSound
				for i := range rate / 20 {
					at := float64(i)/float64(rate) - delay
					swell := math.Exp(-(at - 0.02) * (at - 0.02) / 16e-6) // 4 ms wide.
					sound[m][burst*rate/10+i] += float32(0.01 * swell * math.Sin(phase+2*math.Pi*hertz*at))
				}
			}
		}
	}
	for _, samples := range sound {
		for i := range samples {
			samples[i] += float32(1e-4 * rng.NormFloat64())
		}
	}
	return sound
}

// A listener has one track, which is its first microphone.
type listener struct {
	*Finder
	tick   int
	usable []bool
	view   audio.Block
}

func newListener(rate int, mics [][3]float64) *listener {
	f := New(Config{Rate: rate, Tick: rate / 100, Mics: mics, Tracks: 1})
	return &listener{f, rate / 100, slices.Repeat([]bool{true}, len(mics)), make(audio.Block, len(mics))}
}

func (l *listener) listen(sound audio.Block) (last Reading, sure bool) {
	for tick := range sound.Frames() / l.tick {
		mics := sound.Slice(l.view, tick*l.tick, (tick+1)*l.tick)
		l.HearMics(mics)
		l.HearTracks(mics[:1])
		l.EndTick(l.usable[:1], l.usable)
		if tick%ReadingTicks == 0 {
			l.Weigh(0)
			last, sure = l.Read(0)
		}
	}
	return last, sure
}

func apart(a, b float64) float64 { return math.Abs(math.Remainder(a-b, 360)) }

var square = [][3]float64{{0.03, 0.03}, {-0.03, 0.03}, {-0.03, -0.03}, {0.03, -0.03}}

func TestAnyArrayFindsAnyAzimuth(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 12 {
		rate, size := []int{8000, 16000, 22050, 48000}[trial%4], 0.1+0.2*rng.Float64()
		mics := make([][3]float64, 5+trial%3)
		for m := range mics {
			mics[m] = [3]float64{5 + size*rng.Float64(), size * rng.Float64(), float64(trial%2) * size * rng.Float64()}
		}
		azimuth := 360 * rng.Float64()
		got, sure := newListener(rate, mics).listen(chirps(rng, rate, mics, azimuth, 40*rng.Float64()))
		if !sure || apart(got.Azimuth, azimuth) > 3 {
			t.Errorf("%v at %d Hz: got %v (sure: %v), want %.1f", mics, rate, got.Azimuth, sure, azimuth)
		}
	}
}

func TestAStraightArrayGivesOneSide(t *testing.T) {
	for _, c := range []struct {
		end           [3]float64
		azimuth, want float64
	}{
		{[3]float64{0.1}, 60, 60}, {[3]float64{-0.1}, 60, 60}, {[3]float64{0.1}, 240, 120},
		{[3]float64{0, 0.1}, 210, 330}, {[3]float64{0, -0.1}, 30, 30},
	} {
		mics := [][3]float64{{}, c.end}
		got, sure := newListener(16000, mics).listen(chirps(rand.New(rand.NewPCG(3, 4)), 16000, mics, c.azimuth, 0))
		if !sure || apart(got.Azimuth, c.want) > 2 {
			t.Errorf("%+v: got %v (sure: %v)", c, got.Azimuth, sure)
		}
	}
}

func TestAnArrayOnAWallGivesOneSideAtAnyHeight(t *testing.T) {
	mics := [][3]float64{{0.04, 0, 0}, {0, 0, 0.04}, {-0.04, 0, 0}, {0, 0, -0.04}}
	got, sure := newListener(16000, mics).listen(chirps(rand.New(rand.NewPCG(3, 4)), 16000, mics, 320, -35))
	if !sure || apart(got.Azimuth, 40) > 3 {
		t.Errorf("got %v (sure: %v), want 40", got.Azimuth, sure)
	}
}

func TestTwoWorkingMicrophonesKeepAKnownSideAndGuessNone(t *testing.T) {
	rng, mics := rand.New(rand.NewPCG(11, 12)), [][3]float64{{0.05, 0.01}, {-0.03, 0.04}, {-0.02, -0.05}}
	for _, azimuth := range []float64{50, 130, 220, 290} {
		known, newcomer, sound := newListener(16000, mics), newListener(16000, mics), chirps(rng, 16000, mics, azimuth, 0)
		known.listen(sound)
		known.usable[2], newcomer.usable[2] = false, false
		for range 5 {
			if got, sure := known.listen(sound); !sure || apart(got.Azimuth, azimuth) > 8 {
				t.Errorf("someone known at %v is at %v (sure: %v)", azimuth, got.Azimuth, sure)
			}
			if got, sure := newcomer.listen(sound); sure {
				t.Errorf("a newcomer at %v is at %v", azimuth, got.Azimuth)
			}
		}
	}
}

func TestTheSeatIsWhereSomeoneSpokeMost(t *testing.T) {
	rng, l := rand.New(rand.NewPCG(5, 6)), newListener(16000, square)
	var got Reading
	for _, azimuth := range []float64{358, 2, 140} {
		got, _ = l.listen(chirps(rng, 16000, square, azimuth, 20))
	}
	if apart(got.Azimuth, 140) > 2 || apart(got.Seat, 0) > 2 {
		t.Errorf("got %+v, want 140 now and a seat at 0", got)
	}
}

func TestSilenceAndOneMicrophoneGiveNoDirection(t *testing.T) {
	l := newListener(16000, square)
	if got, sure := l.listen(audio.NewBlock(4, 16000)); sure {
		t.Errorf("silence is at %v", got)
	}
	sound := chirps(rand.New(rand.NewPCG(7, 8)), 16000, square, 90, 0)
	l.listen(sound)
	clear(l.usable[1:])
	if got, sure := l.listen(sound); sure {
		t.Errorf("one microphone found %v", got)
	}
}

func TestListeningNeverAllocates(t *testing.T) {
	l, sound := newListener(16000, square), chirps(rand.New(rand.NewPCG(9, 10)), 16000, square, 90, 0)
	if n := alloctest.Count(func() { l.listen(sound); l.listen(sound) }); n > 0 || l.check.samples == 0 {
		t.Errorf("%v allocations in %d checks of the geometry", n, l.check.samples)
	}
}
