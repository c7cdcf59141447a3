package recording

import (
	"errors"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/echo"
)

const (
	// The canceller first learns from this many seconds in which the call has sound, so that it works from the first word.
	learningSeconds = 30
	soundPeak       = 0.003 // -50 dB.

	// A canceller wants an echo from soonestEcho to lastEcho seconds after its reference. A reference that is
	// moved goes steadyEcho before it, which leaves the canceller no room to follow a drift that it only
	// imagines in double talk, or driftingEcho if there is one to follow.
	soonestEcho, lastEcho    = 0.002, 0.45
	steadyEcho, driftingEcho = 0.012, 0.2
)

// echoStages lie between a Recording's source and its Read.
type echoStages struct {
	references, referenceMics []int
	calls                     []Call
	callMics                  []int

	measured    bool
	shifted     []tap        // Each channel, with the references in time. Nil if they are already.
	callsInTime []tap        // Each channel, and then each call again as the canceller needs it.
	output      audio.Source // Nil until the first Read of a pass.
}

// CancelCalls takes the echo of calls off the given channels, as far as they hold the calls too.
// It goes between Align and Read, and returns the calls. Those within a file are known only after Inspect.
func (r *Recording) CancelCalls(channels []int) (calls []Call) {
	e := &r.echoes
	e.callMics, e.measured = nil, false
	for _, call := range r.calls {
		call.Heard = slices.DeleteFunc(slices.Clone(call.Heard), func(mic int) bool { return !slices.Contains(channels, mic) })
		if slices.Contains(channels, call.Channel) && len(call.Heard) > 0 && len(calls) < echo.MaxReferences {
			calls, e.callMics = append(calls, call), append(e.callMics, call.Heard...)
		}
	}
	e.calls, e.callMics = slices.Clone(calls), slices.Compact(slices.Sorted(slices.Values(e.callMics)))
	return calls
}

// TimeReferences makes Read yield the channels that carry what a device played just before the microphones
// have its echo, if they are after it or long before. It goes between Align and Read.
func (r *Recording) TimeReferences(references, mics []int) {
	r.echoes.references, r.echoes.referenceMics, r.echoes.measured = references, mics, false
}

func (r *Recording) startEchoStages() error {
	e := &r.echoes
	if !e.measured {
		if err := r.measureEchoes(); err != nil {
			return err
		}
		e.measured = true
	}
	output := r.source
	if e.calls != nil {
		remover, err := newCallRemover(r.Format(), e.callMics, e.callsInTime, r.callWidths())
		if err != nil {
			return err
		}
		if err := errors.Join(remover.rehearse(r.source), r.rewindFiles()); err != nil {
			return err
		}
		remover.start(r.source)
		output = remover
	}
	if e.shifted != nil {
		output = newShifter(output, e.shifted)
	}
	e.output = output
	return nil
}

// callWidths takes neighbouring calls of one file for the channels of one, as of a stereo return.
func (r *Recording) callWidths() (widths []int) {
	calls := r.echoes.calls
	for i, call := range calls {
		if i == 0 || call.Channel != calls[i-1].Channel+1 || r.Origin(call.Channel).Channel == 0 {
			widths = append(widths, 0)
		}
		widths[len(widths)-1]++
	}
	return widths
}

func (r *Recording) measureEchoes() error {
	e, format := &r.echoes, r.Format()
	frames := func(seconds float64) int { return int(math.Round(seconds * float64(format.Rate))) }
	e.shifted, e.callsInTime = nil, taps(format.Channels)
	if len(e.references) > 0 {
		lag, found, err := r.echoLag(e.references, e.referenceMics)
		if err != nil {
			return err
		}
		if found && (lag < soonestEcho || lag > lastEcho) {
			e.shifted = taps(format.Channels)
			for _, c := range e.references {
				e.shifted[c].early = frames(steadyEcho - lag)
			}
		}
	}
	wanted := steadyEcho // A canceller has one lag for all of its channels.
	if slices.ContainsFunc(e.calls, func(call Call) bool { return call.drifts }) {
		wanted = driftingEcho
	}
	for _, call := range e.calls {
		lag, found, err := r.echoLag([]int{call.Channel}, call.Heard)
		if err != nil {
			return err
		}
		if !found {
			lag = wanted
		}
		e.callsInTime = append(e.callsInTime, tap{call.Channel, frames(wanted - lag)})
	}
	return nil
}

func (r *Recording) echoLag(played, mics []int) (seconds float64, found bool, err error) {
	seconds, found, err = measureEchoLag(r.source, played, mics)
	return seconds, found, errors.Join(err, r.rewindFiles())
}
