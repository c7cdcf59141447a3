package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// An eStep is the expectation step: it shares each frame among the sources, and follows who sounds from one
// frame to the next. It changes no source.
type eStep struct {
	mixture             *mixture
	now, recent, lately priors  // Of this frame, and with two memories.
	keep, keepLately    float32 // In each frame.
	power               float32 // Of the last frame that it shared out,
	coasted             bool    // and whether that stands for the latest.

	// By slot.
	energy, loudness [slots]float32 // In the band of this frame, and summed over the last few.
	echoOf           [slots]*source // A louder place whose words it has, or nil.
	envelopes        envelopes

	// The greatest loudness: anyone's now and in the last phrase, and by slot each one's own in the last turns.
	loudest             float32
	peak                level.Peak
	peaks               [slots]level.Peak
	keepPeak, keepPeaks float64

	others []*source // Scratch.
}

func newEStep(p *plan) *eStep {
	keep := func(memory float64) float64 { return level.Decay(p.updateSeconds(), memory) }
	return &eStep{
		mixture: newMixture(p, leastHeeded), envelopes: newEnvelopes(p), others: make([]*source, 0, slots),
		keepPeak: keep(phraseSeconds), keepPeaks: keep(exchangeSeconds), keep: float32(keep(priorSeconds)), keepLately: float32(keep(syllableSeconds)),
	}
}

// run takes the arguments of mixture.fit.
func (e *eStep) run(f *frame, sources []*source, noiseFloor []float32, usableMics int) {
	e.mixture.fit(f, sources, noiseFloor, usableMics)
	now := e.recent
	e.mixture.estimate(&now, sources)
	e.mixture.localise(&now, sources)
	e.power = plane.Sum(f.power)
	e.follow(f, now, sources)
	e.coasted = false
}

// coast is like run, but keeps the shares of the last frame.
func (e *eStep) coast(f *frame, sources []*source) {
	e.follow(f, e.now, sources)
	e.coasted = true
}

// follow takes a frame's priors.
func (e *eStep) follow(f *frame, now priors, sources []*source) {
	recent, lately := e.recent, e.lately
	e.now, e.recent, e.lately = priors{}, priors{}, priors{} // That clears the vacant slots.
	for _, src := range sources {
		k := src.slot
		e.now[k], e.recent[k], e.lately[k] = now[k], e.keep*recent[k]+(1-e.keep)*now[k], e.keepLately*lately[k]+(1-e.keepLately)*now[k]
	}
	e.measure(f, sources)
}

// besideLead returns the greatest share of a place that is not on the leading one's track.
func (e *eStep) besideLead(s *scene) (share float32) {
	lead := e.lead(s)
	for _, src := range s.placed() {
		if src.track != lead.track {
			share = max(share, e.now[src.slot], e.recent[src.slot])
		}
	}
	return share
}

// measure follows each source's energy.
func (e *eStep) measure(f *frame, sources []*source) {
	vec.Scale(e.loudness[:], e.loudness[:], e.keepLately)
	for _, src := range sources {
		e.energy[src.slot] = vec.Dot(e.mixture.band.of(e.share(src)), e.mixture.band.of(f.power))
		e.loudness[src.slot] += e.energy[src.slot]
		e.peaks[src.slot].Follow(float64(e.loudness[src.slot]), e.keepPeaks)
	}
	e.loudest = slices.Max(e.loudness[:])
	e.peak.Follow(float64(e.loudest), e.keepPeak)
	placed := sources[firstTalker:]
	e.envelopes.follow(placed, &e.energy)
	for _, src := range placed {
		e.echoOf[src.slot] = e.envelopes.leader(src, placed)
	}
}

// runOnSilence stands for run when the frame is digital silence.
func (e *eStep) runOnSilence() {
	e.now, e.recent, e.lately, e.power, e.coasted = priors{}, priors{}, priors{}, 0, false
}

// expect gives a new source a share to start from.
func (e *eStep) expect(src *source) { e.recent[src.slot] = speakingShare / 2 }

func (e *eStep) forget(slot int) {
	e.peaks[slot] = 0
	e.envelopes.forget(slot)
}

// share returns a source's part of each cell of the last frame.
func (e *eStep) share(src *source) []float32 { return e.mixture.share.At(src.slot) }

// gain returns the bits for each cell by which one source improves the likelihood of the last frame.
func (e *eStep) gain(of *source, sources []*source) float32 {
	e.others = e.others[:0]
	for _, src := range sources {
		if src != of {
			e.others = append(e.others, src)
		}
	}
	without := e.now
	without[roomSlot] += e.now[of.slot]
	e.mixture.estimate(&without, e.others)
	return e.mixture.logLikelihood(&e.now, sources) - e.mixture.logLikelihood(&without, e.others)
}

func (e *eStep) sounds(src *source) bool { return e.recent[src.slot] > speakingShare }

// leads reports whether a source sounds, and is the loudest place.
func (e *eStep) leads(src *source) bool {
	return e.sounds(src) && e.loudness[src.slot] == slices.Max(e.loudness[firstTalker:])
}

// lead returns the talker who has lately had most of the sound, or else any place, or the room.
func (e *eStep) lead(s *scene) *source {
	lead := s.all[roomSlot]
	for _, src := range s.placed() {
		if lead.state == ambient || src.state == talker && (lead.state != talker || e.lately[src.slot] > e.lately[lead.slot]) {
			lead = src
		}
	}
	return lead
}

// soundsItself is like sounds, but leaves out a place that only fits another's echoes, or the babble in a pause.
// A quiet talker has never been louder, and so is measured only against the present.
func (e *eStep) soundsItself(src *source) bool {
	greatest := max(e.loudest, float32(min(e.peak, e.peaks[src.slot])))
	return e.sounds(src) && e.echoOf[src.slot] == nil && (src.closeMic != people.NoMic || e.loudness[src.slot] > faintShare*greatest)
}

func (e *eStep) speaks(src *source) bool {
	return src.speech > leastSpeech && src.voiced > -speechEnough && e.soundsItself(src)
}

// unexplained returns how far the room's share counts as a sound of its own. Beside a placed source it is only
// their echo. Alone, it is someone or something that has not been located.
func (e *eStep) unexplained(placed []*source) float32 {
	var known float32
	for _, src := range placed {
		known += e.lately[src.slot]
	}
	return max(0, 1-roomDrop*known/(e.recent[roomSlot]+1e-6))
}

// overlapping reports whether more than one placed source has lately had a good share of the sound.
func (e *eStep) overlapping(placed []*source) bool {
	sounding := 0
	for _, src := range placed {
		if e.lately[src.slot] > speakingShare && src.track != noTrack && e.echoOf[src.slot] == nil {
			sounding++
		}
	}
	return sounding > 1
}
