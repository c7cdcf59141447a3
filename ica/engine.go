package ica

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// A live window ends in the past, so a longer one lags further behind a mix that drifts.
	// An offline window is centred on the audio that it filters.
	liveWindow    = 2 * time.Second
	offlineWindow = 4 * time.Second

	// mostHeldSamples bounds the audio that waits for an offline window's second half, to 256 MB.
	// A longer window reaches further back than ahead.
	mostHeldSamples = 64_000_000

	// The work in one step. A warm start seldom needs it all, and the next step does what is left.
	stepIterations  = 3
	stepTolerance   = 1e-3
	stepRefinements = 3
	refineTolerance = 1e-3

	// streamRankFloor is the weakest direction that float32 weights resolve: -80 dB.
	streamRankFloor = 1e-8

	// motionShare bounds the power, beside the first principal component's, that a source spills
	// into other dimensions by moving within a window.
	motionShare = 1e-3

	// gaussianSlope is E[tanh′ y] for a standard Gaussian y. Peaky signals such as speech lie
	// above it and flat ones such as tones below, by more than slopeMargin.
	gaussianSlope = 0.6057
	slopeMargin   = 0.02
)

// FastICA is the [engine.Engine] for instantaneous mixes, in which every microphone hears a source
// at the same moment: electrical mixes, panned stereo and coincident microphones. Its filters have
// one tap and need no look-ahead, so a live stream is delayed only by the 5 ms of its limiter. It
// cannot undo the delays and echoes of a room.
//
// At each step it whitens a sliding window, runs FastICA from the last step's solution, and matches
// what it finds to the sources that it remembers. A source keeps its track, sign and level through
// any pause. The window defaults to 2 s, or 4 s offline.
func FastICA(spec engine.Spec) (engine.Halves, error) { return engine.Linear(spec, NewLearner) }

// NewLearner returns the learner behind [FastICA].
func NewLearner(spec engine.Spec) (engine.Learner, error) {
	length := cmp.Or(spec.Window, liveWindow)
	if spec.Offline {
		length = cmp.Or(spec.Window, offlineWindow)
	}
	frames := int(length.Seconds() * float64(spec.Rate))
	if frames < 2*tileWidth {
		return nil, fmt.Errorf("a window of %v is too short for fastica: use at least %v",
			length, 2*tileWidth*time.Second/time.Duration(spec.Rate))
	}
	l := &learner{
		spec:   spec,
		shape:  engine.Shape{Taps: 1},
		frames: frames,
		window: newWindow(spec.Mics, frames),
		usable: make([]bool, spec.Mics),
	}
	if spec.Offline {
		// A filter starts one step after its window ends, and lasts for one more.
		l.shape.Foresight = (min(frames/2, mostHeldSamples/spec.Mics)/spec.Step + 2) * spec.Step
	}
	l.Forget()
	return l, nil
}

type learner struct {
	spec   engine.Spec
	shape  engine.Shape
	frames int // The window's length.

	window  *window
	usable  []bool      // In the last step.
	last    []component // The last step's solution.
	tracker *tracker
}

func (l *learner) Shape() engine.Shape { return l.shape }

func (l *learner) Forget() {
	l.window.reset()
	l.last = nil
	l.tracker = newTracker(l.spec, l.frames)
}

func (l *learner) Learn(mics audio.Block, usable []bool) *engine.Filter {
	changed := !slices.Equal(usable, l.usable)
	for m := range usable {
		if usable[m] && !l.usable[m] {
			l.window.reset() // It lacks this microphone. The tracker's memory bridges the gap.
		}
	}
	copy(l.usable, usable)
	fresh := l.window.push(mics, usable)
	if fresh > 0 {
		cov := l.window.covariance(usable, maxWindowTiles)
		l.last = l.separate(cov, l.window.covariance(usable, fresh))
		l.tracker.update(l.last, cov, usable)
	}
	if fresh == 0 && (!changed || l.last == nil) {
		return nil
	}
	return l.tracker.filter(usable)
}

// separate returns the independent components of the window, and takes their share out of its
// covariance, cov. latest is the covariance of the last step.
func (l *learner) separate(cov, latest *mat.SymDense) []component {
	white, ok := whiten(cov, slices.Repeat([]float64{1}, l.spec.Mics), l.spec.Tracks, streamRankFloor)
	if !ok {
		return nil
	}
	rotation, slopes, shapes := l.rotate(white)
	if strong := white.strongest(motionShare, l.tracker.present()); shapes.anyShared() && strong.size() < white.size() {
		// Sources that move have filled spare dimensions, and FastICA has mixed those into them.
		white = strong
		rotation, slopes, shapes = l.rotate(white)
	}
	var inverse mat.Dense
	if inverse.Inverse(rotation) != nil {
		return nil
	}
	unmixing := product(rotation, white.forward)

	mixing := product(white.back, &inverse)
	margin := max(slopeMargin, 1/math.Sqrt(float64(l.window.contents().samples))) // A short window is noisier.
	found := make([]component, len(slopes))
	for k, slope := range slopes {
		cov.SymRankOne(cov, -1, white.back.ColView(k))
		found[k] = component{
			gains:      mat.Col(nil, k, mixing),
			structured: math.Abs(slope-gaussianSlope) > margin,
			activity:   mat.Inner(unmixing.RowView(k), latest, unmixing.RowView(k)),
		}
		for j := range k {
			if !found[j].remnant && !found[k].remnant && shapes.oneSound(j, k) {
				found[j].absorb(&found[k])
			}
		}
	}
	return found
}

// rotate returns the matrix that separates the whitened window, and what it saw of the components.
func (l *learner) rotate(white whitening) (rotation *mat.Dense, slopes []float64, shapes envelopes) {
	data := l.window.contents()
	effort := l.window.ring.count() / data.count() // A window that is still filling is cheap, and its start is poor.
	found := search{
		data: data, whitener: white.forward, contrast: LogCosh, tolerance: stepTolerance, iterations: effort * stepIterations,
	}.symmetric(context.Background(), warmStart(white, l.last))

	peaky := make([]bool, len(found.slopes))
	for k, slope := range found.slopes {
		peaky[k] = slope > gaussianSlope+slopeMargin
	}
	rotation, change := found.rotation, math.Inf(1)
	for i := 0; i < effort*stepRefinements && change > refineTolerance; i++ {
		shapes = measureEnvelopes(data, product(rotation, white.forward), peaky)
		rotation, change = shapes.refine(rotation)
	}
	return rotation, found.slopes, shapes
}

// warmStart returns the last solution in the new whitening, completed with principal axes.
// Components that were only noise are left out: a talker who has just begun would fall evenly
// between them, where FastICA is slow to leave.
func warmStart(white whitening, last []component) *mat.Dense {
	n, mics := white.forward.Dims()
	var candidates [][]float64
	for _, c := range last {
		if c.structured && !c.remnant {
			candidates = append(candidates, product(white.forward, mat.NewDense(mics, 1, c.gains)).RawMatrix().Data)
		}
	}
	for k := range n {
		candidates = append(candidates, identity(n, n).RawRowView(k))
	}
	start, rows := mat.NewDense(n, n, nil), 0
	for _, w := range candidates {
		normalize(w)
		deflate(w, start, rows)
		// While a row is missing, at least 1/n of some axis is left.
		if rows < n && floats.Dot(w, w) > 0.5/float64(n) {
			normalize(w)
			start.SetRow(rows, w)
			rows++
		}
	}
	return start
}
