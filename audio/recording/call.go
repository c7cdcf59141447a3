package recording

import (
	"context"
	"math"
	"slices"
)

// Seconds from a call's own track to its echo at a microphone.
const (
	// echoReach is how far apart the two are looked for, either way: a recorder may get the call after its echo.
	echoReach = 2

	// Up to latestEcho, the lag between two files of one length is taken for the loudspeaker's, and stays.
	// placedEcho is what alignment leaves of it, when it cannot be known.
	latestEcho, placedEcho = 0.55, 0.02
)

const (
	// While a microphone is loud, the track of a call falls callDepth dB under its own speech, and that is
	// callMargin dB further than the microphone does in turn. The microphones of an array rise and fall together.
	callDepth, callMargin = 20, 2

	// What a microphone has beside the echo is less coherent than this with a call, and more with bleed.
	mostCallCoherence = 0.04
)

// A Call is sound that was recorded directly, and that a microphone also heard through loudspeakers.
type Call struct {
	Channel int   // Its own, counting from 0.
	Heard   []int // The channels that have its echo.

	drifts bool // The loudspeaker is on another clock.
}

// A callSide says which of a pair is a call that the other hears. It is the sign of the echo's lag.
type callSide int

const (
	noCall      callSide = 0
	refIsCall   callSide = 1
	otherIsCall callSide = -1
)

// findCallSide tells a call from two microphones in a room: somebody there talks, and none of that is on
// its track. To cancel a microphone would cost a talker, so in doubt there is no call.
func (p *pair) findCallSide(seen []sighting, c clock) callSide {
	var ref, other levels
	var starts []float64 // Of each of their seconds.
	for second := 0.0; second < p.ref.seconds(); second++ {
		a, b := p.ref.levels.between(second, second+1), p.other.levels.between(second+c.lag(second), second+c.lag(second)+1)
		if len(a) == len(b) {
			ref, other, starts = append(ref, a...), append(other, b...), append(starts, second)
		}
	}
	side := likelyCallSide(ref, other)
	if side == noCall || p.returnCoherence(side, seen, c) > mostCallCoherence {
		return noCall
	}
	call, mic := ref, other
	if side == otherIsCall {
		call, mic = mic, call
	}
	var times []float64
	for _, cell := range nearEndCells(call, mic) {
		times = append(times, starts[cell/cellsPerSecond]+(float64(cell%cellsPerSecond)+0.5)/cellsPerSecond)
	}
	if !p.hasNearEndTalk(side, times, c) {
		return noCall
	}
	return side
}

// likelyCallSide goes by levels alone, which are of one length.
func likelyCallSide(ref, other levels) callSide {
	switch refDepth, otherDepth := ref.depthUnder(other), other.depthUnder(ref); {
	case refDepth >= max(callDepth, otherDepth+callMargin):
		return refIsCall
	case otherDepth >= max(callDepth, refDepth+callMargin):
		return otherIsCall
	}
	return noCall
}

// returnCoherence returns the squared coherence of the pair's phases, in those cells of the spectrum in which
// the microphone has far more than the echo of the supposed call. That is the room's own talk, and it is
// coherent only if the call is a second microphone, which hears it too.
func (p *pair) returnCoherence(side callSide, seen []sighting, c clock) float64 {
	const (
		overEcho                 = 15 // dB.
		stretches, stretchFrames = 24, 12
		frameSeconds             = float64(frameSize) / analysisRate
	)
	var balances []float64
	for _, s := range seen {
		balances = append(balances, float64(side)*p.balance(s))
	}
	slices.Sort(balances)
	least := float32(math.Pow(10, (balances[len(balances)/4]+overEcho)/10))
	call, mic := p.x, p.y
	if side == otherIsCall {
		call, mic = mic, call
	}
	bins := min(p.bins, steadyHertz*frameSize/analysisRate)
	coherence := newPhaseCoherence(bins)
	for start := 0.0; start < p.ref.seconds(); start += max(stretchFrames*frameSeconds, p.ref.seconds()/stretches) {
		for frame := range stretchFrames {
			t := start + float64(frame)*frameSeconds
			p.analyse(t, c.lag(t))
			for k := range bins {
				own, heard := call.Re[k]*call.Re[k]+call.Im[k]*call.Im[k], mic.Re[k]*mic.Re[k]+mic.Im[k]*mic.Im[k]
				if own > 0 && heard > least*own {
					coherence.add(k, call, mic)
				}
			}
		}
		coherence.endStretch()
	}
	return coherence.squared()
}

