package stream_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

// dealerHop is how many frames a dealer keeps its gains. It divides neither a tick nor a step.
const dealerHop = 48

// A dealer is an engine that is no linear filter. It shares out the first microphone among its tracks,
// and gives another of them the greatest share in every hop.
type dealer struct {
	busy    int                              // Tracks that get a share. The rest are silent.
	known   bool                             // It says that those speak.
	spoil   func(frame int, out audio.Block) // If set, it has the last word on each call's tracks.
	aside   float32                          // The share of the microphone that it sets aside.
	unowned float32                          // The share that it gives to no track.
	name    func(tick int, v *engine.Voices) // If set, it has the last word on each tick's voices.

	// Of the audio path.
	frame, ticks, resets int
	gain                 float32 // From the model.
	usable               [][]bool
	held, played         []bool // [tick]
	record               bool

	mu      sync.Mutex
	steps   []engine.Step // Without their audio.
	forgets int
}

// dealerGain is what a dealer learns from a step.
func dealerGain(step int64) float32 { return 1 - float32(step%4+1)/16 }

// share returns a track's part of a frame.
func (d *dealer) share(track, frame int) float32 {
	switch {
	case track >= d.busy:
		return 0
	case track == frame/dealerHop%d.busy:
		return 0.5 + 0.5/float32(d.busy)
	}
	return 0.5 / float32(d.busy)
}

func (d *dealer) engine() engine.Engine {
	return func(spec engine.Spec) (engine.Halves, error) {
		d.gain = 1
		return engine.Halves{Trainer: d, Processor: d, Tracks: spec.MostTracks}, nil
	}
}

func (d *dealer) NewModel() engine.Model { return new(float32) }

func (d *dealer) Train(dst engine.Model, step *engine.Step) engine.Outcome {
	if d.record {
		d.mu.Lock()
		defer d.mu.Unlock()
		seen := *step
		seen.Mics, seen.Usable = nil, slices.Clone(step.Usable)
		d.steps = append(d.steps, seen)
	}
	*dst.(*float32) = dealerGain(step.Number)
	return engine.Learned
}

func (d *dealer) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgets++
}

func (d *dealer) Prepare(c *engine.Conditions) {
	if d.record {
		d.usable = append(d.usable, slices.Clone(c.Usable))
		d.held, d.played = append(d.held, c.Hold), append(d.played, c.Played)
	}
}

func (d *dealer) Process(dst *engine.Output, mics audio.Block) {
	start, tracks := d.frame, dst.Tracks
	for at := 0; at < mics.Frames(); {
		n := min(mics.Frames()-at, dealerHop-d.frame%dealerHop)
		for k, samples := range tracks[:d.busy] {
			vec.Scale(samples[at:at+n], mics[0][at:], d.gain*d.share(k, d.frame))
		}
		at, d.frame = at+n, d.frame+n
	}
	for _, samples := range tracks[d.busy:] {
		clear(samples)
	}
	vec.MulAdd(dst.Aside, mics[0], d.aside)
	vec.MulAdd(dst.Unowned, mics[0], d.unowned)
	if d.spoil != nil {
		d.spoil(start, tracks)
	}
}

func (d *dealer) EndTick(v *engine.Voices) {
	v.Known = d.known
	for k := range v.Speaking {
		v.Speaking[k] = k < d.busy
	}
	if d.name != nil {
		d.name(d.ticks, v)
	}
	d.ticks++
}

func (d *dealer) EndStep(model engine.Model) (spare engine.Model) {
	if model != nil {
		d.gain = *model.(*float32)
	}
	return model
}

func (d *dealer) Reset() { d.resets++ }

// heard returns the steps that the Trainer has had, and how often it forgot.
func (d *dealer) heard(t *testing.T, s *stream.Separator) ([]engine.Step, int) {
	t.Helper()
	awaitSteps(t, s, s.Stats().Frames/testStep)
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.steps, d.forgets
}

