package stream_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
	"github.com/demix-audio/demix/testdata"
)

const (
	testRate = 16000
	testStep = 2048 // The default at testRate.

	// rounding is the most error, in dB, that float32 arithmetic leaves in audio that passes unchanged.
	rounding = -120
)

// A scripted learner returns what its script says for each call, counting from 0.
type scripted struct {
	shape   engine.Shape
	script  func(call int, mics audio.Block, usable []bool) *engine.Filter
	calls   int
	forgets chan struct{}
}

func (s *scripted) Shape() engine.Shape { return s.shape }

func (s *scripted) Forget() {
	if s.forgets != nil {
		s.forgets <- struct{}{}
	}
}

func (s *scripted) Learn(mics audio.Block, usable []bool) *engine.Filter {
	s.calls++
	return s.script(s.calls-1, mics, usable)
}

func (s *scripted) engine(spec engine.Spec) (engine.Halves, error) {
	return engine.Linear(spec, func(engine.Spec) (*scripted, error) { return s, nil })
}

// constant returns an engine that always learns the same filter, or none.
func constant(shape engine.Shape, filter *engine.Filter) engine.Engine {
	return func(spec engine.Spec) (engine.Halves, error) { return repeating(shape, filter).engine(spec) }
}

func repeating(shape engine.Shape, filter *engine.Filter) *scripted {
	return &scripted{shape: shape, script: func(int, audio.Block, []bool) *engine.Filter { return filter }}
}

// gainFilter passes microphone k of two to track k.
func gainFilter(shape engine.Shape, gain float32) *engine.Filter {
	taps := append(make([]float32, shape.LookAhead), gain)
	return &engine.Filter{Taps: [][][]float32{{taps, nil}, {nil, taps}}, Settled: true}
}

// echoing returns an engine for two microphones whose long filters are made of the audio it hears.
func echoing() engine.Engine {
	filter := &engine.Filter{Taps: [][][]float32{audio.NewBlock(2, 2000), audio.NewBlock(2, 2000)}}
	return (&scripted{shape: engine.Shape{Taps: 2000, LookAhead: 160}, script: func(_ int, mics audio.Block, _ []bool) *engine.Filter {
		for k, row := range filter.Taps {
			for m, taps := range row {
				for i := range taps {
					taps[i] = mics[m][testStep-1-i-k] / 4
				}
			}
		}
		return filter
	}}).engine
}

func hiss(channels, frames int) audio.Block {
	rng := rand.New(rand.NewPCG(1, 2))
	b := audio.NewBlock(channels, frames)
	for _, samples := range b {
		for i := range samples {
			samples[i] = float32(0.1 * rng.NormFloat64())
		}
	}
	return b
}

// talk returns one voice as microphones in a row hear it, each with a little hiss of its own.
func talk(mics, frames int) audio.Block {
	b, voice := hiss(mics, frames), testdata.Voice(0)
	for m, samples := range b {
		for i := range samples {
			samples[i] = samples[i]/1000 + voice[(i+testRate-m)%len(voice)]
		}
	}
	return b
}

func newSeparator(t testing.TB, config stream.Config) *stream.Separator {
	t.Helper()
	if config.Rate == 0 {
		config.Rate = testRate
	}
	if config.Mics == 0 {
		config.Mics, config.Sources = 2, 2
	}
	s, err := stream.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// push returns the tracks as they come out, Latency frames behind.
func push(s *stream.Separator, mics audio.Block, block int) audio.Block {
	tracks := audio.NewBlock(s.Tracks(), mics.Frames())
	var in, out audio.Block
	for at := 0; at < mics.Frames(); at += block {
		end := min(at+block, mics.Frames())
		in, out = mics.Slice(in, at, end), tracks.Slice(out, at, end)
		s.Process(out, in)
	}
	return tracks
}

// pushAligned returns the tracks in time with mics.
func pushAligned(s *stream.Separator, mics audio.Block) audio.Block {
	padded := audio.NewBlock(len(mics), mics.Frames()+s.Latency())
	for m := range mics {
		copy(padded[m], mics[m])
	}
	return push(s, padded, testStep).Slice(nil, s.Latency(), padded.Frames())
}

func sameAudio(a, b audio.Block) bool { return slices.EqualFunc(a, b, slices.Equal) }

func awaitSteps(t *testing.T, s *stream.Separator, steps int64) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); s.Stats().Learner.Steps < steps; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the learner finished %d steps of %d", s.Stats().Learner.Steps, steps)
		}
	}
}