// depthUnder returns how many dB l falls under its own speech at times when other, of the same length, is loud.
func (l levels) depthUnder(other levels) int {
	const tail = 2 // Cells for which a room can stay loud after a sound.
	var during levels
	loud := other.quantile(0.9) - 8
	for i := tail; i < len(l); i++ {
		if int(other[i]) >= loud {
			during = append(during, slices.Max(l[i-tail:i+1]))
		}
	}
	return l.quantile(0.95) - during.quantile(0.03)
}

// callsAmong returns the files that alignment found to be calls. Any other file of their room may hear them.
func callsAmong(files []*file, placements []placement) (calls []Call) {
	isCall := make([]bool, len(files))
	for i, p := range placements {
		isCall[i] = isCall[i] || p.call == otherIsCall
		isCall[p.via] = isCall[p.via] || p.call == refIsCall
	}
	var members []int
	for i := range files {
		if isCall[i] {
			members = append(members, i)
		}
	}
	if members == nil {
		return nil
	}
	var sides []levels
	for _, side := range partiesOf(files, placements, members) {
		sides = append(sides, side.levels)
	}
	if isArray(sides) {
		return nil
	}
	for i := range files {
		var heard []int
		for k, p := range placements {
			if isCall[i] && !isCall[k] && p.ref == placements[i].ref {
				heard = append(heard, channelsOf(files, k)...)
			}
		}
		for _, channel := range channelsOf(files, i) {
			if heard != nil {
				calls = append(calls, Call{Channel: channel, Heard: heard})
			}
		}
	}
	return calls
}

// callsWithin finds calls among the channels of one file, given the levels of those that are in use.
// Only a channel that follows another's syllables is worth a closer look.
func callsWithin(ctx context.Context, f *file, heard []levels) (calls []Call, err error) {
	proxies := make([]*proxy, len(heard))
	defer func() {
		for _, p := range proxies {
			p.close()
		}
	}()
	var sides []levels
	for from := range heard {
		call := Call{Channel: from}
		for to := range heard {
			lag, likely := echoLag(heard[from], heard[to])
			if from == to || !likely {
				continue
			}
			for _, c := range []int{from, to} {
				if proxies[c] == nil {
					if proxies[c], err = newProxy(ctx, f, f.rate(), []int{c}, func(float64) {}); err != nil {
						return nil, err
					}
				}
			}
			p := newPair(ctx, proxies[from], proxies[to])
			if seen := p.follow([]sighting{{lag: lag}}); p.otherEchoes(seen) {
				first, last := seen[:len(seen)/3+1], seen[2*len(seen)/3:]
				call.Heard, call.drifts = append(call.Heard, to), call.drifts || math.Abs(usualLag(first)-usualLag(last)) > seatSeconds
			}
			if p.err != nil {
				return nil, p.err
			}
		}
		if call.Heard != nil {
			calls, sides = append(calls, call), append(sides, heard[from])
		}
	}
	if isArray(sides) {
		return nil, nil
	}
	return calls, nil
}

// isArray reports whether more supposed calls rise and fall together than a stereo return has sides.
// They are then microphones, beside one that has a sound of its own.
func isArray(calls []levels) bool {
	return slices.ContainsFunc(calls, func(call levels) bool {
		alike := slices.DeleteFunc(slices.Clone(calls), func(other levels) bool { return call.follows(other, 1)[0] < together })
		return len(alike) > 2
	})
}

// echoLag returns how many seconds late one signal's level follows another's, and whether it does so clearly
// and as an echo follows a call.
func echoLag(call, echo levels) (seconds float64, likely bool) {
	const reach, clarity = echoReach * cellsPerSecond, 4.5 // Cells, and standard deviations.
	if len(call) <= reach || len(echo) <= reach {
		return 0, false
	}
	scores := call[reach:].follows(echo, 2*reach+1)
	best := slices.Max(scores)
	lag := slices.Index(scores, best) - reach
	if best*math.Sqrt(float64(len(call))) < clarity {
		return 0, false
	}
	call, echo = call[max(0, -lag):len(call)-max(0, lag)], echo[max(0, lag):len(echo)-max(0, -lag)]
	return float64(lag) / cellsPerSecond, likelyCallSide(call, echo) == refIsCall
}

// otherEchoes reports whether the reference is a call that the other channel hears.
func (p *pair) otherEchoes(seen []sighting) bool {
	return len(seen) > 1 && p.findCallSide(seen, clock{offset: usualLag(seen)}) == refIsCall
}

func usualLag(seen []sighting) float64 { return median(clock{}.misses(seen)) }
