package stream_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
	"github.com/demix-audio/demix/testdata"
)

// overshoot returns the most by which a track passes the loudest microphone in 100 ms, in dB.
// It is NaN or infinite if a track is not finite.
func overshoot(tracks, mics audio.Block) float64 {
	const window, floor = testRate / 10, 1e-12
	loudest := func(b audio.Block, at int) (most float64) {
		for _, samples := range b {
			energy := floor
			for _, v := range samples[at : at+window] {
				energy += float64(v) * float64(v)
			}
			most = max(most, energy)
		}
		return most
	}
	worst := math.Inf(-1)
	for at := 0; at+window <= mics.Frames(); at += window / 10 {
		worst = max(worst, 10*math.Log10(loudest(tracks, at)/loudest(mics, at)))
	}
	return worst
}

// wild returns an engine whose filters are noise, from faint to 140 dB too loud.
func wild(shape engine.Shape) engine.Engine {
	rng := rand.New(rand.NewPCG(3, 4))
	filter := &engine.Filter{Taps: [][][]float32{audio.NewBlock(2, shape.Taps), audio.NewBlock(2, shape.Taps)}}
	return (&scripted{shape: shape, script: func(int, audio.Block, []bool) *engine.Filter {
		for _, row := range filter.Taps {
			gain := math.Pow(10, 9*rng.Float64()-2)
			for _, taps := range row {
				for i := range taps {
					taps[i] = float32(gain * rng.NormFloat64())
				}
			}
		}
		return filter
	}}).engine
}

func TestTracksStayFiniteAndWithinSixDecibelsOfTheMicrophones(t *testing.T) {
	const second = testRate
	mics := audio.NewBlock(2, 8*second)
	for m, samples := range mics {
		copy(samples, testdata.Voice(m))
		clear(samples[2*second : 3*second])
		samples[2*second+second/2] = 1
		for i := range second {
			samples[4*second+i] /= 1000
			samples[5*second+i] *= 1e7
		}
		clear(samples[7*second : 7*second+second/2])
	}
	damaged := audio.NewBlock(2, mics.Frames())
	for m, bad := range []float32{float32(math.NaN()), math.MaxFloat32} {
		copy(damaged[m], mics[m])
		for i := range second / 2 {
			damaged[m][7*second+i] = bad
		}
	}
	for _, shape := range []engine.Shape{{Taps: 1}, {Taps: 4000, LookAhead: 128}, {Taps: 4000, LookAhead: 160}, {Taps: 8000, LookAhead: 4000, Foresight: 2 * testStep}} {
		config := stream.Config{Engine: wild(shape), Offline: shape.Foresight > 0, Postfilter: shape.LookAhead == 128}
		if db := overshoot(pushAligned(newSeparator(t, config), damaged), mics); db > 6 || math.IsNaN(db) {
			t.Errorf("%+v: a track is %.1f dB above the microphones", shape, db)
		}
	}
}

func TestFilterChangesMakeNoClick(t *testing.T) {
	const radians = 2 * math.Pi * 100 / testRate
	shape := engine.Shape{Taps: 1500, LookAhead: 160}
	learner := &scripted{shape: shape, script: func(call int, _ audio.Block, _ []bool) *engine.Filter {
		return gainFilter(engine.Shape{LookAhead: call * 433 % shape.Taps}, 1-2*float32(call%2))
	}}
	mics := audio.NewBlock(2, 10*testStep)
	for i := range mics[0] {
		mics[0][i] = float32(0.5 * math.Sin(radians*float64(i)))
	}
	track := push(newSeparator(t, stream.Config{Engine: learner.engine}), mics, 160)[0]
	for i := 1; i < len(track); i++ {
		if step := math.Abs(float64(track[i] - track[i-1])); step > 1.1*0.5*radians {
			t.Fatalf("a step of %.3f at frame %d", step, i)
		}
	}
}

func TestAGatedTrackIsHeardFromItsFirstWord(t *testing.T) {
	learner := &scripted{shape: engine.Shape{Taps: 1}, script: func(_ int, _ audio.Block, usable []bool) *engine.Filter {
		filter := gainFilter(engine.Shape{}, 1)
		if !usable[1] {
			filter.Taps[1][1] = nil
		}
		return filter
	}}
	mics := audio.NewBlock(2, 12*testStep)
	copy(mics[0], testdata.Voice(0))
	copy(mics[1][6*testStep+100:], testdata.Voice(1)[testRate:])
	if db := errorDB(pushAligned(newSeparator(t, stream.Config{Engine: learner.engine}), mics)[1], mics[1]); db > rounding {
		t.Errorf("the track is off by %.1f dB", db)
	}
}

func TestAnOffsetThatHasGoneDoesNotFillAFaintPause(t *testing.T) {
	for _, offset := range []float32{0.002, 0.05} {
		mics := hiss(2, 5*testRate)
		for m, x := range mics {
			vec.Scale(x, x, 1e-5)
			for i, v := range testdata.Voice(m)[:3*testRate] {
				x[i] += 0.1*v + offset
			}
		}
		tracks := pushAligned(newSeparator(t, stream.Config{Engine: unseparated(), Sources: 2}), mics)
		if db := overshoot(tracks, mics); !(db <= 6) {
			t.Errorf("offset %v: a track is %.1f dB above the microphones", offset, db)
		}
		if db := errorDB(tracks[0][4*testRate:], mics[0][4*testRate:]); db > rounding+3 {
			t.Errorf("offset %v: the pause is off by %.1f dB", offset, db)
		}
	}
}
