package fca

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/floor"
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

// unit is what a stored covariance's trace is scaled to.
const unit = math.MaxInt16

var errImpossible = errors.New("it holds an impossible value")

// storedBins returns those of a live frame. An offline one has a multiple, so a room suits either job.
func (k *keeper) storedBins() int { return k.powerOfTwo(liveFrame) / 2 }

// coarse returns a plane at the stored bins, times a gain.
func (k *keeper) coarse(x []float32, gain float32) []float32 {
	stored := make([]float32, k.storedBins())
	for bin := range stored {
		stored[bin] = gain * x[bin*len(x)/len(stored)]
	}
	return stored
}

// refine is the reverse of coarse. Bins in between get the mean of their neighbours.
func refine(dst, stored []float32, gain float32) {
	step := len(dst) / len(stored)
	for bin := range dst {
		dst[bin] = gain * (stored[bin/step] + stored[min((bin+step-1)/step, len(stored)-1)]) / 2
	}
}

// floorGain is the power of noise in a bin over that in a stored one.
func (k *keeper) floorGain() float32 { return float32(k.bins / k.storedBins()) }

// MarshalBinary returns the noise, the room, each talker and the late echoes.
func (k *keeper) MarshalBinary() (data []byte, err error) {
	put := func(values ...any) {
		for _, v := range values {
			if err == nil {
				data, err = binary.Append(data, binary.LittleEndian, v)
			}
		}
	}
	k.kept.Show(func(latest **snapshot) {
		var kept []*learned
		for slot := range slots {
			if src := &(*latest).sources[slot]; slot < firstTalker || src.state == talker && len(kept) < firstTalker+mostTalkers {
				kept = append(kept, src)
			}
		}
		put(storedScene{uint16(k.storedBins()), uint16(len(kept))}, k.coarse((*latest).floor, 1/k.floorGain()))
		for _, src := range kept {
			k.writeSource(put, src)
		}
	})
	body := bytes.NewBuffer(data)
	err = errors.Join(err, k.dry.Save(body))
	return body.Bytes(), err
}

func (k *keeper) writeSource(put func(...any), src *learned) {
	entry, rounded := plane.NewSet(2, k.bins), make([]int16, k.storedBins())
	src.sum.Trace(entry.At(0))
	trace := k.coarse(entry.At(0), 1)
	put(storedSource{uint8(src.mic), uint8(max(0, src.track)), float32(src.spoken), src.place.Delays, src.place.Gains}, k.coarse(src.weight, 1), trace)
	for i, j := range src.sum.Entries() {
		src.sum.Get(entry, i, j)
		for part := range 2 {
			for bin, v := range k.coarse(entry.At(part), unit) {
				rounded[bin] = int16(math.Round(float64(min(max(v/(trace[bin]+floor.Silence), -unit), unit))))
			}
			put(rounded)
		}
	}
}

// UnmarshalBinary has the engine start from what MarshalBinary returned.
func (k *keeper) UnmarshalBinary(data []byte) error {
	body := bytes.NewReader(data)
	var head storedScene
	if err := binary.Read(body, binary.LittleEndian, &head); err != nil {
		return err
	}
	if int(head.Bins) != k.storedBins() || head.Sources < firstTalker || head.Sources > firstTalker+mostTalkers {
		return errImpossible
	}
	s, noise := newSnapshot(k.plan), make([]float32, head.Bins)
	if err := readPowers(body, noise); err != nil {
		return err
	}
	refine(s.floor, noise, k.floorGain())
	for slot := range int(head.Sources) {
		if err := k.readSource(body, &s.sources[slot], slot); err != nil {
			return err
		}
	}
	if err := k.dry.Load(body); err != nil {
		return err
	}
	k.start = s
	k.kept.Show(func(latest **snapshot) { *latest = s })
	return nil
}

func (k *keeper) readSource(body *bytes.Reader, src *learned, slot int) error {
	var stored storedSource
	bins := k.storedBins()
	weight, trace, rounded := make([]float32, bins), make([]float32, bins), make([]int16, bins*k.mics*(k.mics+1))
	if err := errors.Join(binary.Read(body, binary.LittleEndian, &stored), readPowers(body, weight), readPowers(body, trace),
		binary.Read(body, binary.LittleEndian, rounded)); err != nil {
		return err
	}
	if sane := int(stored.Mic) < k.mics && stored.Spoken >= 0 && vec.Peak(stored.Delays[:]) < 1 && vec.Peak(stored.Gains[:]) < 2; !sane {
		return errImpossible
	}
	if src.state = talker; slot < firstTalker {
		src.state = ambient
	}
	src.mic, src.track, src.spoken = int(stored.Mic), int(stored.Track), float64(stored.Spoken)
	src.place = place{position: position{Delays: stored.Delays, Gains: stored.Gains}, Weight: placeMemory}
	src.anchor = src.place
	refine(src.weight, weight, 1)
	entry, values := plane.NewSet(2, k.bins), make([]float32, bins)
	for i, j := range src.sum.Entries() {
		for part := range 2 {
			for bin := range values {
				values[bin] = float32(rounded[bin]) * trace[bin]
			}
			refine(entry.At(part), values, 1.0/unit)
			rounded = rounded[bins:]
		}
		src.sum.Put(i, j, entry)
	}
	refine(entry.At(0), trace, float32(k.mics)/unit) // More than rounding can have taken from any eigenvalue.
	src.sum.Load(entry.At(0))
	return nil
}

func readPowers(body *bytes.Reader, dst []float32) error {
	const most = 1e12
	if err := binary.Read(body, binary.LittleEndian, dst); err != nil {
		return err
	}
	if sane := vec.Peak(dst) < most && slices.Min(dst) >= 0; !sane {
		return errImpossible
	}
	return nil
}
