package fca

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A separator turns decimated microphones into outputs, a hop at a time: the tracks, then unowned sound.
type separator struct {
	*listener
	wiener *wiener

	// The frame that is being filtered, and its judge. Live, they are the listener's.
	filtered *frame
	verdict  *judge

	outputs []output
	hops    int
	sounds  bool      // The last judged frame was more than digital silence.
	one     plane.Set // A complex number.
	tone    []float32 // The gain that leaves room tone.
	nearest int       // The track for unowned sound.
}

// An output is one channel's overlap-add.
type output struct {
	spectrum plane.Set
	filled   bool
	sums     []float32 // The first hop is complete.
	ringing  int       // Samples of sums that may not be zero.
}

func newSeparator(l *listener) *separator {
	s := &separator{
		listener: l, wiener: newWiener(l.scene), filtered: l.frame, verdict: l.judge, outputs: make([]output, len(l.reserved)+1),
		one: plane.NewSet(2, l.bins), tone: plane.New(l.bins),
	}
	if l.ahead > 0 {
		s.filtered, s.verdict = newFrame(l.mics, l.analysis), newJudge(l.scene)
	}
	for i := range s.outputs {
		s.outputs[i] = output{spectrum: plane.NewSet(2, l.bins), sums: make([]float32, len(l.synthesis))}
	}
	return s
}

// process takes any number of samples.
func (s *separator) process(out, mics audio.Block, phase *int) {
	for done := 0; done < mics.Frames(); {
		n := min(mics.Frames()-done, s.hop-*phase)
		s.history.Add(mics, done, n)
		for i := range s.outputs {
			copy(out[i][done:done+n], s.outputs[i].sums[*phase:])
		}
		if done, *phase = done+n, (*phase+n)%s.hop; *phase == 0 {
			s.endHop()
		}
	}
}

func (s *separator) endHop() {
	if s.hops++; s.hops%s.judgeHops == 0 {
		if s.sounds = s.listen(); s.ahead > 0 {
			s.rejudge()
		}
		if s.sounds {
			s.wiener.design(s.filtered, s.verdict)
		}
	} else if s.sounds {
		s.filtered.cut(s.history, s.ahead, s.usable)
	}
	if s.sounds {
		s.share()
	}
	for i := range s.outputs {
		s.synthesise(&s.outputs[i])
	}
}

// rejudge takes the frame that the listener heard a while ago, and has learned more since.
func (s *separator) rejudge() {
	if s.sounds = s.filtered.cut(s.history, s.ahead, s.usable); s.sounds {
		s.verdict.hear(s.filtered)
	} else {
		s.verdict.hearSilence()
	}
}

// share fills the outputs' spectra.
func (s *separator) share() {
	s.wiener.solve(s.filtered)
	unowned, lead := &s.outputs[len(s.outputs)-1], s.lead()
	for _, src := range s.wiener.active {
		switch {
		case src.state == talker:
			s.wiener.extract(s.one, src, s.sounding(src))
			s.outputs[src.track].add(s.one, 1)
		case src.slot == roomSlot:
			s.wiener.extract(s.one, src, s.sounding(lead))
			unowned.add(s.one, roomKept)
		case src.state == candidate:
			s.wiener.extract(s.one, src, s.sounding(lead))
			unowned.add(s.one, 1)
		}
	}
	s.addRoomTone()
}

// lead returns the source that unowned sound most likely belongs with, and notes its track.
func (s *separator) lead() *source {
	lead := s.all[roomSlot]
	for _, src := range s.placed() {
		if src.state == talker && (lead.state != talker || s.verdict.lately[src.slot] > s.verdict.lately[lead.slot]) {
			lead = src
		}
	}
	if c := s.trial.source; c != nil && lead.state != talker {
		s.nearest = s.trackFor(c)
		return c
	}
	s.nearest = max(0, lead.track)
	return lead
}

// addRoomTone keeps a talker's track from falling silent. It passes each cell at no more than the noise's level.
func (s *separator) addRoomTone() {
	plane.Div(s.tone, s.floor.Power, s.filtered.power)
	plane.Clamp(s.tone, s.tone, 0, 1)
	plane.Sqrt(s.tone, s.tone)
	vec.Scale(s.tone, s.tone, roomTone)
	var done uint // Tracks.
	for _, src := range s.placed() {
		if src.state == talker && done>>src.track&1 == 0 {
			done |= 1 << src.track
			mic := s.sounding(src)
			s.one.SetScaled(s.filtered.x.Numbers(mic, mic+1), s.tone)
			s.outputs[src.track].add(s.one, 1)
		}
	}
}

func (o *output) add(x plane.Set, gain float32) {
	if o.filled {
		o.spectrum.Mix(o.spectrum, x, 1, gain)
	} else {
		o.spectrum.Mix(x, x, 0, gain)
	}
	o.filled = true
}

func (s *separator) synthesise(o *output) {
	if o.ringing > 0 {
		stft.Shift(o.sums, s.hop)
		o.ringing -= s.hop
	}
	if o.filled {
		re, im := o.spectrum.Complex(0)
		im[0] = 0
		s.filtered.transform.Synthesise(o.sums, re, im, s.synthesis)
		o.filled, o.ringing = false, len(o.sums)
	}
}

func (s *separator) reset() {
	s.listener.reset()
	s.verdict.hearSilence()
	s.wiener.reset()
	for i := range s.outputs {
		clear(s.outputs[i].sums)
	}
	s.sounds = false
}
