package room

import (
	"math"
	"math/rand/v2"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// departures is the number of directions in which a voice leaves on its way to the late echoes.
	// It bounds their rank, so it is twice the largest usual array.
	departures = 16

	// lateStepSeconds is how long a departure's delay is held. A walker moves 2 mm in it.
	lateStepSeconds = 0.004

	// Ventilation is flat between these frequencies in Hz, and falls by 6 dB an octave on each side.
	rumbleLowHz, rumbleHighHz = 60, 250

	// Streams of random numbers. Stream 0 is the microphones' own noise.
	fieldStream, ventilationStream, turnStream, firstHeadStream = 1, 2, 3, 4
)

// A field is the room as a moving source meets it. Early reflections are traced afresh for each pose.
// Each late echo leaves in one of a few directions, and a step that way only makes it come sooner.
// So a few delay lines and one fixed set of responses make late echoes that change with every nod.
type field struct {
	mics        []vector
	middle      vector
	reach       float64 // The longest traced path, in metres.
	reflections []reflection
	tails       []audio.Block // [departure][mic][frame], from the middle.
	tailEnergy  float64
}

func (s Scene) newField() *field {
	f := &field{mics: s.Room.locateAll(s.Mics), middle: s.Room.locate(Point{})}
	f.reach = tracedReach(s.Room.locateAll(s.places()), f.mics)
	random := rand.New(rand.NewPCG(s.Seed, fieldStream))
	for _, r := range s.Room.reflections(f.reach, random) {
		// No place is farther from the middle of its image than the room's diagonal is long.
		if image := r.offset.plus(r.flip.times(f.middle)); r.gain != 0 && image.minus(f.middle).length() < f.reach+s.Room.size().length() {
			f.reflections = append(f.reflections, r)
		}
	}
	for range departures {
		f.tails = append(f.tails, audio.NewBlock(len(f.mics), s.Room.responseFrames(f.reach, s.Rate)))
	}
	if s.Room.RT60 > 0 {
		s.Room.addTail(f.tails, f.mics, f.reach/soundSpeed, float64(s.Rate), random)
	}
	for _, tail := range f.tails {
		f.tailEnergy += energy(tail)
	}
	return f
}

// spiral returns direction k of n, which cover the sphere evenly.
func spiral(k, n int) vector {
	z := 1 - (2*float64(k)+1)/float64(n)
	sin, cos := math.Sincos(2 * math.Pi * math.Phi * float64(k))
	return vector{cos * math.Sqrt(1-z*z), sin * math.Sqrt(1-z*z), z}
}

// addMoving adds speech that starts at frame at to the early and the late sound. The speaker's pose
// is a function of the frame, and is looked up every hop frames. Where they start, their response
// has a mean energy of 1.
func (f *field) addMoving(early, late audio.Block, at int, speech []float32, poseAt func(frame int) pose, hop, rate int) {
	h := audio.NewBlock(len(f.mics), int(f.reach/soundSpeed*float64(rate))+2*pulseTaps)
	trace := func(frame int) {
		for _, response := range h {
			clear(response)
		}
		addEarly(h, f.reflections, poseAt(frame), f.mics, f.reach, float64(rate))
	}
	trace(at)
	gain := 1 / math.Sqrt(energy(h)+f.tailEnergy)

	// Overlapping triangles fade each pose into the next.
	c := newConvolver(1, len(f.mics), 2*hop+h.Frames())
	fade, piece := make([]float32, 2*hop), audio.NewBlock(1, 2*hop)
	for i := range fade {
		fade[i] = float32(gain * float64(min(i, 2*hop-i)) / float64(hop))
	}
	for from := -hop; from < len(speech); from += hop {
		clear(piece[0])
		addFrom(piece[0], -from, speech, 1)
		vec.Mul(piece[0], piece[0], fade)
		trace(at + from + hop)
		c.load(0, h)
		c.add(early, at+from, piece)
	}

	lead := int(f.reach/soundSpeed*float64(rate)) + pulseTaps // More than any departure gains.
	step := max(1, int(lateStepSeconds*float64(rate)))
	padded := make([]float32, len(speech)+4*lead+step)
	copy(padded[2*lead:], speech)
	leaving := audio.NewBlock(departures, (len(speech)+2*lead)/step*step)
	var directions [departures]vector
	for k := range directions {
		directions[k] = spiral(k, departures)
	}
	var taps [pulseTaps]float32
	for from := 0; from < leaving.Frames(); from += step {
		p := poseAt(at + from - lead)
		for k, direction := range directions {
			delay := int(math.Round((float64(lead-pulseTaps/2+1) - direction.dot(p.at.minus(f.middle))/soundSpeed*float64(rate)) * pulsePhases))
			if first := from + 2*lead - delay/pulsePhases - (pulseTaps - 1); delay >= 0 && first >= 0 {
				vec.Scale(taps[:], pulses().At(delay%pulsePhases), float32(gain*(1+p.beam.dot(direction))))
				vec.FIR(leaving[k][from:from+step], padded[first:], taps[:])
			}
		}
	}
	addConvolved(late, at-lead, leaving, f.tails...)
}

// ventilation returns independent noises from all sides, at the scene's level for them.
func (s Scene) ventilation() audio.Block {
	rate, mics := float64(s.Rate), s.Room.locateAll(s.Mics)
	lead := tracedReach(mics[:1], mics) / soundSpeed * rate
	random := rand.New(rand.NewPCG(s.Seed, ventilationStream))
	heard := s.newBlock()
	h := make([]audio.Block, departures)
	const waves = 4 // For each noise.
	for k := range h {
		h[k] = audio.NewBlock(len(mics), int(3*lead)+pulseTaps)
		for wave := range waves {
			direction, arrival := spiral(wave*departures+k, waves*departures), lead*(1+random.Float64())
			for m, mic := range mics {
				addPulse(h[k][m], arrival+direction.dot(mic.minus(mics[0]))/soundSpeed*rate, 1)
			}
		}
	}
	noises := audio.NewBlock(departures, heard.Frames()+h[0].Frames())
	for _, noise := range noises {
		var bits uint64 // Single bytes will do, since the filter sums hundreds of them.
		for i := range noise {
			bits >>= 8
			if i%8 == 0 {
				bits = random.Uint64()
			}
			noise[i] = float32(bits&0xff) - 127.5
		}
	}
	addConvolved(heard, -h[0].Frames(), noises, h...)

	low, high := 1-math.Exp(-2*math.Pi*rumbleLowHz/rate), 1-math.Exp(-2*math.Pi*rumbleHighHz/rate)
	for _, mic := range heard {
		var belowLow, belowHigh float64
		for i, x := range mic {
			belowHigh += high * (float64(x) - belowHigh)
			belowLow += low * (belowHigh - belowLow)
			mic[i] = float32(belowHigh - belowLow)
		}
	}
	scale(heard, amplitude(-s.Ventilation)/math.Sqrt(power(heard...)))
	return heard
}
