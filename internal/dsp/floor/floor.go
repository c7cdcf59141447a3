// Package floor finds the steady noise in each bin of a spectrum, and what sounds above it.
// Nothing allocates but the constructors, and nothing depends on the level.
package floor

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	smoothSeconds = 0.1 // Powers are averaged over this long, and over three bins,
	bias          = 1.6 // which leaves their least this many times under the mean of noise.
	spans         = 8   // The window moves on in this many steps.

	// A stream may start in the middle of a word. So a Patient floor fades in over startSeconds, and until
	// youthSeconds it is also lowered by how far the sound so far has been from steady.
	startSeconds, youthSeconds = 0.25, 2

	// A Patient floor that is held down gains this many dB a second, for each second that it has been.
	// So it takes in a fan 20 dB over it after 20 s, and a note 60 dB over it after 35 s.
	riseDB = 0.1

	// Silence is a power below any recording's noise, and far above the denormals.
	Silence = 1e-18
)

// Config describes a Floor.
type Config struct {
	Bins   int     // A multiple of plane.Width.
	Hop    float64 // Seconds between frames.
	Window float64 // Seconds that a sound must last to be steady.

	// Patient errs towards a low floor: it is slow to start, and keeps held notes out for well over Window.
	Patient bool
}

// A Floor is the least smoothed power of a sliding window (Martin, 2001).
type Floor struct {
	// Power is the floor in each bin.
	Power []float32

	Config
	frames, perSpan int
	keep            float32   // Of recent, in each frame.
	recent, least   []float32 // The last 0.1 s, and their least in this span.
	past            plane.Set // The least of each earlier span.
	earlier, held   []float32 // The least of those, and the seconds for which patience has lowered it.
	mean            float64   // Of the sum over bins, while young.
}

// New returns a Floor that has heard nothing.
func New(c Config) *Floor {
	planes := plane.NewSet(5, c.Bins)
	f := &Floor{
		Config: c, perSpan: max(1, int(c.Window/spans/c.Hop)), keep: float32(math.Exp(-c.Hop / smoothSeconds)), past: plane.NewSet(spans, c.Bins),
		Power: planes.At(0), recent: planes.At(1), least: planes.At(2), earlier: planes.At(3), held: planes.At(4),
	}
	f.Reset()
	return f
}

// Reset forgets all that was heard.
func (f *Floor) Reset() {
	f.frames, f.mean = 0, 0
	plane.Fill(f.Power, Silence)
	plane.Fill(f.least, math.MaxFloat32)
	plane.Fill(f.earlier, math.MaxFloat32)
	clear(f.held)
	for i := range spans {
		copy(f.past.At(i), f.least)
	}
}

// Resume starts from a floor that was found before.
func (f *Floor) Resume(power []float32) {
	f.Reset()
	copy(f.Power, power)
	vec.Scale(f.earlier, power, 1/bias)
	copy(f.recent, power)
	copy(f.past.At(spans-1), f.earlier)
	f.frames = spans * f.perSpan * int(math.Ceil(youthSeconds/f.Window))
}

// Heard returns the seconds of sound that it has taken in.
func (f *Floor) Heard() float64 { return float64(f.frames) * f.Hop }

// Hear takes in the next frame's power. Digital silence says nothing of the noise, so leave it out.
func (f *Floor) Hear(power []float32) {
	f.frames++
	age := f.Heard()
	plane.Follow(f.recent, power, min(1-1/float32(f.frames), f.keep))
	least := f.recent
	if age >= smoothSeconds {
		least = f.least
		plane.Min(least, least, f.recent)
	}
	plane.Min(f.Power, least, f.earlier)
	gain := bias
	if f.Patient && age < youthSeconds {
		f.mean += (float64(plane.Sum(power)) - f.mean) / float64(f.frames)
		steadiness := min(1, 2*bias*float64(plane.Sum(f.Power))/(f.mean+Silence))
		gain *= math.Pow(min(1, age/startSeconds), 4) * math.Pow(steadiness, 1-age/youthSeconds)
	}
	plane.Affine(f.Power, f.Power, float32(gain), Silence)
	if f.frames%f.perSpan == 0 && age >= smoothSeconds {
		f.endSpan()
	}
}

func (f *Floor) endSpan() {
	copy(f.past.At(f.frames/f.perSpan%spans), f.least)
	for i := range spans {
		plane.Min(f.least, f.least, f.past.At(i))
	}
	seconds := float32(f.Window / spans)
	for bin, least := range f.least {
		const free = 1.2 // Chance alone moves the least by about this ratio.
		most := f.earlier[bin] * free * (1 + riseDB*math.Ln10/10*f.held[bin]*seconds)
		if f.held[bin] > 0 {
			most /= free
		}
		f.held[bin] += seconds
		if !f.Patient || least <= most {
			most, f.held[bin] = least, 0
		}
		f.earlier[bin] = most
	}
	plane.Fill(f.least, math.MaxFloat32)
}
