package fca

import (
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A judge follows who sounds from one frame to the next.
type judge struct {
	*mixture
	now, recent, lately priors  // Of this frame, and with two memories.
	keep, keepLately    float32 // In each frame.

	energy  [slots]float32 // In the band of this frame.
	clatter level.Peak
}

func newJudge(s *scene) *judge {
	keep := func(memory float64) float32 { return float32(level.Decay(s.judgeSeconds(), memory)) }
	return &judge{mixture: newMixture(s), keep: keep(priorSeconds), keepLately: keep(latelySeconds)}
}

// hear divides a frame among all sources.
func (j *judge) hear(f *frame) {
	j.fit(f, j.sources)
	j.now = j.recent
	j.estimate(&j.now, j.sources)
	for slot, src := range j.all {
		if src.state == vacant {
			j.now[slot], j.recent[slot], j.lately[slot] = 0, 0, 0
		}
		j.recent[slot] = j.keep*j.recent[slot] + (1-j.keep)*j.now[slot]
		j.lately[slot] = j.keepLately*j.lately[slot] + (1-j.keepLately)*j.now[slot]
	}
	j.divide(&j.now, j.sources)
	j.followClatter(f)
}

// hearSilence stands for hear when the frame is digital silence.
func (j *judge) hearSilence() { j.now, j.recent, j.lately = priors{}, priors{}, priors{} }

func (j *judge) sounds(src *source) bool { return j.recent[src.slot] > speakingShare }

// speaks is like sounds, but leaves out the echoes of clatter, which fit a talker about as well.
func (j *judge) speaks(src *source) bool {
	return j.sounds(src) && float64(j.energy[src.slot]) > overClatter*float64(j.clatter)
}

// strangeness returns how far the room's share counts as a sound of its own. Beside a known source it is only
// their echo. Alone, it is someone or something that has not been located.
func (j *judge) strangeness() float32 {
	var known float32
	for _, src := range j.placed() {
		if !src.fixed { // A fixed source's covariance accounts for its echo.
			known += j.lately[src.slot]
		}
	}
	if j.recent[roomSlot] < leastActive && known > 0 {
		return 0
	}
	return max(0, 1-roomDrop*known/(j.recent[roomSlot]+1e-6))
}

// overlapping reports whether more than one source has lately had a good share of the sound.
func (j *judge) overlapping() bool {
	sounding := 0
	for _, src := range j.placed() {
		if j.lately[src.slot] > overlapShare && src.track != noTrack {
			sounding++
		}
	}
	return sounding > 1
}

// followClatter notes the power of things, and lets it fade as their echoes do.
func (j *judge) followClatter(f *frame) {
	var power float32
	for _, src := range j.sources {
		if j.energy[src.slot] = vec.Dot(j.share.At(src.slot)[j.bandFrom:j.bandTo], f.power[j.bandFrom:]); src.state == thing {
			power += j.energy[src.slot]
		}
	}
	j.clatter.Follow(float64(power), level.Decay(j.judgeSeconds(), clatterSeconds))
}
