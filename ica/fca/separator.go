package fca

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A separator turns frames into outputs, a hop at a time: the tracks, then unowned sound.
type separator struct {
	// It only reads these.
	plan  *plan
	scene *scene
	eStep *eStep // It has had the frame that is being filtered, or one just before.

	wiener *wiener

	filtered      *frame
	transform     *stft.Transform
	outputs       []output
	one           plane.Set // A complex number.
	tone, ownTone []float32 // The gains that leave room tone: at all microphones, and at one.
	nearest       int       // The track for unowned sound.
}

// An output is one channel's overlap-add.
type output struct {
	spectrum plane.Set
	filled   bool
	sums     []float32 // The first hop is complete.
	ringing  int       // Samples of sums that may not be zero.

	treble [mostMics]float32 // How much of each microphone it has at the top of the band.
}

func newSeparator(known *scene, e *eStep) *separator {
	p := known.plan
	s := &separator{
		plan: p, scene: known, eStep: e, wiener: newWiener(p), transform: stft.New(p.size),
		outputs: make([]output, p.spec.MostTracks+1), one: plane.NewSet(2, p.bins), tone: plane.New(p.bins), ownTone: plane.New(p.bins),
	}
	for i := range s.outputs {
		s.outputs[i] = output{spectrum: plane.NewSet(2, p.bins), sums: make([]float32, len(p.synthesis))}
	}
	return s
}

// separate takes what an analyser returns, and completes a hop of each output.
func (s *separator) separate(f *frame, updated bool) {
	s.filtered = f
	if f != nil {
		if updated {
			s.wiener.design(f, s.scene, s.eStep)
		}
		s.share()
	}
	for i := range s.outputs {
		s.synthesise(&s.outputs[i])
	}
}

// share fills the outputs' spectra.
func (s *separator) share() {
	s.wiener.solve(s.filtered)
	unowned, lead := &s.outputs[len(s.outputs)-1], s.lead()
	for _, src := range s.wiener.active[noiseSlot+1:] {
		to, mic := unowned, s.scene.sounding(lead)
		if src.track != noTrack {
			to, mic = &s.outputs[src.track], s.scene.sounding(src)
		}
		s.wiener.extract(s.one, src, mic)
		if s.plan.spec.Postfilter {
			s.wiener.suppress(s.one, src)
		}
		s.give(to, mic)
	}
	s.addRoomTone()
}

// lead returns the source that unowned sound most likely belongs with, and notes its track.
func (s *separator) lead() *source {
	lead := s.scene.all[roomSlot]
	for _, src := range s.scene.placed() {
		if src.state == talker && (lead.state != talker || s.eStep.lately[src.slot] > s.eStep.lately[lead.slot]) {
			lead = src
		}
	}
	if lead.state != talker && len(s.scene.placed()) > 0 {
		lead = s.scene.placed()[0]
	}
	s.nearest = lead.track
	if s.nearest == noTrack {
		s.nearest = max(0, slices.Index(s.scene.reserved, false))
	}
	return lead
}

// addRoomTone keeps a talker's track from falling silent. It passes each cell at no more than the noise's level.
// At a microphone of their own, that is judged there, however loud the others are.
func (s *separator) addRoomTone() {
	toneGain(s.tone, s.scene.floor.Power, s.filtered.power)
	var done uint // Tracks.
	for _, src := range s.scene.placed() {
		if src.state != talker || done>>src.track&1 != 0 {
			continue
		}
		done |= 1 << src.track
		mic, gain := s.scene.sounding(src), s.tone
		x := s.filtered.x.Numbers(mic, mic+1)
		if _, own := src.anchor.own(s.plan.mics); own {
			power := s.one.At(0)
			x.Power(power)
			plane.Affine(power, power, 1/roomToneCap, floor.Silence)
			s.scene.all[noiseSlot].covariance.Diagonal(s.ownTone, mic)
			vec.Mul(s.ownTone, s.ownTone, s.scene.floor.Power)
			gain = toneGain(s.ownTone, s.ownTone, power)
		}
		s.one.SetScaled(x, gain)
		s.give(&s.outputs[src.track], mic)
	}
}

func toneGain(dst, noise, power []float32) []float32 {
	plane.Div(dst, noise, power)
	plane.Clamp(dst, dst, 0, 1)
	plane.Sqrt(dst, dst)
	vec.Scale(dst, dst, roomTone)
	return dst
}

// give adds one, which is a share of a microphone, to an output. Decimated audio lacks the treble, so the
// part that a plain gain gives is left to the converter, which has all of the band.
func (s *separator) give(o *output, mic int) {
	if x := s.filtered.x.Numbers(mic, mic+1); s.plan.factor > 1 {
		var cross, power float32
		for i := range 2 {
			top := x.At(i)[s.plan.bins/2:]
			cross, power = cross+vec.Dot(top, s.one.At(i)[s.plan.bins/2:]), power+vec.Dot(top, top)
		}
		gain := min(max(cross/(power+floor.Silence), 0), 1)
		o.treble[mic] += gain
		s.one.Mix(s.one, x, 1, -gain)
	}
	if o.filled {
		o.spectrum.Mix(o.spectrum, s.one, 1, 1)
	} else {
		o.spectrum.Copy(s.one)
	}
	o.filled = true
}

func (s *separator) synthesise(o *output) {
	if o.ringing > 0 {
		stft.Shift(o.sums, s.plan.hop)
		o.ringing -= s.plan.hop
	}
	if o.filled {
		re, im := o.spectrum.Complex(0)
		im[0] = 0
		s.transform.Synthesise(o.sums, re, im, s.plan.synthesis)
		o.filled, o.ringing = false, len(o.sums)
	}
}

func (s *separator) reset() {
	s.wiener.reset()
	for i := range s.outputs {
		clear(s.outputs[i].sums)
	}
}
