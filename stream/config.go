package stream

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/demix-audio/demix/audio/geometry"
	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/dsp/echo"
	"github.com/demix-audio/demix/stream/engine"
)

// DefaultDelay is what a Config's zero Delay stands for.
const DefaultDelay = 10 * time.Millisecond

// A short step reacts sooner. A job of more samples per second than this gets twice the default, so
// that the learner finishes in time.
const defaultStep, busySamples = 125 * time.Millisecond, 100_000

// The limits of a Config.
const (
	MinMics       = 2
	MaxMics       = 16
	MaxSources    = 8
	MaxReferences = echo.MaxReferences
	MinRate       = 8000
	MaxRate       = 192000
	MinDelay      = time.Millisecond
	MaxDelay      = time.Second
	MinStep       = 20 * time.Millisecond
	MaxStep       = 10 * time.Second
	MinWindow     = 250 * time.Millisecond
	MaxWindow     = 10 * time.Minute
	MaxDenoise    = 60
)

// Config describes a Separator. Only Engine, Rate and Mics are required.
type Config struct {
	Engine engine.Engine
	Rate   int // Frames per second.
	Mics   int

	// References is the number of channels, after the microphones, that carry what the device plays. Its
	// echo is cancelled before the engine hears it, and may be up to 500 ms late and on another clock. With
	// a reference, one microphone is enough, and is then the only track.
	References int

	// Geometry, if set, says where each microphone is, and adds each talker's azimuth: see [Separator.Directions].
	// The tracks do not depend on it.
	Geometry []geometry.Point

	// Sources is the number of tracks. Zero has the engine count the talkers: there is then a track
	// for each microphone, up to MaxSources, and spare tracks are silent. A talker beyond those shares
	// the nearest one's track. Only an engine that is not linear takes more sources than microphones.
	Sources int

	// ExtraTracks gives such an engine MaxSources tracks when Sources is zero, so that nobody shares.
	ExtraTracks bool

	// ForegroundOnly says that no track is used but the ForegroundSelection or the PersonSelection, which an engine
	// may then favour. Like a reference that has sounded, it marks a voice assistant, for which an engine may leave out
	// work that serves only still loudspeakers, unless the job is offline or has a Window.
	ForegroundOnly bool

	// Delay bounds the whole algorithmic delay, which Latency reports.
	Delay time.Duration

	// Window is how much audio the engine learns from. Zero leaves that to the engine.
	Window time.Duration

	// Step is the least time between filters, rounded to suit the convolution. Zero means 125 ms, or
	// 250 ms above 100,000 samples a second.
	Step time.Duration

	// Offline is for finished recordings. The engine may then ignore Delay and listen far ahead,
	// so Latency can be tens of seconds.
	Offline bool

	// Live keeps Process from ever waiting for the learner. A filter that is late is counted, and
	// the old one stays. If none is late, the tracks are the same as without Live.
	Live bool

	// Postfilter suppresses more of the other talkers, with gains that vary in time and frequency.
	// It suits listeners. Speech recognisers do better without. It takes up to a fifth of Delay.
	Postfilter bool

	// Denoise, unless it is zero, keeps the voices and moves other sound to the NoiseSelection. It is the most
	// decibels by which that is turned down, up to MaxDenoise. One microphone is then enough, and is the only track.
	Denoise float64
}

func (c Config) validate() error {
	switch {
	case c.Engine == nil:
		return errors.New("no engine: set Config.Engine")
	case c.References < 0 || c.References > MaxReferences:
		return fmt.Errorf("there are %d reference channels: choose at most %d", c.References, MaxReferences)
	case c.Mics < MinMics && (c.Mics != 1 || c.References == 0 && c.Denoise == 0 || c.Sources > 1):
		return fmt.Errorf("separation needs at least %d microphones, one per channel, and the input has %d (denoising needs only one)", MinMics, c.Mics)
	case c.Mics > MaxMics:
		return fmt.Errorf("the input has %d channels: choose at most %d of them", c.Mics, MaxMics)
	case c.Rate < MinRate || c.Rate > MaxRate:
		return rateError(c.Rate)
	case c.Sources < 0 || c.Sources > MaxSources:
		return fmt.Errorf("cannot separate %d sources: ask for 1 to %d", c.Sources, MaxSources)
	case !(c.Denoise >= 0 && c.Denoise <= MaxDenoise):
		return fmt.Errorf("cannot take out %g dB of noise: ask for up to %d", c.Denoise, MaxDenoise)
	case c.Live && c.Offline:
		return errors.New("a stream cannot be both live and offline: choose one")
	}
	for _, d := range []struct {
		name               string
		value, least, most time.Duration
	}{{"delay", c.Delay, MinDelay, MaxDelay}, {"step", c.Step, MinStep, MaxStep}, {"window", c.Window, MinWindow, MaxWindow}} {
		if d.value != 0 && (d.value < d.least || d.value > d.most) {
			return fmt.Errorf("the %s is %v: choose %v to %v", d.name, d.value, d.least, d.most)
		}
	}
	if c.Window != 0 && c.Step > c.Window {
		return fmt.Errorf("the step of %v is longer than the window of %v: shorten the step", c.Step, c.Window)
	}
	return c.checkGeometry()
}

func rateError(rate int) error {
	return fmt.Errorf("the sample rate is %d Hz: resample to between %d and %d Hz", rate, MinRate, MaxRate)
}

// channels counts those of the input.
func (c Config) channels() int { return c.Mics + c.References }

func (c Config) echo() echo.Config {
	return echo.Config{Rate: c.Rate, Mics: c.Mics, References: c.References}
}

func (c Config) spec() engine.Spec {
	spec := engine.Spec{
		Rate:         c.Rate,
		Mics:         c.Mics,
		MostTracks:   cmp.Or(c.Sources, min(c.Mics, MaxSources)),
		CountTalkers: c.Sources == 0,
		Step:         c.stepFrames(),
		Window:       c.Window,
		Delay:        c.frames(cmp.Or(c.Delay, DefaultDelay)),
		Offline:      c.Offline,
		Postfilter:   c.Postfilter,
		Denoise:      c.Denoise,

		ForegroundOnly: c.ForegroundOnly,
	}
	spec.Tracks = min(spec.MostTracks, c.Mics)
	if spec.CountTalkers && c.ExtraTracks {
		spec.MostTracks = MaxSources
	}
	return spec
}

// stepFrames rounds the step to 4 to 8 times a power of two, which lets the convolver use blocks
// of that size.
func (c Config) stepFrames() int {
	step := defaultStep
	if c.Mics*c.Rate > busySamples {
		step *= 2
	}
	frames := c.frames(cmp.Or(c.Step, step))
	grid := max(convolve.MinPeriod, 1<<(bits.Len(uint(frames))-3))
	return grid * int(math.Round(float64(frames)/float64(grid)))
}

func (c Config) frames(d time.Duration) int { return int(d * time.Duration(c.Rate) / time.Second) }

func (c Config) duration(frames int64) time.Duration {
	return time.Duration(float64(frames) / float64(c.Rate) * float64(time.Second))
}
