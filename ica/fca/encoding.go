package fca

import (
	"bytes"
	"errors"
	"math"

	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The stored form of a snapshot, which docs/files.md describes. It is part of the room file.
type (
	storedScene struct {
		Bins, Sources uint16
	}

	storedSource struct {
		Mic, Track    uint8
		Spoken        float32
		Delays, Gains [mostMics]float32
	}
)

// mostPower is far above any stored power or weight.
const mostPower = 1e12

// storedBins returns those of a live frame. An offline one has a multiple, so a room suits either job.
func (k *store) storedBins() int { return k.powerOfTwo(liveFrame) / 2 }

// coarsen sets dst, which has the stored bins, to a plane times a gain.
func coarsen(dst, x []float32, gain float32) {
	for bin := range dst {
		dst[bin] = gain * x[bin*len(x)/len(dst)]
	}
}

// refine is the reverse of coarsen. Bins in between get the mean of their neighbours.
func refine(dst, coarse []float32, gain float32) {
	step := len(dst) / len(coarse)
	for bin := range dst {
		dst[bin] = gain * (coarse[bin/step] + coarse[min((bin+step-1)/step, len(coarse)-1)]) / 2
	}
}

// floorGain is the power of noise in a bin over that in a stored one.
func (k *store) floorGain() float32 { return float32(k.bins / k.storedBins()) }

// MarshalBinary returns the noise, the room, each talker and the late echoes.
func (k *store) MarshalBinary() ([]byte, error) {
	var body bytes.Buffer
	w := &stored.Writer{To: &body}
	k.kept.Show(func(latest **snapshot) {
		var kept []*learned
		for slot := range slots {
			if src := &(*latest).sources[slot]; slot < firstTalker || src.state == talker && len(kept) < firstTalker+mostTalkers {
				kept = append(kept, src)
			}
		}
		noise := plane.New(k.storedBins())
		coarsen(noise, (*latest).floor, 1/k.floorGain())
		w.Put(storedScene{uint16(k.storedBins()), uint16(len(kept))}, noise)
		for _, src := range kept {
			k.writeSource(w, src)
		}
	})
	err := errors.Join(w.Err, k.dry.Save(&body))
	return body.Bytes(), err
}

func (k *store) writeSource(w *stored.Writer, src *learned) {
	bins := k.storedBins()
	fine, weight, trace := plane.New(k.bins), plane.New(bins), plane.New(bins)
	src.sum.Trace(fine)
	coarsen(trace, fine, 1)
	coarsen(weight, src.weight, 1)
	w.Put(storedSource{uint8(src.mic), uint8(max(0, src.track)), float32(src.spoken), src.place.Delays, src.place.Gains}, weight, trace)
	entries, coarse := stored.Entries(src.sum, k.bins), stored.NewEntries(k.mics, bins)
	for i := range entries.Len() {
		coarsen(coarse.At(i), entries.At(i), 1)
	}
	w.PutRounded(coarse, trace)
}

// UnmarshalBinary has the engine start from what MarshalBinary returned.
func (k *store) UnmarshalBinary(data []byte) error {
	r := &stored.Reader{From: bytes.NewReader(data)}
	var head storedScene
	r.Get(&head)
	if !r.Require(int(head.Bins) == k.storedBins() && head.Sources >= firstTalker && head.Sources <= firstTalker+mostTalkers) {
		return r.Err
	}
	s, noise := newSnapshot(k.plan), plane.New(k.storedBins())
	r.GetWithin(noise, 0, mostPower)
	refine(s.floor, noise, k.floorGain())
	for slot := range int(head.Sources) {
		k.readSource(r, &s.sources[slot], slot)
	}
	if r.Err != nil {
		return r.Err
	}
	if err := k.dry.Load(r.From); err != nil {
		return err
	}
	k.start = s
	k.kept.Show(func(latest **snapshot) { *latest = s })
	return nil
}

func (k *store) readSource(r *stored.Reader, src *learned, slot int) {
	var head storedSource
	bins := k.storedBins()
	weight, trace, coarse := plane.New(bins), plane.New(bins), stored.NewEntries(k.mics, bins)
	r.Get(&head)
	r.GetWithin(weight, 0, mostPower)
	r.GetWithin(trace, 0, mostPower)
	r.GetRounded(coarse, trace)
	if !r.Require(int(head.Mic) < k.mics && head.Spoken >= 0 && vec.Peak(head.Delays[:]) < 1 && vec.Peak(head.Gains[:]) < 2) {
		return
	}
	src.state = talker
	if slot < firstTalker {
		src.state = ambient
	}
	src.mic, src.track, src.spoken = int(head.Mic), int(head.Track), float64(head.Spoken)
	src.place = place{position: position{Delays: head.Delays, Gains: head.Gains}, Weight: placeMemory}
	src.anchor = src.place
	refine(src.weight, weight, 1)
	entries, load := stored.NewEntries(k.mics, k.bins), plane.New(k.bins)
	for i := range entries.Len() {
		refine(entries.At(i), coarse.At(i), 1)
	}
	stored.SetEntries(src.sum, entries)
	refine(load, trace, float32(k.mics)/math.MaxInt16) // More than rounding can have taken from any eigenvalue.
	src.sum.Load(load)
}
