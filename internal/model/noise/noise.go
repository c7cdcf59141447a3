// Package noise finds the gains that leave only the voices in a track, with a small recurrent network. It hears the
// track beside its microphone, and so how far the array's filter has already turned each band down.
// docs/models.md has its data, figures and weaknesses.
package noise

import (
	_ "embed" // For the weights.
	"sync"

	"github.com/demix-audio/demix/internal/kernel/neural"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/weights"
)

// StepSeconds is the time from one step to the next.
const StepSeconds = 0.008

// A Timing says which sound the gains are for.
type Timing int

const (
	// Prompt gains are for the last 10 ms that have been heard.
	Prompt Timing = iota

	// Patient gains are for the 32 ms that ended PatientWait before that.
	Patient
)

// PatientWait is in seconds.
const PatientWait = 0.028

const (
	span, stride, channels = 8, 4, 32 // Of the convolution over bands.
	margin                 = (span - stride) / 2
	groups                 = mel.Bands / stride
	width, context         = 128, 16
	decoded                = stride*features + channels + context // The inputs for a group's gains.
	paddedGains            = 16

	mostGain   = 1.25  // The array's filter leaves faint speech too weak.
	negligible = 1e-15 // State that decays is cut off here, before it is denormal and slow.
)

// lags are the steps by which a group's own features, and their convolution, lie behind the latest.
var lags = [...]struct{ own, local int }{Prompt: {0, 0}, Patient: {5, 3}}

//go:embed weights.bin
var file []byte

// network mirrors Network in train/noise.py.
type network struct {
	convolution  *neural.Layer
	merge, gates *neural.Sparse
	heads        [len(lags)]struct{ context, hidden, out *neural.Layer }
}

var load = sync.OnceValue(func() *network {
	r := weights.Reader(file)
	defer r.End()
	n := &network{convolution: r.Layer(span*features, channels), merge: r.Sparse(groups*channels, width), gates: r.Sparse(2*width, 4*width)}
	for i := range n.heads {
		head := &n.heads[i]
		head.context, head.hidden, head.out = r.Layer(width, groups*context), r.Layer(decoded, channels), r.Layer(channels, paddedGains)
	}
	return n
})

// Gains make the voices of a track from it and its microphone. The array's filter loses faint speech, which the
// microphone still has.
type Gains struct {
	Track [mel.Bands]float32
	Rest  [mel.Bands]float32 // For the microphone less the track.
}

// A Model follows one track. Only New allocates.
type Model struct {
	net    *network
	timing Timing
	ear    *ear

	past [6]struct { // A ring of steps.
		in    [(margin + mel.Bands + margin) * features]float32 // By band and feature.
		local [groups * channels]float32
	}
	latest int
	cell   [width]float32
	hidden [2 * width]float32 // The LSTM's output, then its input.
	gains  Gains
}

// New returns a Model for a rate in samples a second. The first call decodes the weights, which all share.
func New(rate float64, timing Timing) *Model {
	return &Model{net: load(), timing: timing, ear: newEar(rate)}
}

// Reach returns how many of the latest samples Step needs.
func (m *Model) Reach() int { return len(m.ear.long.window) }

// Reset starts a new stream.
func (m *Model) Reset() {
	m.ear.reset()
	*m = Model{net: m.net, timing: m.timing, ear: m.ear}
}

// Step takes the latest samples of a track and of the microphone that it sounds like, which may be the same. It
// returns gains that the next Step overwrites.
func (m *Model) Step(track, mic []float32) *Gains {
	m.latest = (m.latest + 1) % len(m.past)
	now := &m.past[m.latest]
	m.ear.describe(now.in[margin*features:], track, mic)
	var gates [4 * width]float32
	m.net.convolution.Convolve(now.local[:], now.in[:], stride*features)
	m.net.merge.Rectify(m.hidden[width:], now.local[:])
	m.net.gates.Apply(gates[:], m.hidden[:])
	neural.LSTM(m.hidden[:width], m.cell[:], gates[:])
	vec.Flush(m.cell[:], m.cell[:], negligible)
	m.decode()
	return &m.gains
}

func (m *Model) decode() {
	head, lag := &m.net.heads[m.timing], lags[m.timing]
	own, local := &m.past[(m.latest+len(m.past)-lag.own)%len(m.past)].in, &m.past[(m.latest+len(m.past)-lag.local)%len(m.past)].local
	var (
		contexts [groups * context]float32
		in       [groups * decoded]float32
		hidden   [groups * channels]float32
		logits   [groups * paddedGains]float32
	)
	head.context.Apply(contexts[:], m.hidden[:width])
	for g := range groups {
		rest := in[g*decoded:]
		rest = rest[copy(rest, own[(margin+g*stride)*features:][:stride*features]):]
		copy(rest[copy(rest, local[g*channels:][:channels]):], contexts[g*context:][:context])
	}
	head.hidden.Convolve(hidden[:], in[:], decoded)
	track, rest := m.gains.Track[:], m.gains.Rest[:]
	head.out.Apply(logits[:], hidden[:])
	for g := range groups {
		*(*[stride]float32)(track[g*stride:]) = [stride]float32(logits[g*paddedGains:])
		*(*[stride]float32)(rest[g*stride:]) = [stride]float32(logits[g*paddedGains+stride:])
	}
	neural.Sigmoid(track)
	neural.Sigmoid(rest)
	vec.Scale(track, track, mostGain)
	vec.Mul(rest, rest, track)
}