func TestAnEngineMayChangeItsGainEveryHopAndHaveMoreTracksThanMicrophones(t *testing.T) {
	mics := talk(2, 6*testStep)
	for _, block := range []int{1, 61, testStep + 1} {
		d := &dealer{busy: 5}
		s := newSeparator(t, stream.Config{Engine: d.engine(), Mics: 2, Sources: 5})
		tracks := push(s, mics, block)
		for k, track := range tracks {
			for i := s.Latency(); i < len(track); i++ {
				gain := float32(1)
				if step := int64(i / testStep); step >= 2 {
					gain = dealerGain(step - 2)
				}
				if want := gain * d.share(k, i) * mics[0][i-s.Latency()]; track[i] != want {
					t.Fatalf("blocks of %d: frame %d of track %d is %v, want %v", block, i, k, track[i], want)
				}
			}
		}
	}
}

func TestExtraTracksAreOnlyForAnEngineThatIsNotLinear(t *testing.T) {
	whole := newSeparator(t, stream.Config{Engine: (&dealer{}).engine(), Mics: 2, ExtraTracks: true})
	linear := newSeparator(t, stream.Config{Engine: constant(engine.Shape{Taps: 1}, nil), Mics: 2, ExtraTracks: true})
	if whole.Tracks() != stream.MaxSources || linear.Tracks() != 2 {
		t.Errorf("got %d and %d tracks", whole.Tracks(), linear.Tracks())
	}
}

func TestHalvesThatBreakTheContractAreRefused(t *testing.T) {
	for _, halves := range []engine.Halves{{Tracks: 1}, {Tracks: 3}, {Tracks: 2, Latency: 161}, {Tracks: 2, Latency: -1}, {Tracks: 2, Foresight: testStep}} {
		halves.Trainer, halves.Processor = &dealer{}, &dealer{}
		e := func(engine.Spec) (engine.Halves, error) { return halves, nil }
		if _, err := stream.New(stream.Config{Engine: e, Rate: testRate, Mics: 2, Sources: 2}); err == nil {
			t.Errorf("%+v was accepted", halves)
		}
	}
}

func TestTheTrainerIsToldOfDamagedAndSkippedSteps(t *testing.T) {
	d := &dealer{busy: 2, record: true}
	s := newSeparator(t, stream.Config{Engine: d.engine()})
	mics := talk(2, 8*testStep)
	mics[1][2*testStep+9] = float32(math.NaN())
	for step := range 8 {
		s.Freeze(step == 4 || step == 5)
		push(s, mics.Slice(nil, step*testStep, (step+1)*testStep), 160)
	}
	steps, _ := d.heard(t, s)
	if len(steps) != 6 {
		t.Fatalf("it heard %+v", steps)
	}
	for i, number := range []int64{0, 1, 2, 3, 6, 7} {
		got := steps[i]
		if got.Number != number || got.Damaged != (number == 2) {
			t.Errorf("step %d came as %+v", number, got)
		}
	}
}

func TestTheProcessorIsToldOfAMutedMicrophoneBeforeTheTrainer(t *testing.T) {
	const burst = 12*testStep + 100
	d := &dealer{busy: 2, record: true}
	s := newSeparator(t, stream.Config{Engine: d.engine(), Mics: 3, Sources: 2})
	mics := talk(3, 20*testStep)
	vec.Scale(mics[2][burst:], hiss(1, mics.Frames())[0], 3)
	push(s, mics, 160)
	tick := slices.IndexFunc(d.usable, func(usable []bool) bool { return !usable[2] })
	if late := tick*160 - burst; late < 0 || late > testRate/30 || slices.ContainsFunc(d.usable[tick:], func(u []bool) bool { return !u[0] || u[2] }) {
		t.Errorf("the noisy microphone was left out %d frames after it began, or not for good", late)
	}
	if steps, _ := d.heard(t, s); !slices.Equal(steps[len(steps)-1].Usable, []bool{true, true, false}) {
		t.Errorf("the last step was %+v", steps[len(steps)-1])
	}
}

