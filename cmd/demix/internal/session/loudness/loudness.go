// Package loudness brings finished stems, and their mix, to a loudness as ITU-R BS.1770 measures it.
package loudness

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The targets that make sense, in LUFS.
const (
	Quietest = -40.0
	Loudest  = -10.0
)

const (
	chunkCells = 2048 // Rendered at once.

	// The limiter takes some loudness, which is measured and made up for, until that is under closeLU.
	closeLU, mostPasses = 0.5, 6

	// mostMakeUpDB bounds that, since a sound of sparse peaks would only be crushed.
	mostMakeUpDB = 12
)

// A Leveller is an audio.Sink that keeps stems, in temporary files, until it has heard all of them.
type Leveller struct {
	rate   int
	target float64
	frames int64
	stems  []*sound
	mix    *sound
}

// A sound is a stem or the mix. Its slices have an entry for each step.
type sound struct {
	spool  *spool
	meter  *meter
	speech []bool
	gains  []float64 // dB.
	spoken bool      // It has speech to measure.
}

// New returns a Leveller for a target in LUFS, with its files in dir. Close must follow.
func New(dir string, rate, stems int, target float64) (*Leveller, error) {
	l := &Leveller{rate: rate, target: target}
	for range stems + 1 {
		spool, err := newSpool(dir)
		if err != nil {
			l.Close()
			return nil, err
		}
		l.stems = append(l.stems, &sound{spool: spool, meter: newMeter(rate)})
	}
	l.stems, l.mix = l.stems[:stems], l.stems[stems]
	return l, nil
}

// Close removes the temporary files.
func (l *Leveller) Close() {
	for _, s := range append(l.stems, l.mix) {
		if s != nil {
			s.spool.close()
		}
	}
}

// Write takes the next frames of every stem.
func (l *Leveller) Write(stems audio.Block) error {
	for k, s := range l.stems {
		s.meter.add(stems[k])
		if err := s.spool.write(stems[k], l.frames); err != nil {
			return err
		}
	}
	l.frames += int64(stems.Frames())
	return nil
}

// Plan works out the gains, after the last Write. A turn's Track is its stem, or any other number for someone who has none.
func (l *Leveller) Plan(turns []timeline.Turn) {
	steps := len(l.stems[0].meter.powers)
	for _, s := range append(l.stems, l.mix) {
		s.speech, s.gains = make([]bool, steps), make([]float64, steps)
	}
	stepAt := func(seconds float64) int {
		return min(steps, int(math.Round(seconds*float64(l.rate)))/l.mix.meter.step)
	}
	for _, turn := range turns {
		for i := stepAt(turn.Start); i < stepAt(turn.End); i++ {
			l.mix.speech[i] = true
			if turn.Track >= 0 && turn.Track < len(l.stems) {
				l.stems[turn.Track].speech[i] = true
			}
		}
	}
	least := math.Inf(1) // The gain of the loudest talker. No leakage of theirs may get more.
	for _, s := range l.stems {
		usual := integrate(s.meter.powers, s.speech)
		if s.spoken = !math.IsInf(usual, 0); s.spoken {
			s.planSpeech(usual, l.target)
			least, l.mix.spoken = min(least, l.target-usual), true
		}
	}
	for _, s := range l.stems {
		for i := range s.gains {
			switch {
			case !s.spoken: // It is not raised, and gets no louder beside the talkers.
				s.gains[i] = min(0, least)
			case s.speech[i]:
			case l.mix.speech[i]:
				s.gains[i] = least - duckDB
			default:
				s.gains[i] = least
			}
		}
		s.gains = s.withQuietPauses()
	}
}

// planSpeech sets the gains within the turns.
func (s *sound) planSpeech(usual, target float64) {
	s.gains = ride(s.meter.powers, s.speech, usual)
	rest := target - integrate(amplified(s.meter.powers, s.gains), s.speech)
	for i := range s.gains {
		s.gains[i] += rest
	}
}

