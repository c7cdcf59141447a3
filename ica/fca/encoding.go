package fca

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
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

// MarshalBinary returns the noise, the room and each talker.
func (k *keeper) MarshalBinary() ([]byte, error) {
	var body bytes.Buffer
	var err error
	put := func(values ...any) {
		for _, v := range values {
			err = errors.Join(err, binary.Write(&body, binary.LittleEndian, v))
		}
	}
	k.read(func(s *snapshot) {
		var kept []*learned
		for slot := range s.sources {
			if src := &s.sources[slot]; slot < firstTalker || src.state == talker && len(kept) < firstTalker+mostTalkers {
				kept = append(kept, src)
			}
		}
		put(storedScene{uint16(k.bins), uint16(len(kept))}, s.floor)
		trace, entry, rounded := plane.New(k.bins), plane.NewSet(2, k.bins), make([]int16, 2*k.bins)
		for _, src := range kept {
			src.sum.Trace(trace)
			put(storedSource{uint8(src.mic), uint8(max(0, src.track)), float32(src.spoken), src.place.Delays, src.place.Gains}, src.weight, trace)
			for i, j := range lowerTriangle(k.mics) {
				src.sum.Get(entry, i, j)
				for at := range rounded {
					v := entry.At(at / k.bins)[at%k.bins] / (trace[at%k.bins] + floor.Silence)
					rounded[at] = int16(math.Round(float64(unit * min(max(v, -1), 1))))
				}
				put(rounded)
			}
		}
	})
	return body.Bytes(), err
}

// UnmarshalBinary has the engine start from what MarshalBinary returned.
func (k *keeper) UnmarshalBinary(data []byte) error {
	body := bytes.NewReader(data)
	var head storedScene
	if err := binary.Read(body, binary.LittleEndian, &head); err != nil {
		return err
	}
	switch {
	case int(head.Bins) != k.bins:
		return fmt.Errorf("it has %d frequency bins, and this job has %d: a room from live or replay does not suit separate, nor the reverse", head.Bins, k.bins)
	case head.Sources < firstTalker || head.Sources > firstTalker+mostTalkers:
		return errImpossible
	}
	s := newSnapshot(k.plan)
	if err := readPowers(body, s.floor); err != nil {
		return err
	}
	for slot := range int(head.Sources) {
		if err := k.readSource(body, &s.sources[slot], slot); err != nil {
			return err
		}
	}
	k.start, k.latest = s, s
	return nil
}

func (k *keeper) readSource(body *bytes.Reader, src *learned, slot int) error {
	var stored storedSource
	trace, rounded := plane.New(k.bins), make([]int16, k.bins*k.mics*(k.mics+1))
	if err := errors.Join(binary.Read(body, binary.LittleEndian, &stored), readPowers(body, src.weight), readPowers(body, trace),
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
	src.place = place{position{stored.Delays, stored.Gains}, placeMemory}
	src.anchor = src.place
	entry := plane.NewSet(2, k.bins)
	for i, j := range lowerTriangle(k.mics) {
		for at, v := range rounded[:2*k.bins] {
			entry.At(at / k.bins)[at%k.bins] = float32(v) / unit * trace[at%k.bins]
		}
		src.sum.Put(i, j, entry)
		rounded = rounded[2*k.bins:]
	}
	vec.Scale(trace, trace, float32(k.mics)/unit) // More than rounding can have taken from any eigenvalue.
	src.sum.Load(trace)
	return nil
}

// lowerTriangle yields the row and the column of each stored entry.
func lowerTriangle(order int) iter.Seq2[int, int] {
	return func(yield func(i, j int) bool) {
		for i := range order {
			for j := range i + 1 {
				if !yield(i, j) {
					return
				}
			}
		}
	}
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