func TestNewSaysWhatToChange(t *testing.T) {
	for want, change := range map[string]func(*stream.Config){
		"Config.Engine":          func(c *stream.Config) { c.Engine = nil },
		"at least 2 microphones": func(c *stream.Config) { c.Mics = 1 },
		"at most 16":             func(c *stream.Config) { c.Mics = 17 },
		"resample":               func(c *stream.Config) { c.Rate = 4000 },
		"ask for at most 2":      func(c *stream.Config) { c.Sources = 3 },
		"ask for 1 to 8":         func(c *stream.Config) { c.Mics, c.Sources = 12, 9 },
		"sources: ask for 1":     func(c *stream.Config) { c.Sources = -1 },
		"delay is -1ms":          func(c *stream.Config) { c.Delay = -time.Millisecond },
		"step is 1h":             func(c *stream.Config) { c.Step = time.Hour },
		"window is 1h":           func(c *stream.Config) { c.Window = time.Hour },
		"shorten the step":       func(c *stream.Config) { c.Window, c.Step = time.Second, 2*time.Second },
		"Foresight:100}": func(c *stream.Config) {
			c.Engine, c.Offline = constant(engine.Shape{Taps: 1, Foresight: 100}, nil), true
		},
		"both live and offline":   func(c *stream.Config) { c.Live, c.Offline = true, true },
		"filters, {Taps:400 Look": func(c *stream.Config) { c.Engine = constant(engine.Shape{Taps: 400, LookAhead: 161}, nil) },
	} {
		config := stream.Config{Engine: constant(engine.Shape{Taps: 1}, nil), Rate: testRate, Mics: 2}
		change(&config)
		if _, err := stream.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestLatencyStaysWithinTheDelayAtTheLimits(t *testing.T) {
	greedy := func(spec engine.Spec) (engine.Halves, error) {
		return engine.Linear(spec, func(spec engine.Spec) (*scripted, error) {
			shape := engine.Shape{Taps: spec.Delay + 300, LookAhead: spec.Delay}
			return repeating(shape, gainFilter(shape, 1)), nil
		})
	}
	for _, rate := range []int{stream.MinRate, 11025, 44100, stream.MaxRate} {
		for _, delay := range []time.Duration{stream.MinDelay, stream.DefaultDelay, 40 * time.Millisecond} {
			for _, postfilter := range []bool{false, true} {
				s := newSeparator(t, stream.Config{Engine: greedy, Rate: rate, Delay: delay, Step: stream.MinStep, Postfilter: postfilter})
				if float64(s.Latency()) > delay.Seconds()*float64(rate) {
					t.Errorf("%d Hz, %v: latency is %d frames", rate, delay, s.Latency())
				}
				bound := float64(rounding)
				if postfilter {
					bound = -47 // At its worst.
				}
				mics := hiss(2, rate/5)
				clear(mics[1])
				if got := errorDB(pushAligned(s, mics)[0], mics[0]); got > bound {
					t.Errorf("%d Hz, %v, postfilter %v: the track is off by %.1f dB", rate, delay, postfilter, got)
				}
			}
		}
	}
}

func errorDB(got, want []float32) float64 {
	var miss, energy float64
	for i, w := range want {
		miss += float64(got[i]-w) * float64(got[i]-w)
		energy += float64(w) * float64(w)
	}
	return 10 * math.Log10(miss/energy)
}

func TestMicrophonesPassThroughBeforeTheFirstFilter(t *testing.T) {
	mics := hiss(3, 3*testStep)
	silence := make([]float32, mics.Frames())
	for sources, want := range map[int]audio.Block{2: mics[:2], 0: {mics[0], silence, silence}} {
		s := newSeparator(t, stream.Config{Engine: constant(engine.Shape{Taps: 1}, nil), Mics: 3, Sources: sources})
		if !sameAudio(pushAligned(s, mics), want) {
			t.Errorf("%d sources: the tracks are not the microphones", sources)
		}
	}
}

func TestFiltersFadeInWhereTheContractSays(t *testing.T) {
	const fade = testRate / 50
	for _, shape := range []engine.Shape{{Taps: 300, LookAhead: 160}, {Taps: 8192, LookAhead: 1000, Foresight: 3 * testStep}} {
		gain := func(call int) float32 { return 1 / float32(call+2) }
		learner := &scripted{shape: shape, script: func(call int, _ audio.Block, _ []bool) *engine.Filter {
			return gainFilter(shape, gain(call))
		}}
		s := newSeparator(t, stream.Config{Engine: learner.engine, Offline: shape.Foresight > 0})
		mics := hiss(2, 6*testStep)
		track := pushAligned(s, mics)[1]
		for call := 2; call < 4; call++ {
			from := (call+2)*testStep - shape.Foresight - shape.LookAhead + fade
			for i := from; i < from+testStep-fade; i++ {
				if math.Abs(float64(track[i]-gain(call)*mics[1][i])) > 1e-6 {
					t.Fatalf("%+v: frame %d does not have the filter from call %d", shape, i, call)
				}
			}
		}
	}
}

func TestOutputIgnoresBlockSizeAndCores(t *testing.T) {
	mics := hiss(2, 5*testStep)
	for i := range mics[0] {
		mics[0][i] += 0.2
	}
	mics[1][9000] = float32(math.NaN())
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, postfilter := range []bool{false, true} {
		want := push(newSeparator(t, stream.Config{Engine: echoing(), Delay: 20 * time.Millisecond, Postfilter: postfilter}), mics, mics.Frames())
		for i, block := range []int{1, 63, 480, 4097} {
			runtime.GOMAXPROCS(i + 1)
			if !sameAudio(push(newSeparator(t, stream.Config{Engine: echoing(), Delay: 20 * time.Millisecond, Postfilter: postfilter}), mics, block), want) {
				t.Errorf("postfilter %v: blocks of %d frames changed the output", postfilter, block)
			}
		}
	}
}

func TestLaterInputChangesNoEarlierOutput(t *testing.T) {
	mics := hiss(2, 5*testStep)
	s := newSeparator(t, stream.Config{Engine: echoing()})
	want := pushAligned(s, mics)
	for _, n := range []int{4*testStep + 1, 3 * testStep, 2*testStep + 77} {
		for m := range mics {
			for i := n; i < mics.Frames(); i++ {
				mics[m][i] *= -2
			}
		}
		got := pushAligned(newSeparator(t, stream.Config{Engine: echoing()}), mics)
		if safe := n - s.Latency(); !sameAudio(got.Slice(nil, 0, safe), want.Slice(nil, 0, safe)) {
			t.Errorf("a change at frame %d reached back past frame %d", n, safe)
		} else if sameAudio(got.Slice(nil, safe, n), want.Slice(nil, safe, n)) {
			t.Errorf("a change at frame %d did not reach the look-ahead", n)
		}
	}
}

func TestProcessDoesNotAllocate(t *testing.T) {
	mics := talk(2, 24*testStep)
	mics[1][5*testStep] = float32(math.NaN())
	clear(mics[1][12*testStep : 18*testStep])
	for name, config := range map[string]stream.Config{
		"linear":      {Engine: echoing(), Delay: 20 * time.Millisecond, Postfilter: true},
		"linear live": {Engine: echoing(), Live: true},
		"own halves":  {Engine: (&dealer{busy: 3}).engine(), Mics: 2, ExtraTracks: true},
		"dropping":    {Engine: (&dealer{known: true}).engine(), Live: true},
	} {
		s := newSeparator(t, config)
		out, mono := audio.NewBlock(s.Tracks()+stream.Selections, mics.Frames()), make([]float32, mics.Frames())
		selector, activity := stream.NewSelector(testRate, s.Tracks()), stream.NewActivity(testRate, s.Tracks())
		s.Process(out.Slice(nil, 0, testStep), mics.Slice(nil, 0, testStep))
		awaitSteps(t, s, 1) // The learner allocates as it starts.
		if n := alloctest.Count(func() {
			s.Relearn()
			s.Process(out, mics)
			selector.Process(mono, out[:s.Tracks()])
			activity.Process(out[:s.Tracks()], nil)
		}); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func TestLiveMatchesReplayWhenNoFilterIsLate(t *testing.T) {
	mics := hiss(2, 6*testStep)
	want := push(newSeparator(t, stream.Config{Engine: echoing()}), mics, 160)
	for range 100 {
		s := newSeparator(t, stream.Config{Engine: echoing(), Live: true})
		got := make(audio.Block, 2)
		for step := range 6 {
			for k, samples := range push(s, mics.Slice(nil, step*testStep, (step+1)*testStep), 160) {
				got[k] = append(got[k], samples...)
			}
			awaitSteps(t, s, int64(step+1))
		}
		if s.Stats().Learner.Late > 0 {
			continue // The learner was descheduled between counting a step and posting its filter.
		}
		if !sameAudio(got, want) {
			t.Error("live tracks differ from replayed ones")
		}
		return
	}
	t.Error("a filter was late in every attempt")
}

func TestLiveSurvivesAStalledLearner(t *testing.T) {
	shape, stall := engine.Shape{Taps: 1}, make(chan struct{})
	learner := &scripted{shape: shape, script: func(int, audio.Block, []bool) *engine.Filter {
		<-stall
		return gainFilter(shape, 0.5)
	}}
	s := newSeparator(t, stream.Config{Engine: learner.engine, Live: true})
	mics := hiss(2, 20*testStep)
	if !sameAudio(pushAligned(s, mics), mics) {
		t.Error("the stall changed the tracks")
	}
	stats := s.Stats().Learner
	if stats.Late != 19 || stats.Dropped == 0 {
		t.Errorf("got %d late and %d dropped, want 19 and some", stats.Late, stats.Dropped)
	}
	close(stall)
	awaitSteps(t, s, 20-stats.Dropped)
	last := 2*testStep - 1
	if got := pushAligned(s, mics.Slice(nil, 0, last+1))[0][last]; got != mics[0][last]/2 {
		t.Errorf("after the stall got %v, want %v", got, mics[0][last]/2)
	}
}

func TestUnsafeFiltersAreRefused(t *testing.T) {
	shape := engine.Shape{Taps: 1}
	bad := []*engine.Filter{
		gainFilter(shape, float32(math.NaN())), gainFilter(shape, float32(math.Inf(-1))), gainFilter(shape, 1e30),
		gainFilter(engine.Shape{LookAhead: 1}, 1), {}, {Taps: [][][]float32{{{1}}, {{1}}}},
	}
	learner := &scripted{shape: shape, script: func(call int, _ audio.Block, _ []bool) *engine.Filter { return bad[call%len(bad)] }}
	s := newSeparator(t, stream.Config{Engine: learner.engine})
	mics := hiss(2, 8*testStep)
	if !sameAudio(pushAligned(s, mics), mics) || s.Stats().Learner.Refused < int64(len(bad)) {
		t.Errorf("a bad filter got through: %+v", s.Stats().Learner)
	}
}

func TestFreezeKeepsTheFilterAndRelearnForgets(t *testing.T) {
	shape := engine.Shape{Taps: 1}
	learner := &scripted{shape: shape, forgets: make(chan struct{}, 9), script: func(int, audio.Block, []bool) *engine.Filter {
		return gainFilter(shape, 1)
	}}
	s := newSeparator(t, stream.Config{Engine: learner.engine})
	for i, stage := range []struct {
		act  func()
		want stream.LearnerStats
	}{
		{func() {}, stream.LearnerStats{Filters: 2, Settled: true}},
		{func() { s.Freeze(true) }, stream.LearnerStats{Filters: 2, Settled: true, Frozen: true}},
		{s.Relearn, stream.LearnerStats{Filters: 2, Frozen: true}},
		{func() { s.Freeze(false) }, stream.LearnerStats{Filters: 4, Settled: true}},
	} {
		stage.act()
		push(s, hiss(2, 2*testStep), testStep)
		awaitSteps(t, s, int64(2*i+2))
		got := s.Stats().Learner
		if (stream.LearnerStats{Filters: got.Filters, Settled: got.Settled, Frozen: got.Frozen}) != stage.want {
			t.Errorf("stage %d: got %+v, want %+v", i, got, stage.want)
		}
	}
	if len(learner.forgets) != 1 {
		t.Errorf("the learner forgot %d times", len(learner.forgets))
	}
}

func TestControlsAndCloseAreSafeDuringProcess(t *testing.T) {
	for _, live := range []bool{false, true} {
		s := newSeparator(t, stream.Config{Engine: echoing(), Live: live})
		mics := hiss(2, 12*testStep)
		var wg sync.WaitGroup
		wg.Go(func() {
			for i := 0; s.Stats().Frames < 6*testStep; i++ {
				s.Freeze(i%2 == 0)
				time.Sleep(100 * time.Microsecond)
			}
			s.Close()
		})
		push(s, mics, 160)
		wg.Wait()
		push(s, mics, 160)
		if got := s.Stats().Frames; got != 24*testStep {
			t.Errorf("live %v: processed %d frames", live, got)
		}
	}
}

func TestStatsGiveLevelsAndNoticeIdenticalChannels(t *testing.T) {
	shape := engine.Shape{Taps: 1}
	s := newSeparator(t, stream.Config{Engine: constant(shape, gainFilter(shape, 0.5))})
	push(s, audio.NewBlock(2, 100), 100)
	if s.Stats().Identical {
		t.Error("silence counts as identical channels")
	}
	mics := hiss(2, 4*testStep)
	push(s, audio.Block{mics[0], mics[0]}, 160)
	stats := s.Stats()
	if !stats.Identical || math.Abs(stats.MicLevels[1]-0.1) > 0.01 || math.Abs(stats.Tracks[1].Level-0.05) > 0.005 {
		t.Errorf("got %+v", stats)
	}
	push(s, mics, 160)
	if s.Stats().Identical {
		t.Error("different channels count as identical")
	}
}
