package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/speech"
)

// A melSensor makes the frames that the speech and voice models read, from the loudest microphone.
type melSensor struct {
	analyser *mel.Analyser
	lag      int // Samples by which it stays behind, to be in time with the middle of a long frame.

	mic    int
	energy [mostMics]float32
	keep   float32
}

func newMelSensor(p *plan) *melSensor {
	s := &melSensor{analyser: mel.NewAnalyser(int(math.Round(p.rate))), keep: float32(level.Decay(p.updateSeconds(), syllableSeconds))}
	if p.spec.Offline {
		s.lag = p.size * 3 / 8
	}
	return s
}

// observe appends the frames that end in the last samples of a history.
func (s *melSensor) observe(dst []mel.Frame, history *stft.History, samples int, usable []bool) []mel.Frame {
	for m, ok := range usable {
		x := history.Last(m, samples)
		s.energy[m] = s.keep*s.energy[m] + vec.Dot(x, x)
		if !ok {
			s.energy[m] = 0
		}
	}
	for m := range usable {
		if s.energy[m] > closeLead*s.energy[s.mic] {
			s.mic = m
		}
	}
	frame, rest := s.analyser.Next(history.Last(s.mic, s.lag+samples)[:samples])
	for ; frame != nil; frame, rest = s.analyser.Next(rest) {
		dst = append(dst, *frame)
	}
	return dst
}

func (s *melSensor) reset() {
	s.analyser.Reset()
	s.energy = [mostMics]float32{}
}

// speechDetectors run the speech model on each source's share of the sound, for as long as that has any.
// A talker stands out from babble there, and typing is not hidden by a voice.
type speechDetectors struct {
	bands     *mel.Filterbank
	detectors [slots]*speech.Detector
	idle      [slots]float64 // Seconds since each had a share.
	unheard   [slots]int     // Frames that each has passed over.
	power     []float32
}

func newSpeechDetectors(p *plan) *speechDetectors {
	d := &speechDetectors{bands: mel.NewFilterbank(p.bins, p.rate/float64(p.size)), power: plane.New(p.bins)}
	for slot := range d.detectors {
		d.detectors[slot] = speech.New()
		d.forget(slot)
	}
	return d
}

// follow sets the probability of speech of the room and of each placed source.
func (d *speechDetectors) follow(h *observation, sources []*source, e *eStep) {
	if len(h.mel) == 0 {
		return
	}
	var all, own mel.Frame
	measured := false
	for _, src := range sources[roomSlot:] {
		sounds := e.sounds(src) && (src.slot != roomSlot || e.unexplained(sources[firstTalker:]) > 0)
		if !d.awake(src, sounds, mel.FrameSeconds*float64(len(h.mel))) {
			continue
		}
		frames := d.due(src, h.mel)
		if len(frames) == 0 {
			continue
		}
		if !measured {
			d.bands.Frame(&all, h.frame.power)
			measured = true
		}
		plane.Affine(d.power, e.share(src), 1, maskFloor)
		vec.Mul(d.power, d.power, h.frame.power)
		d.bands.Frame(&own, d.power)
		vec.MulAdd(own[:], all[:], -1) // They are logarithms.
		for _, frame := range frames {
			vec.MulAdd(frame[:], own[:], 1)
			src.speech = d.detectors[src.slot].Step(&frame)
		}
	}
}

// due returns those of an update's frames that a source's detector needs. For a known talker it only times the turns, which need no finer
// steps than the updates, and coarser ones while they plainly speak.
func (d *speechDetectors) due(src *source, frames []mel.Frame) []mel.Frame {
	if !src.confirmed {
		return frames
	}
	unheard := &d.unheard[src.slot]
	if *unheard += len(frames); src.speech > plainSpeech && *unheard < plainStride {
		return nil
	}
	*unheard = 0
	return frames[len(frames)-1:]
}

// awake moves a source's detector on by some seconds, and reports whether it is to run.
func (d *speechDetectors) awake(src *source, sounds bool, seconds float64) bool {
	idle := &d.idle[src.slot]
	if sounds && *idle > pauseSeconds {
		d.detectors[src.slot].Reset()
	}
	*idle += seconds
	if sounds {
		*idle = 0
	}
	if *idle > pauseSeconds {
		src.speech = 0
	}
	return *idle <= pauseSeconds
}

func (d *speechDetectors) forget(slot int) { d.idle[slot] = math.Inf(1) }