func TestWithForesightAMicrophoneIsLeftOutOnlyOnceItsNoiseArrives(t *testing.T) {
	const burst, foresight = 12*testStep + 100, 8 * testStep
	d := &dealer{busy: 2, record: true}
	s := newSeparator(t, stream.Config{Mics: 3, Sources: 2, Offline: true, Engine: func(engine.Spec) (engine.Halves, error) {
		return engine.Halves{Trainer: d, Processor: d, Tracks: 2, Foresight: foresight}, nil
	}})
	mics := talk(3, 24*testStep)
	vec.Scale(mics[2][burst:], hiss(1, mics.Frames())[0], 3)
	push(s, mics, 160)
	tick := slices.IndexFunc(d.usable, func(usable []bool) bool { return !usable[2] })
	if late := tick*160 - burst - foresight; late < -testStep || late > testStep {
		t.Errorf("the noisy microphone was left out %d frames after its noise arrived", late)
	}
}

func TestAnEngineThatPutsOutGarbageIsResetAndNothingIsLostAfterwards(t *testing.T) {
	const failure = 3*testStep + 7
	mics := talk(2, 8*testStep)
	want := push(newSeparator(t, stream.Config{Engine: (&dealer{busy: 2}).engine()}), mics, 160)
	for _, garbage := range []float32{float32(math.NaN()), float32(math.Inf(1)), -1e30} {
		d := &dealer{busy: 2, spoil: func(frame int, out audio.Block) {
			if at := failure - frame; at >= 0 && at < out.Frames() {
				out[1][at] = garbage
			}
		}}
		s := newSeparator(t, stream.Config{Engine: d.engine()})
		got := push(s, mics, 160)
		if _, forgets := d.heard(t, s); d.resets != 1 || forgets != 1 || s.Stats().Learner.Resets != 1 {
			t.Errorf("%v: %d resets, forgot %d times, %+v", garbage, d.resets, forgets, s.Stats().Learner)
		}
		want[1][failure] = 0
		if !sameAudio(got, want) {
			t.Errorf("%v changed more than its own sample", garbage)
		}
	}
}

func TestAnEngineThatKnowsWhoSpeaksDecidesTheTurns(t *testing.T) {
	s := newSeparator(t, stream.Config{Engine: (&dealer{busy: 3, known: true}).engine(), Mics: 2, ExtraTracks: true})
	push(s, audio.NewBlock(2, testRate), 160)
	want := []stream.Change{{Track: 0, Speaking: true}, {Track: 1, Speaking: true}, {Track: 2, Speaking: true}}
	if got := s.Changes(nil); !slices.Equal(got, want) || len(s.Changes(nil)) > 0 {
		t.Errorf("got %+v, want once %+v", got, want)
	}
}

func TestSoundThatIsSetAsideIsNotPutBack(t *testing.T) {
	mics := talk(2, 8*testStep)
	left := func(aside bool) float64 {
		d := &dealer{known: true}
		if aside {
			d.aside = 1
		}
		track := push(newSeparator(t, stream.Config{Engine: d.engine()}), mics, 160)[0]
		return 10 * math.Log10(float64(vec.Dot(track, track)/vec.Dot(mics[0], mics[0]))+1e-12)
	}
	if dropped, aside := left(false), left(true); dropped < -3 || aside > -100 {
		t.Errorf("%.1f dB is put back of what was dropped, and %.1f dB of what was set aside", dropped, aside)
	}
}

