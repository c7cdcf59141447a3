package fca

import (
	"bytes"
	"math"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/voice"
	"github.com/demix-audio/demix/stream/engine"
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

	storedCast struct {
		VoiceModel uint32
		People     uint8
	}

	storedPerson struct {
		Mic, Track uint8
		Seconds    float32
		Voice      voice.Evidence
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

// MarshalBinary returns the noise, the room, each talker's place, the late echoes and the people.
func (k *store) MarshalBinary() ([]byte, error) {
	var body bytes.Buffer
	w := &stored.Writer{To: &body}
	k.kept.Show(func(latest **snapshot) {
		s := *latest
		kept := []*learned{&s.sources[noiseSlot], &s.sources[roomSlot]}
		for slot := firstTalker; slot < slots; slot++ {
			if src := &s.sources[slot]; src.state == talker && len(kept) < firstTalker+mostPlaces {
				kept = append(kept, src)
			}
		}
		noise := plane.New(k.storedBins())
		coarsen(noise, s.floor, 1/k.floorGain())
		w.Put(storedScene{uint16(k.storedBins()), uint16(len(kept))}, noise)
		for _, src := range kept {
			k.writeSource(w, src)
		}
		k.dry.Write(w)
		writeCast(w, &s.cast, kept[firstTalker:])
	})
	return body.Bytes(), w.Err
}

func writeCast(w *stored.Writer, known *cast, places []*learned) {
	var kept []storedPerson
	var index [people.MostPeople]uint8
	for person, m := range known {
		if m.talker != 0 {
			index[person] = uint8(len(kept))
			kept = append(kept, storedPerson{uint8(m.mic), uint8(m.track), float32(m.Seconds), m.Voice})
		}
	}
	w.Put(storedCast{voice.Version(), uint8(len(kept))}, kept)
	for _, src := range places {
		w.Put(index[src.person], src.background)
	}
}

// readCast follows the places. Voices that another model has heard mean nothing, and are learned again.
func (k *store) readCast(r *stored.Reader, s *snapshot) {
	var head storedCast
	r.Get(&head)
	kept := make([]storedPerson, head.People)
	r.Get(kept)
	if !r.Require(len(kept) <= len(s.cast)) {
		return
	}
	for person, p := range kept {
		r.Require(int(p.Mic) < k.mics && p.Seconds >= 0 && p.Seconds < mostPower &&
			p.Voice.Precision > -1 && p.Voice.Precision < mostPower && vec.Peak(p.Voice.Sum[:]) < mostPower)
		if head.VoiceModel != voice.Version() {
			p.Voice = voice.Evidence{}
		}
		s.cast[person] = member{Profile: people.Profile{Voice: p.Voice, Seconds: float64(p.Seconds)}, seat: seat{talker: engine.Talker(person + 1), mic: int(p.Mic), track: max(noTrack, int(int8(p.Track)))}, heardOn: noTrack}
	}
	for slot := range int(s.places) {
		var person uint8
		r.Get(&person)
		r.Get(&s.sources[firstTalker+slot].background)
		r.Require(person < head.People)
		s.sources[firstTalker+slot].person = int(person)
	}
}

// castByPlace stands for readCast in version 1, which has a place for each person and no voices.
func (s *snapshot) castByPlace() {
	for person := range int(s.places) {
		src := &s.sources[firstTalker+person]
		src.person, src.talker = person, engine.Talker(person+1)
		s.cast[person] = member{Profile: people.Profile{Seconds: max(src.spoken, youngSeconds)}, seat: src.seat, heardOn: noTrack}
	}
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
	body := bytes.NewReader(data)
	r := &stored.Reader{From: body}
	var head storedScene
	r.Get(&head)
	if !r.Require(int(head.Bins) == k.storedBins() && head.Sources >= firstTalker && head.Sources <= firstTalker+mostPlaces) {
		return r.Err
	}
	s, noise := newSnapshot(k.plan), plane.New(k.storedBins())
	r.GetWithin(noise, 0, mostPower)
	refine(s.floor, noise, k.floorGain())
	for slot := range int(head.Sources) {
		k.readSource(r, &s.sources[slot], slot)
	}
	s.places = people.Place(head.Sources - firstTalker)
	echoes := k.dry.Read(r)
	if body.Len() == 0 {
		s.castByPlace()
	} else {
		k.readCast(r, s)
	}
	if r.Err != nil {
		return r.Err
	}
	k.dry.Start(echoes)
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
	at := position{Delays: head.Delays, Gains: head.Gains}
	at.rebase(k.mics) // In version 1, they drift together.
	if !r.Require(int(head.Mic) < k.mics && head.Spoken >= 0 && vec.Peak(at.Delays[:]) < 1 && vec.Peak(head.Gains[:]) < 2) {
		return
	}
	src.state = talker
	if slot < firstTalker {
		src.state = ambient
	}
	src.mic, src.track, src.spoken = int(head.Mic), int(head.Track), float64(head.Spoken)
	src.place = place{position: at, Weight: placeMemory}
	src.anchor, src.id = src.place, people.Place(slot-firstTalker+1)
	refine(src.weight, weight, 1)
	entries, load := stored.NewEntries(k.mics, k.bins), plane.New(k.bins)
	for i := range entries.Len() {
		refine(entries.At(i), coarse.At(i), 1)
	}
	stored.SetEntries(src.sum, entries)
	refine(load, trace, float32(k.mics)/math.MaxInt16) // More than rounding can have taken from any eigenvalue.
	src.sum.Load(load)
}
