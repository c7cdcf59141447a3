package device

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
)

const (
	// referenceLead is how much newer a reference's frame is than the microphones' beside it. An echo
	// can be cancelled only if it comes after its reference, and the lead must outweigh mostLag.
	referenceLead = 40 * time.Millisecond

	// mostReferences bounds the channels that are taken from a reference: those of 7.1 sound.
	mostReferences = 8

	// pairFrames is the most audio that is paired at once.
	pairFrames = 4096
)

// OpenReference starts capturing what a device plays, such as a sink's monitor, for Pair. It takes
// the channels and the rate that the source has.
func OpenReference(ctx context.Context, name string) (*Input, error) {
	return OpenInput(ctx, Config{Device: name, asItIs: true})
}

// A Paired is an audio.Source of one Input's microphones and then another's reference channels, at the
// rate and on the clock of the microphones. It waits for the reference, which adds 40 ms of delay.
type Paired struct {
	mics, reference *Input
	step            float64 // Frames of the reference for each of the microphones', by their rates.
	resampler       *resample.Resampler
	pacer           pacer
	owed            int // Frames of silence that go before the rest of the reference.

	taken, view, dst audio.Block
}

// Pair joins two Inputs, which nothing else may read. The caller still closes them.
func Pair(mics, reference *Input) *Paired {
	step, channels := float64(reference.settings.rate)/float64(mics.settings.rate), reference.settings.channels
	p := &Paired{mics: mics, reference: reference, step: step, resampler: resample.New(channels, step)}
	p.taken = audio.NewBlock(channels, int(2*step*pairFrames)+2*p.resampler.LookAhead())
	p.view, p.dst = make(audio.Block, channels), make(audio.Block, p.Format().Channels)
	return p
}

// Format is that of the microphones, with the reference's channels added.
func (p *Paired) Format() audio.Format {
	format := p.mics.Format()
	format.Channels += p.reference.settings.channels
	return format
}

// Read is like an Input's.
func (p *Paired) Read(dst audio.Block) (int, error) {
	mics := p.mics.settings.channels
	n, err := p.mics.Read(dst[:mics].Slice(p.dst, 0, min(dst.Frames(), pairFrames)))
	if err != nil {
		return 0, err
	}
	need := p.resampler.Need(n)
	if err := p.take(need); err != nil {
		return 0, err
	}
	p.resampler.Process(dst[mics:].Slice(p.dst, 0, n), p.taken.Slice(p.view, 0, need))
	return n, p.keepPace()
}

// take fills the start of p.taken with the next frames of the reference.
func (p *Paired) take(frames int) error {
	at := min(frames, p.owed)
	for _, samples := range p.taken {
		clear(samples[:at])
	}
	for p.owed -= at; at < frames; {
		n, err := p.reference.Read(p.taken.Slice(p.view, at, frames))
		if err != nil {
			return err
		}
		at += n
	}
	return nil
}

func (p *Paired) keepPace() error {
	next := p.reference.position().Add(-p.reference.duration(p.owed + p.resampler.LookAhead()))
	jump := p.pacer.look(time.Now(), p.mics.position().Add(referenceLead).Sub(next))
	p.resampler.SetStep(p.step * p.pacer.speed())
	for p.owed -= int(jump.Seconds() * float64(p.reference.settings.rate)); p.owed < 0; {
		left := -p.owed
		n := min(left, p.taken.Frames())
		p.owed = 0
		if err := p.take(n); err != nil {
			return err
		}
		p.owed = n - left
	}
	return nil
}

const (
	// A lag is the median of some looks, since a callback that is late seems to have newer audio.
	lookPause, looksInLag = 30 * time.Millisecond, 33

	// The lag is smoothed over lagSmoothing and worked off over lagSteering, a ratio that damps the loop
	// critically. An echo canceller can follow a drift but hardly a change of it, so this is far slower than a player.
	lagSmoothing, lagSteering = 12500 * time.Millisecond, 50 * time.Second

	// mostLag is what 500 ppm of drift leaves. More is a gap in the audio, and is jumped.
	mostLag = tolerance + lagSteering/2000
)

// A pacer keeps a reference level with microphones on another clock.
type pacer struct {
	looks       [looksInLag]time.Duration
	count       int
	began, last time.Time // Of these looks.
	level       bool      // The last lag needed no jump.
	lag         float64   // Seconds, smoothed.
}

// look takes how far the reference lags now, and returns how much of it to skip, or less than zero to wait.
func (p *pacer) look(now time.Time, lag time.Duration) (jump time.Duration) {
	if p.last.IsZero() {
		p.began, p.last = now, now
		return lag
	}
	if now.Sub(p.last) < lookPause {
		return 0
	}
	p.looks[p.count], p.last = lag, now
	p.count++
	if p.count < len(p.looks) {
		return 0
	}
	slices.Sort(p.looks[:])
	lag, span := p.looks[len(p.looks)/2], now.Sub(p.began)
	p.count, p.began = 0, now
	if !p.level || lag.Abs() > mostLag { // After a long jump comes an exact one.
		p.level = lag.Abs() <= mostLag
		return lag - time.Duration(p.lag*float64(time.Second))
	}
	p.lag += (lag.Seconds() - p.lag) * min(1, span.Seconds()/lagSmoothing.Seconds())
	return 0
}

// speed returns the frames of the reference to use for each that the rates call for.
func (p *pacer) speed() float64 { return 1 + steer(p.lag, tolerance.Seconds(), lagSteering.Seconds()) }

// steer returns the change of speed that works off an error over some time, once it is beyond a tolerance.
func steer(err, tolerance, over float64) float64 {
	return math.Copysign(min(max(0, math.Abs(err)-tolerance)/over, maxSteer), err)
}
