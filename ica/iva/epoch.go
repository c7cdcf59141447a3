package iva

// A phase says how far the model has come since the last change. Each allows all that those before do.
type phase int

const (
	searching  phase = iota // It is learning anyway, so no alarm is raised.
	watching                // A change raises the alarm.
	reviewing               // It can judge the audio from before the last change.
	unanchored              // It no longer holds on to where the talkers were.
	settled                 // Its filters change little.
)

// A cause says why the next update cannot wait for its turn. Any cause earns it an extra sweep.
type cause int

const (
	routine    cause = iota // It can.
	reanalysed              // The frames have another size, or other microphones.
	restored                // Audio that was set aside is back.
	pinned                  // A track must sound like another microphone.
	polishing               // A finished recording has fallen silent, and this filter may be its last.
)

// An epoch is the time since someone last arrived or moved. Times are seconds of sound.
type epoch struct {
	age   float64 // How much sound the model may count on. It sets the frame size and the pace of updates.
	fresh float64 // Since the last update.
	cause cause
}

func (e *epoch) phase() phase {
	p := searching
	for p < settled && e.age > phaseEnds[p] {
		p++
	}
	return p
}

func (e *epoch) hear(seconds float64) { e.age, e.fresh = e.age+seconds, e.fresh+seconds }

// restart dates a change, some seconds ago.
func (e *epoch) restart(ago float64) { e.age = min(restartAge, ago) }

// restore undoes restart after a false alarm: all the sound that is held belongs to this epoch.
func (e *epoch) restore(held float64) { e.age, e.cause = max(e.age, held), restored }

// shrink follows a loss of memory, which leaves only so much sound.
func (e *epoch) shrink(held float64) { e.age = min(e.age, held) }

func (e *epoch) urgent() bool { return e.cause != routine }

func (e *epoch) due() bool { return e.urgent() || e.fresh >= updateInterval(e.age) }

func (e *epoch) updated() { e.fresh, e.cause = 0, routine }
