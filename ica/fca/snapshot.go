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

	prospects prospects // Only a first pass leaves these.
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
	s.sources[slot].copy(&from.all[slot].learned)
	if slot == noiseSlot && from.floor.Heard() > 1 {
		copy(s.floor, from.floor.Power)
	}
}

// restore makes a tracker that has heard nothing know what a snapshot does.
func (t *tracker) restore(from *snapshot) {
	if plane.Sum(from.floor) > 0 {
		t.floor.Resume(from.floor)
	}
	for slot, src := range t.all {
		if slot >= firstTalker || from.sources[slot].state == ambient {
			src.copy(&from.sources[slot])
		}
	}
	t.prospects = from.prospects
	t.all[noiseSlot].track, t.all[roomSlot].track = noTrack, noTrack
	t.list()
	for _, src := range t.placed() {
		src.lastSpoke = -presentSeconds
		if src.track >= len(t.reserved) {
			src.track = noTrack
		}
	}
	for _, src := range t.placed() {
		if src.track == noTrack {
			t.assign(src)
		}
	}
	t.refreshAll()
}

// A store carries snapshots to the tracker before it starts, and from it ever after.
type store struct {
	*plan
	start *snapshot // For the tracker to restore, or nil.
	kept  *conduit.Mailbox[*snapshot]
	dry   *dereverb.Filter // It keeps its own.
}

func newStore(p *plan) *store {
	return &store{
		plan: p, kept: conduit.NewMailbox(func() *snapshot { return newSnapshot(p) }), dry: dereverb.New(p.rate, p.powerOfTwo(liveFrame), p.mics),
	}
}

// follow comes after each update. It publishes a snapshot once a second, and copies at most one source
// at a time.
func (k *store) follow(t *tracker) {
	period := k.updates(1)
	switch slot := int(t.mStep.updated%int64(period)) - (period - slots - 1); {
	case slot == slots:
		k.kept.Post()
	case slot >= 0:
		(*k.kept.Draft()).take(t.scene, slot)
	}
}
