package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// addRoomTone keeps a talker's track from falling silent. It passes each cell at no more than the noise's level.
func (s *separator) addRoomTone() {
	plane.RootRatio(s.tone, s.scene.floor.Power, s.filtered.power, 0, roomTone)
	var done uint // Tracks.
	for _, src := range s.scene.placed() {
		if src.state != talker || done>>src.track&1 != 0 {
			continue
		}
		done |= 1 << src.track
		switch to, mic := &s.outputs[src.track], s.scene.sounding(src); {
		case src.miked():
			s.giveTone(to, mic, s.toneAt(mic))
		case to.filled || to.cleaner != nil:
			s.giveTone(to, mic, s.tone)
		default:
			if s.resting == 0 {
				s.giveTone(&s.common, mic, s.tone)
			}
			s.resting |= 1 << src.track
		}
	}
}

func (s *separator) giveTone(to *output, mic int, gain []float32) {
	s.one.SetScaled(s.filtered.x.Numbers(mic, mic+1), gain)
	to.give(s.one, s.filtered, mic, s.scene.all[noiseSlot])
}

// toneAt returns the gains for someone's own microphone. They are judged there, however loud the others are.
func (s *separator) toneAt(mic int) []float32 {
	power := s.one.At(0)
	s.filtered.x.Numbers(mic, mic+1).Power(power)
	plane.Affine(power, power, 1/roomToneCap, floor.Silence)
	s.scene.all[noiseSlot].covariance.Diagonal(s.ownTone, mic)
	vec.Mul(s.ownTone, s.ownTone, s.scene.floor.Power)
	plane.RootRatio(s.ownTone, s.ownTone, power, 0, roomTone)
	return s.ownTone
}

// spreadTone gives the resting tracks their room tone, once they have been synthesised.
func (s *separator) spreadTone() {
	clear(s.common.sums)
	s.common.synthesise(s.transform)
	for track := range s.plan.spec.MostTracks {
		if s.resting>>track&1 != 0 {
			s.outputs[track].join(&s.common)
		}
	}
	s.resting = 0
	clear(s.common.treble[:])
}