// withQuietPauses returns the gains faded, and lowered outside the turns until noise there no longer sways a
// meter that hears the whole file.
func (s *sound) withQuietPauses() (gains []float64) {
	everywhere := slices.Repeat([]bool{true}, len(s.speech))
	for hush := 0.0; hush <= mostHushDB; hush++ {
		gains = append(gains[:0], s.gains...)
		for i, speech := range s.speech {
			if !speech {
				gains[i] -= hush
			}
		}
		fade(gains)
		powers := amplified(s.meter.powers, gains)
		if !s.spoken || math.Abs(integrate(powers, everywhere)-integrate(powers, s.speech)) < closeLU/2 {
			break
		}
	}
	return gains
}

func amplified(powers, gains []float64) []float64 {
	powers = slices.Clone(powers)
	for i, gain := range gains {
		powers[i] *= fromDB(2 * gain)
	}
	return powers
}

// Stem writes a stem, once and after Plan, and returns the loudness of its speech: -Inf if it has none.
func (l *Leveller) Stem(k int, sink audio.Sink) (float64, error) {
	var sum []float32
	return l.level(l.stems[k], func(samples []float32, frame int64) error {
		if hasSound(samples) {
			sum = append(sum[:0], samples...)
			if err := l.mix.spool.read(sum, frame); err != nil {
				return err
			}
			vec.MulAdd(sum, samples, 1)
			if err := l.mix.spool.write(sum, frame); err != nil {
				return err
			}
		}
		return sink.Write(audio.Block{samples})
	})
}

// Mix is like Stem, for the sum of those that Stem has written.
func (l *Leveller) Mix(sink audio.Sink) (float64, error) {
	return l.level(l.mix, func(samples []float32, _ int64) error { return sink.Write(audio.Block{samples}) })
}

func (l *Leveller) level(s *sound, take func(samples []float32, frame int64) error) (float64, error) {
	makeUp := 0.0
	for pass := 0; s.spoken && pass < mostPasses; pass++ {
		got, err := l.render(s, makeUp, func([]float32, int64) error { return nil })
		if err != nil {
			return 0, err
		}
		makeUp = min(mostMakeUpDB, makeUp+l.target-got)
		if math.Abs(l.target-got) < closeLU {
			break
		}
	}
	return l.render(s, makeUp, take)
}

// render passes a sound through its gains and the limiter, and returns the loudness of its speech.
func (l *Leveller) render(s *sound, makeUp float64, take func(samples []float32, frame int64) error) (float64, error) {
	limiter, meter := newLimiter(l.rate), newMeter(l.rate)
	before, after := limiter.margins()
	chunk := chunkCells * limiter.cell
	padded := make([]float32, before+chunk+after)
	for frame := int64(0); frame < l.frames; frame += int64(chunk) {
		if err := s.spool.read(padded, frame-int64(before)); err != nil {
			return 0, err
		}
		s.amplify(padded, frame-int64(before), makeUp)
		samples := limiter.limit(padded)[:min(int64(chunk), l.frames-frame)]
		meter.add(samples)
		if err := take(samples, frame); err != nil {
			return 0, err
		}
	}
	return integrate(meter.powers, s.speech), nil
}

// amplify applies the gains, each of which holds at the start of its step, to the samples from a frame on.
func (s *sound) amplify(samples []float32, frame int64, makeUp float64) {
	if len(s.gains) == 0 {
		return
	}
	step := int64(s.meter.step)
	gainAt := func(frame int64) float32 {
		of := func(i int64) float64 { return fromDB(makeUp + s.gains[min(i, int64(len(s.gains)-1))]) }
		i, share := frame/step, float64(frame%step)/float64(step)
		return float32((1-share)*of(i) + share*of(i+1))
	}
	samples, frame = samples[max(0, -frame):], max(0, frame)
	for len(samples) > 0 {
		n := min(int64(len(samples)), step-frame%step)
		ramp(samples[:n], gainAt(frame), gainAt(frame+n))
		samples, frame = samples[n:], frame+n
	}
}
