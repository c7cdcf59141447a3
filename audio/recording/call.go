package recording

import (
	"context"
	"math"
	"slices"
)

// Seconds from a call's own track to its echo at a microphone.
const (
	earliestEcho, latestEcho = 0.015, 0.55

	// placedEcho is what alignment leaves of that, when it cannot be known.
	placedEcho = 0.02
)

// While a microphone is loud, the track of a call falls depth dB under its own speech, and that is margin
// dB further than the microphone does in turn. Bleed keeps a second microphone from doing so.
type callEvidence struct{ depth, margin int }

// Within one file, the echo's delay is evidence too.
var amongFiles, withinFile = callEvidence{depth: 28, margin: 8}, callEvidence{depth: 20, margin: 2}

// A Call is sound that was recorded directly, and that a microphone also heard through loudspeakers.
type Call struct {
	Channel int   // Its own, counting from 0.
	Heard   []int // The channels that have its echo.
}

// A callSide says which of a pair is a call that the other hears. It is the sign of the echo's lag.
type callSide int

const (
	noCall      callSide = 0
	refIsCall   callSide = 1
	otherIsCall callSide = -1
)

// findCallSide tells a call from two microphones in a room. All that a call shares comes from one place,
// the loudspeaker, and none of the room's own talk is on its track.
func (p *pair) findCallSide(seen []sighting, c clock, needed callEvidence) callSide {
	const oneSeatShare = 0.85 // Of the sightings.
	misses := c.misses(seen)
	usual := median(misses)
	if seated := slices.DeleteFunc(misses, func(miss float64) bool { return math.Abs(miss-usual) > 2*seatSeconds }); float64(len(seated)) < oneSeatShare*float64(len(seen)) {
		return noCall
	}
	var ref, other levels
	for second := 0.0; second < p.ref.seconds(); second++ {
		a, b := p.ref.levels.between(second, second+1), p.other.levels.between(second+c.lag(second), second+c.lag(second)+1)
		if len(a) == len(b) {
			ref, other = append(ref, a...), append(other, b...)
		}
	}
	switch refDepth, otherDepth := ref.depthUnder(other), other.depthUnder(ref); {
	case refDepth >= max(needed.depth, otherDepth+needed.margin):
		return refIsCall
	case otherDepth >= max(needed.depth, refDepth+needed.margin):
		return otherIsCall
	}
	return noCall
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
		isCall[p.ref] = isCall[p.ref] || p.call == refIsCall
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
// Only a channel that follows another's syllables late is worth a closer look.
func callsWithin(ctx context.Context, f *file, heard []levels) (calls []Call, err error) {
	proxies := make([]*proxy, len(heard))
	defer func() {
		for _, p := range proxies {
			p.close()
		}
	}()
	for from := range heard {
		call := Call{Channel: from}
		for to := range heard {
			lag := echoLag(heard[from], heard[to])
			if lag == 0 {
				continue
			}
			for _, c := range []int{from, to} {
				if proxies[c] == nil {
					if proxies[c], err = newProxy(ctx, f, []int{c}, func(float64) {}); err != nil {
						return nil, err
					}
				}
			}
			p := newPair(ctx, proxies[from], proxies[to])
			if p.otherEchoes(lag) {
				call.Heard = append(call.Heard, to)
			}
			if p.err != nil {
				return nil, p.err
			}
		}
		if call.Heard != nil {
			calls = append(calls, call)
		}
	}
	return calls, nil
}

// echoLag returns how many seconds late one signal's level clearly follows another's, or else 0.
func echoLag(source, echo levels) float64 {
	const clarity = 4 // Standard deviations.
	scores := source.follows(echo, 1+int(math.Ceil(latestEcho*cellsPerSecond)))
	if best := slices.Max(scores); best*math.Sqrt(float64(len(source))) > clarity {
		return float64(slices.Index(scores, best)) / cellsPerSecond
	}
	return 0
}

// otherEchoes reports whether the reference is a call that the other channel hears about a lag later.
func (p *pair) otherEchoes(lag float64) bool {
	seen := p.follow([]sighting{{lag: lag}})
	if len(seen) < 2 {
		return false
	}
	c := p.estimateClock(seen, true).clock
	return c.offset > earliestEcho && c.offset < latestEcho && p.findCallSide(seen, c, withinFile) == refIsCall
}
