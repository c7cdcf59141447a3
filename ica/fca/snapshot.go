package fca

import (
	"github.com/demix-audio/demix/internal/conduit"
	"github.com/demix-audio/demix/internal/dsp/dereverb"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// A snapshot is what a scene has learned, as plain data.
type snapshot struct {
	floor   []float32 // All zeros until there is one.
	sources [slots]learned

	prospects prospects // Only a scout leaves these.
}

func newSnapshot(p *plan) *snapshot {
	s := &snapshot{floor: plane.New(p.bins)}
	for slot := range s.sources {
		s.sources[slot] = newLearned(p.mics, p.bins)
	}
	return s
}

// take copies one of a scene's sources, and the floor along with the noise.
func (s *snapshot) take(from *scene, slot int) {
	if s.sources[slot].copy(&from.all[slot].learned); slot == noiseSlot && from.floor.Heard() > 1 {
		copy(s.floor, from.floor.Power)
	}
}

// restore makes a listener that has heard nothing know what a snapshot does.
func (l *listener) restore(from *snapshot) {
	if plane.Sum(from.floor) > 0 {
		l.floor.Resume(from.floor)
	}
	for slot, src := range l.all {
		if slot >= firstTalker || from.sources[slot].state == ambient {
			src.copy(&from.sources[slot])
		}
	}
	l.prospects = from.prospects
	l.all[noiseSlot].track, l.all[roomSlot].track = noTrack, noTrack
	l.list()
	for _, src := range l.placed() {
		if src.lastSpoke = -presentSeconds; src.track >= len(l.reserved) {
			src.track = noTrack
		}
	}
	for _, src := range l.placed() {
		if src.track == noTrack {
			l.assign(src)
		}
	}
	l.refreshAll()
}

// A keeper carries snapshots to the listener before it starts, and from it ever after.
type keeper struct {
	*plan
	start *snapshot // For the listener to restore, or nil.
	kept  *conduit.Mailbox[*snapshot]
	dry   *dereverb.Filter // It keeps its own.
}

func newKeeper(p *plan) *keeper {
	return &keeper{
		plan: p, kept: conduit.NewMailbox(func() *snapshot { return newSnapshot(p) }), dry: dereverb.New(p.rate, p.powerOfTwo(liveFrame), p.mics),
	}
}

// follow comes after each judgement. It publishes a snapshot once a second, and copies at most one source
// at a time.
func (k *keeper) follow(l *listener) {
	period := k.judgements(1)
	switch slot := int(l.lessons.judged%int64(period)) - (period - slots - 1); {
	case slot == slots:
		k.kept.Post()
	case slot >= 0:
		(*k.kept.Draft()).take(l.scene, slot)
	}
}
