package bench

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/stream"
)

const (
	// probePeak bounds every sample that MeasureRoundTrip plays, to 20 dB below full scale.
	probePeak = 0.1

	// probeFrames is the most audio that a probe moves at once.
	probeFrames = 4096
)

// ErrNoLoopback says that the input did not hear the output.
var ErrNoLoopback = errors.New("the input did not hear the test signal: connect the output to the input with a cable, or put the microphone by the loudspeaker and raise the volume")

// RoundTrip is the time from a sound at the input to that sound at the output.
type RoundTrip struct {
	PassThrough Milliseconds `json:"pass_through_ms"` // With each block played as soon as it is read.
	Separated   Milliseconds `json:"separated_ms"`
	Added       Milliseconds `json:"added_ms"`
}

// A Loopback is a measurement that is ready to run.
type Loopback struct {
	config stream.Config
	mix    audio.Block
}

// NewLoopback prepares the job's audio. That takes a while, so call it before opening devices.
func NewLoopback(job Job) (*Loopback, error) {
	job.Config.Live, job.Config.References = true, 0
	// In a conversation, the track that is played would be silent for half of the time.
	rec, err := job.renderWith(func(mics []room.Point) room.Scene { return room.Talkers(job.Talkers(), mics, job.Length.Seconds()) })
	if err != nil {
		return nil, err
	}
	return &Loopback{job.Config, rec.Mix}, nil
}

// Measure times the round trip of a running input and mono output, at the job's rate, that are
// wired together. For the job's length it plays a track of the simulated talkers, and then for as
// long again one of their microphones. Each frame read from the input is swapped for a simulated
// one, so nothing feeds back, and the frames until it is heard again are the round trip.
func (l *Loopback) Measure(ctx context.Context, in audio.Source, out audio.Sink) (RoundTrip, error) {
	separator, err := stream.New(l.config)
	if err != nil {
		return RoundTrip{}, err
	}
	defer separator.Close()
	separated, bare := l.newProbe(in, out), l.newProbe(in, out)

	// Run ends by flushing the separator. Playing that would push the pass-through later.
	due := l.mix.Frames() - separator.Latency()
	job := &stream.Job{Source: separated, Monitor: func(tracks, _ audio.Block) {
		n := min(due, tracks.Frames())
		separated.play(tracks[0][:n])
		due -= n
	}}
	if err := cmp.Or(stream.Run(ctx, separator, job), separated.failure, ctx.Err()); err != nil {
		return RoundTrip{}, err
	}
	if err := bare.passThrough(ctx); err != nil {
		return RoundTrip{}, err
	}

	with, foundWith := findLag(sum(separated.heard.Block), l.mix, l.config.Rate, maxLag(l.config))
	without, foundWithout := findLag(sum(bare.heard.Block), l.mix[:1], l.config.Rate, maxLag(l.config))
	if !foundWith || !foundWithout {
		return RoundTrip{}, ErrNoLoopback
	}
	ms := func(frames int) Milliseconds { return framesToMilliseconds(frames, l.config.Rate) }
	return RoundTrip{PassThrough: ms(without), Separated: ms(with), Added: ms(with - without)}, nil
}

// A probe is an audio.Source of simulated microphones that keeps to the clock of a real input,
// and records that input.
type probe struct {
	tape
	in    audio.Source
	heard tape

	out     audio.Sink
	failure error // The first from out.

	captured, quiet                  audio.Block
	capturedView, dstView, quietView audio.Block
}

func (l *Loopback) newProbe(in audio.Source, out audio.Sink) *probe {
	channels := in.Format().Channels
	return &probe{
		tape: tape{Block: l.mix, rate: l.config.Rate}, in: in, out: out,
		heard:    tape{Block: audio.NewBlock(channels, l.mix.Frames())},
		captured: audio.NewBlock(channels, probeFrames), quiet: audio.NewBlock(1, probeFrames),
	}
}

func (p *probe) Read(dst audio.Block) (int, error) {
	if p.left() == 0 {
		return 0, io.EOF
	}
	p.capturedView = p.captured.Slice(p.capturedView, 0, min(dst.Frames(), probeFrames, p.left()))
	n, err := p.in.Read(p.capturedView)
	if err != nil {
		return 0, err
	}
	_ = p.heard.Write(p.captured.Slice(p.capturedView, 0, n)) // A tape never fails.
	p.dstView = dst.Slice(p.dstView, 0, n)
	return p.tape.Read(p.dstView)
}

// play sends samples to the output at a safe level.
func (p *probe) play(samples []float32) {
	for piece := range slices.Chunk(samples, probeFrames) {
		p.quietView = p.quiet.Slice(p.quietView, 0, len(piece))
		for i, x := range piece {
			p.quiet[0][i] = max(-probePeak, min(probePeak, 2*probePeak*x)) // A mix peaks at 0.5.
		}
		p.failure = cmp.Or(p.failure, p.out.Write(p.quietView))
	}
}

func (p *probe) passThrough(ctx context.Context) error {
	block := audio.NewBlock(len(p.Block), probeFrames)
	for p.left() > 0 {
		n, err := p.Read(block)
		p.play(block[0][:n])
		if err := cmp.Or(err, p.failure, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