func TestATurnEndsWhenItsTrackPassesToAnotherTalkerAndMergesAreTold(t *testing.T) {
	merge := stream.Merge{Talker: 2, Into: 1}
	d := &dealer{busy: 1, known: true, name: func(tick int, v *engine.Voices) {
		v.Talkers[0] = engine.Talker(1 + tick/50)
		if tick == 80 {
			v.Merge = merge
		}
	}}
	s := newSeparator(t, stream.Config{Engine: d.engine()})
	push(s, audio.NewBlock(2, 99*160), 160)
	var got []engine.Talker
	for _, c := range s.Changes(nil) {
		got = append(got, c.Talker)
	}
	if merges := s.Merges(nil); !slices.Equal(got, []engine.Talker{1, 1, 2}) || !slices.Equal(merges, []stream.Merge{merge}) {
		t.Errorf("turns start and end for %v, and the merges are %v", got, merges)
	}
}

func TestTheProcessorIsToldToHoldWhileFrozenOrDamaged(t *testing.T) {
	const tick, damaged = testRate / 100, 2*testStep + 9
	mics := talk(2, 7*testStep)
	mics[1][damaged] = float32(math.NaN())
	for _, offline := range []bool{false, true} {
		d := &dealer{busy: 2, record: true}
		s := newSeparator(t, stream.Config{Engine: d.engine(), Offline: offline})
		for step := range 7 {
			s.Freeze(step == 5)
			push(s, mics.Slice(nil, step*testStep, (step+1)*testStep), tick)
		}
		for i, held := range d.held {
			if at := i * tick; held != (!offline && (at > damaged && at < 3*testStep || at/testStep == 5)) {
				t.Errorf("offline %v: Hold is %v at frame %d", offline, held, at)
			}
		}
	}
}

func TestRelearnResetsBothHalvesUnlessOffline(t *testing.T) {
	for offline, want := range map[bool]int{false: 1, true: 0} {
		d := &dealer{busy: 2}
		s := newSeparator(t, stream.Config{Engine: d.engine(), Offline: offline})
		s.Relearn()
		push(s, talk(2, 3*testStep), 160)
		if _, forgets := d.heard(t, s); d.resets != want || forgets != want || s.Stats().Learner.Resets != 0 {
			t.Errorf("offline %v: %d resets, forgot %d times, %+v", offline, d.resets, forgets, s.Stats().Learner)
		}
	}
}

func TestTheProcessorIsToldOnceTheReferenceHasPlayed(t *testing.T) {
	d := &dealer{busy: 2, record: true}
	input := append(talk(2, 3*testRate), make([]float32, 3*testRate))
	copy(input[2][testRate:2*testRate], hiss(1, testRate)[0])
	push(newSeparator(t, stream.Config{Engine: d.engine(), Mics: 2, References: 1}), input, 160)
	if first := slices.Index(d.played, true); first < 100 || first > 150 || slices.Contains(d.played[first:], false) {
		t.Errorf("Played is first set in tick %d, or does not last", first)
	}
}

func TestTheProcessorMaySayThatItHasSettled(t *testing.T) {
	for _, known := range []bool{false, true} {
		d := &dealer{busy: 2, known: known, name: func(_ int, v *engine.Voices) { v.Settled = true }}
		s := newSeparator(t, stream.Config{Engine: d.engine()})
		push(s, talk(2, 160), 160)
		if s.Stats().Learner.Settled != known {
			t.Errorf("known %v: got %+v", known, s.Stats().Learner)
		}
	}
}

func TestALearnerHearsSilenceForADamagedStep(t *testing.T) {
	var heard []bool
	learner := &scripted{shape: engine.Shape{Taps: 1}, script: func(_ int, mics audio.Block, _ []bool) *engine.Filter {
		heard = append(heard, vec.Peak(mics[0]) > 0)
		return nil
	}}
	s := newSeparator(t, stream.Config{Engine: learner.engine})
	mics := talk(2, 3*testStep)
	mics[1][testStep+9] = float32(math.NaN())
	push(s, mics, 160)
	awaitSteps(t, s, 3)
	if !slices.Equal(heard, []bool{true, false, true}) {
		t.Errorf("it heard sound in steps %v", heard)
	}
}
