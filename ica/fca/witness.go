package fca

import (
	"math"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/levels"
)

// A witness tells the level model what the engine knows of each source. Its weights were trained on exactly
// this, so a change here needs new ones.
type witness struct {
	model *levels.Estimator
	delay float32 // Pairs of octaves beyond 10 ms.

	// Of the frame.
	frame       *frame
	scene       *scene
	eStep       *eStep
	active      []*source // But for the noise.
	lead        *source
	unexplained float32

	power, lastPower, noise float32 // Sums over the bins: of this frame, the one before and the noise floor,
	given                   priors  // and by slot of what the filter last gave.

	total, mic []float32 // Scratch.
}

func newWitness(p *plan) *witness {
	network := levels.Live
	if p.spec.Offline {
		network = levels.Offline
	}
	return &witness{
		model: levels.New(network(), slots, p.bins, p.rate/float64(p.size), p.updateSeconds()),
		delay: float32(math.Log2(100*float64(p.delay)/p.rate) / 2), total: plane.New(p.bins), mic: plane.New(p.bins),
	}
}

// hear starts on a frame. By slot, given is the power that the filter gave in the last.
func (w *witness) hear(f *frame, s *scene, e *eStep, active []*source, given plane.Set, unexplained float32) {
	w.frame, w.scene, w.eStep, w.active, w.lead, w.unexplained = f, s, e, active, e.lead(s), unexplained
	w.power, w.lastPower, w.noise = plane.Sum(f.power), w.power, plane.Sum(s.floor.Power)
	clear(w.total)
	for _, src := range active {
		vec.MulAdd(w.total, given.At(src.slot), 1)
		w.given[src.slot] = plane.Sum(given.At(src.slot))
	}
	w.model.Hear(levels.Frame{Power: f.power, NoiseFloor: s.floor.Power, Given: w.total, Mics: s.heard})
}

// estimate sets dst to an active source's power in each bin.
func (w *witness) estimate(dst []float32, src *source, level, given []float32) {
	mic := w.scene.sounding(src)
	w.frame.x.Numbers(mic, mic+1).Power(w.mic)
	w.model.Estimate(dst, src.slot, &levels.Evidence{
		Share: w.eStep.share(src), Fit: w.eStep.mixture.power.At(src.slot), Level: level, Given: given, Mic: w.mic,
		LogVolume: src.logVolume, Context: w.context(src),
	})
}

func (w *witness) context(src *source) levels.Context {
	s, e, k := w.scene, w.eStep, src.slot
	var loudness, energy, given, together, apart float32 // The others', and their shares on its track and on other tracks.
	var next *source                                     // The loudest other place.
	for _, other := range w.active {
		if other == src {
			continue
		}
		if other.state != ambient && (next == nil || e.loudness[other.slot] > e.loudness[next.slot]) {
			next = other
		}
		loudness, energy, given = loudness+e.loudness[other.slot], energy+e.energy[other.slot], given+w.given[other.slot]
		if other.track == src.track {
			together += e.recent[other.slot]
		} else if other.track != noTrack {
			apart += e.recent[other.slot]
		}
	}
	var alike, near float32
	if next != nil && src.state != ambient {
		alike, near = e.envelopes.correlation(src, next), 1/(1+4*src.place.distance(&next.place.position, s.ruler))
	}
	is := func(holds bool) float32 { return float32(indicator(holds)) }
	spread := func(share float32) float32 { return 2 * sqrt(share) }
	part := func(own, rest float32) float32 { return own / (own + rest + floor.Silence) }
	far := func(distance float32) float32 { return part(distance, 0.1) }
	return levels.Context{
		// How much it sounds.
		spread(e.now[k]), spread(e.recent[k]), spread(e.lately[k]), src.presence, src.speech, is(e.echoOf[k] != nil),
		spread(part(e.loudness[k], float32(e.peak))), spread(part(e.loudness[k], float32(e.peaks[k]))),
		// What it is.
		is(k == roomSlot), is(src.state == candidate), is(src.state == nonSpeech), is(src.fixed), is(src.track == noTrack),
		is(src.state != ambient && src.closeMic != people.NoMic), part(1, float32(src.spoken)), float32(src.leading.Value), float32(src.echoing.Value),
		far(src.strayed(s.ruler)), far(src.scatter), far(src.roaming),
		// How it stands among the others.
		spread(part(e.loudness[k], loudness)), spread(part(e.energy[k], energy)), spread(part(w.given[k], given)),
		is(src.track == w.lead.track), spread(together), spread(apart), 2 * alike, 2 * near,
		// The frame and the scene.
		w.unexplained, spread(e.recent[noiseSlot]), spread(e.recent[roomSlot]), 2 * part(w.power, w.lastPower), spread(spread(part(w.noise, w.power))),
		2 * float32(s.prospects.density.Value), spread(float32(s.talkers())) / 2, 4 / float32(max(2, s.heard)), w.delay,
	}
}

func (w *witness) reset() {
	w.model.Reset()
	w.power = 0
}
