package fca

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// A separator turns frames into outputs, a hop at a time.
type separator struct {
	// It only reads these.
	plan  *plan
	scene *scene
	eStep *eStep        // It has had the frame that is being filtered, or one just before.
	mics  *stft.History // What that was cut from. Nil offline.

	wiener *wiener

	filtered      *frame
	transform     *stft.Transform
	outputs, more []output  // The tracks and what follows them, and only the latter.
	one, rest     plane.Set // A complex number each.
	tone, ownTone []float32 // The gains that leave room tone: at all microphones, and at one.
	common        output    // The room tone of the tracks that have nothing else, which spares each a transform,
	resting       uint      // and a bit for each of those.
	nearest       int       // The track for unowned sound.

	selecting, following bool // Somebody asks for the foreground, and for a person.
}

func newSeparator(known *scene, e *eStep, mics *stft.History) *separator {
	p := known.plan
	s := &separator{
		plan: p, scene: known, eStep: e, mics: mics, wiener: newWiener(p), transform: stft.New(p.size),
		common: newOutput(p), outputs: make([]output, p.spec.MostTracks+moreOutputs),
		one: plane.NewSet(2, p.bins), rest: plane.NewSet(2, p.bins), tone: plane.New(p.bins), ownTone: plane.New(p.bins),
	}
	s.more = s.outputs[p.spec.MostTracks:]
	for i := range s.outputs {
		s.outputs[i] = newOutput(p)
		if extra := i - p.spec.MostTracks; p.spec.Denoise > 0 && !p.spec.Offline && extra != unownedOutput && extra != asideOutput {
			s.outputs[i].cleaner = newCleaner(p)
		}
	}
	return s
}

// separate takes what an analyser returns, and completes a hop of each output.
func (s *separator) separate(f *frame, updated bool) {
	s.filtered = f
	if f != nil {
		if updated && s.wiener.outdated(s.eStep) {
			s.wiener.design(f, s.scene, s.eStep)
		}
		s.share()
	}
	for i := range s.outputs {
		o, aside := &s.outputs[i], &s.more[asideOutput]
		if i >= s.plan.spec.MostTracks {
			aside = nil
		}
		if o.cleaner != nil {
			s.clean(o, aside, updated)
		}
		o.synthesise(s.transform)
	}
	if s.resting != 0 {
		s.spreadTone()
	}
}

// share fills the outputs' spectra.
func (s *separator) share() {
	s.wiener.solve(s.filtered)
	unowned, lead := &s.more[unownedOutput], s.lead()
	if s.plan.spec.Denoise > 0 { // The model must hear it with the rest of its word.
		unowned = &s.outputs[s.nearest]
		s.setNoiseAside(s.scene.sounding(lead))
	}
	for _, src := range s.wiener.active[noiseSlot+1:] {
		to, mic := unowned, s.scene.sounding(lead)
		if src.track != noTrack {
			to, mic = &s.outputs[src.track], s.scene.sounding(src)
		}
		s.wiener.extract(s.one, src, mic)
		if s.plan.spec.Postfilter {
			s.wiener.suppress(s.one, src)
		}
		to.give(s.one, s.filtered, mic, src)
		if s.selecting {
			s.choose(src, lead, mic)
		}
	}
	s.addRoomTone()
	if s.selecting {
		s.addSelectedTone()
	}
}

func (s *separator) setNoiseAside(mic int) {
	share := s.filtered.x.Numbers(mic, mic+1)
	if !s.wiener.onlyNoise() {
		share = s.one
		s.wiener.project(share, s.scene.all[noiseSlot], mic)
	}
	s.more[asideOutput].add(share, s.filtered, mic)
}

// lead returns the source that unowned sound most likely belongs with, and notes its track.
func (s *separator) lead() *source {
	lead := s.eStep.lead(s.scene)
	s.nearest = lead.track
	if s.nearest == noTrack {
		s.nearest = max(0, slices.Index(s.scene.reserved, false))
	}
	return lead
}

func (s *separator) reset() {
	s.wiener.reset()
	for i := range s.outputs {
		s.outputs[i].reset()
	}
}
