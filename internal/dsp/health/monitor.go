package health

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Ratios of power.
const (
	closeRatio = 6    // A microphone this much louder than all others is close to its talker.
	weakRatio  = 1e-4 // One this much quieter than the loudest is weak.
)

// Times, in seconds.
const (
	levelMemory  = 5
	closeAfter   = 0.5
	weakAfter    = 2
	longSilence  = 60 // What a gated or weak microphone must reach to count as silent.
	longestBurst = 2  // Of invalid samples.
	lingering    = 2  // A passing fault is shown this long, so that it does not flicker.

	// Damaged audio is skipped only while there has been clean audio to make up for it, since a
	// recording that clips throughout is still worth learning from.
	firstCredit, mostCredit = 5, 60
)

// Magnitudes, with full scale at 1.
const (
	faintPeak    = 0.002 // A microphone that never reaches this is weak.
	clippedShare = 0.002 // Of a step's samples.
	spikeRatio   = 8     // A peak this far above both full scale and the last step's is not sound.
)

// A Monitor judges the microphones one step at a time.
type Monitor struct {
	step            int
	at              int64 // The frame at which this step starts.
	lingeringFrames int64 // Spells of a fault that lie closer are one.
	spareTracks     bool
	seconds         float64 // In a step.
	mics            []mic
	verdict         Verdict
	usable          []bool // The verdict's.
	noise           *noiseTest
	buzz            *buzzTest
	mix             *mixTest
	sharing         *sharingTest

	usual           level.Usual // The loudest microphone's power.
	sounded, credit float64     // Seconds.
}

type mic struct {
	power, peak, lastPeak, highest  float64
	dominant, weak, silent, invalid float64 // Seconds.
	wasNoise                        bool
	faults                          [kinds]record
}

type record struct {
	now    bool
	frames int64
	shown  float64 // Seconds left.
	spells int
	spans  [len(Fault{}.Spans)]Span
}

// NewMonitor returns a Monitor for steps of the given number of frames. spareTracks says that a channel
// of loud noise which was never one of the room's can have a track to itself. Otherwise it is left out.
func NewMonitor(rate, mics, step int, spareTracks bool) *Monitor {
	mo := &Monitor{
		lingeringFrames: int64(lingering * rate),
		spareTracks:     spareTracks,
		step:            step,
		seconds:         float64(step) / float64(rate),
		mics:            make([]mic, mics),
		usable:          slices.Repeat([]bool{true}, mics),
		noise:           newNoiseTest(rate, mics, step),
		mix:             newMixTest(rate, mics, step),
		buzz:            newBuzzTest(rate, mics),
		sharing:         newSharingTest(rate, mics),
		credit:          firstCredit,
	}
	mo.verdict = Verdict{
		Usable: mo.usable, Shared: mo.sharing.heard,
		Alone: make([]bool, mics), Sounded: make([]bool, mics), Dormant: make([]bool, mics), Suspect: make([]bool, mics),
	}
	return mo
}

// A Verdict is what a Monitor makes of a step. Its slices have an entry for each microphone.
type Verdict struct {
	Usable  []bool // It has no fault that rules it out.
	Alone   []bool // It is usable, and shares no sound with any other.
	Sounded []bool // It has had more than faint, steady noise.
	Shared  []bool // It has shared sound with another at some time.

	// Dormant is for one that is left out as silent, but may well be a gated track whose talker is yet to speak.
	Dormant []bool

	// Suspect is for one that has noise which will be a fault if it lasts.
	Suspect []bool

	Damaged bool // The step is not fit to learn from.
}

// Check judges a step of cleaned audio, which has a number from 0. The next call reuses the verdict.
func (mo *Monitor) Check(number int64, step audio.Block, marks []Marks) *Verdict {
	mo.at = number * int64(mo.step)
	var loudest float64
	for m, x := range step {
		mic := &mo.mics[m]
		mic.power = float64(vec.Dot(x, x)) / float64(len(x))
		mic.lastPeak, mic.peak = mic.peak, float64(vec.Peak(x))
		loudest = max(loudest, mic.power)
	}
	if loudest > 0 { // When all are silent there is nothing to compare, and the last verdict stands.
		mo.findUnusable(step, marks)
	}
	v := &mo.verdict
	v.Damaged = mo.findDamage(marks)
	if loudest > 0 && !v.Damaged {
		mo.followLevels()
	}
	if loudest > 0 && !slices.ContainsFunc(marks, Marks.Broken) {
		mo.sharing.hear(step, mo.usable, mo.noise.pitched)
	}
	for m := range mo.mics {
		mic := &mo.mics[m]
		v.Sounded[m] = mo.sharing.hasSounded(m) || mo.spareTracks && mo.noise.mics[m].audible
		v.Dormant[m] = mic.faults[Silent].now && (mic.highest == 0 || mic.dominant >= closeAfter || v.Sounded[m] && !v.Shared[m])
	}
	mo.sharing.alone(v.Alone, mo.usable, v.Sounded)
	return v
}

// Faults appends every fault so far to dst, in order of microphone.
func (mo *Monitor) Faults(dst []Fault) []Fault {
	for m := range mo.mics {
		mic := &mo.mics[m]
		for kind, r := range mic.faults {
			// A quiet start is no fault once there has been real sound, so this one leaves no record.
			if Kind(kind) == Weak && mic.highest > 0 && mic.highest < faintPeak && mo.sounded >= weakAfter {
				r.now, r.frames = true, int64(mo.sounded/mo.seconds)*int64(mo.step)
				r.spells, r.spans = 1, [len(r.spans)]Span{{0, mo.at + int64(mo.step)}}
			}
			if r.frames > 0 {
				dst = append(dst, Fault{Mic: m, Kind: Kind(kind), Now: r.now || r.shown > 0, Frames: r.frames, Spells: r.spells, Spans: r.spans})
			}
		}
	}
	return dst
}

// MostFaults returns the greatest number of faults that Faults can append.
func (mo *Monitor) MostFaults() int { return len(mo.mics) * int(kinds) }

func (mo *Monitor) note(m int, kind Kind, now bool) bool {
	r := &mo.mics[m].faults[kind]
	r.now, r.shown = now, max(0, r.shown-mo.seconds)
	if now {
		r.add(Span{mo.at, mo.at + int64(mo.step)}, mo.lingeringFrames)
		if kind > Weak {
			r.shown = lingering
		}
	}
	return now
}

// add takes in a span, which is part of the last spell if it follows within some frames.
func (r *record) add(s Span, within int64) {
	r.frames += s.To - s.From
	if r.spells == 0 || s.From > r.spans[min(r.spells, len(r.spans))-1].To+within {
		if r.spells < len(r.spans) {
			r.spans[r.spells].From = s.From
		}
		r.spells++
	}
	r.spans[min(r.spells, len(r.spans))-1].To = s.To
}

// findUnusable runs the tests in turn, each on the microphones that passed those before.
func (mo *Monitor) findUnusable(step audio.Block, marks []Marks) {
	for m := range mo.mics {
		silent := mo.note(m, Silent, !mo.inBurst(m, marks[m]) && mo.isSilent(m))
		copied := mo.note(m, Copy, mo.mics[m].power > 0 && slices.ContainsFunc(step[:m], func(x []float32) bool {
			return matchingSigns(x, step[m]).proves(float32(mo.mics[m].peak))
		}))
		mo.usable[m] = !silent && !copied
	}
	mo.findNoise(step)
	mo.buzz.hear(step)
	for m := range mo.mics {
		if mo.note(m, Buzz, mo.usable[m] && mo.buzz.buzzes(m, mo.seconds)) {
			mo.usable[m] = false
		}
	}
	mix := mo.mix.check(step, mo.usable, mo.afterOnlySilent())
	for m := range mo.mics {
		if mo.note(m, Processed, m == mix && mo.usable[m]) {
			mo.usable[m] = false
		}
	}
}

func (mo *Monitor) findNoise(step audio.Block) {
	mo.noise.hear(step, mo.usable, mo.sharing)
	for m := range mo.mics {
		mic, found := &mo.mics[m], &mo.noise.mics[m]
		erratic := found.erratic && mo.usable[m]
		stray := mo.note(m, Stray, erratic && mo.spareTracks && !mo.sharing.belongs(m))
		if mo.note(m, Noise, found.noisy() || mic.wasNoise || erratic && !stray) { // Steady noise may have ended within this step.
			mo.usable[m] = false
		}
		mic.wasNoise, mo.verdict.Suspect[m] = found.noisy(), found.suspect
	}
}

// inBurst reports whether a microphone that worked has lately given invalid samples. Skipping those
// as damage upsets the learner less than losing the microphone.
func (mo *Monitor) inBurst(m int, mark Marks) bool {
	mic := &mo.mics[m]
	mic.invalid += mo.seconds
	if mark.invalid == 0 {
		mic.invalid = 0
	}
	return mic.highest > 0 && mic.invalid > 0 && mic.invalid <= longestBurst
}

func (mo *Monitor) isSilent(m int) bool {
	mic := &mo.mics[m]
	if mic.power > 0 {
		mic.silent = 0
		return false
	}
	if mo.usual.Sounds(mo.loudestBut(m)) {
		mic.silent += mo.seconds
	}
	if mic.highest > 0 && (mic.dominant >= closeAfter || mic.highest < faintPeak) {
		return mic.silent > longSilence
	}
	return mic.silent > 0
}

// afterOnlySilent returns the channel that follows the only unusable one, if that is silent, or -1.
func (mo *Monitor) afterOnlySilent() int {
	m := slices.Index(mo.usable, false)
	if m < 0 || !mo.mics[m].faults[Silent].now || slices.Contains(mo.usable[m+1:], false) {
		return -1
	}
	return (m + 1) % len(mo.mics)
}

// loudestBut returns the greatest power among the usable microphones other than m.
func (mo *Monitor) loudestBut(m int) (power float64) {
	for other := range mo.mics {
		if other != m && (mo.usable[other] || mo.mics[other].faults[Silent].now) {
			power = max(power, mo.mics[other].power)
		}
	}
	return power
}

func (mo *Monitor) findDamage(marks []Marks) bool {
	damaged := false
	for m, mark := range marks {
		mic := &mo.mics[m]
		spike := mic.lastPeak > 0 && mic.peak > spikeRatio*max(1, mic.lastPeak)
		invalid := mo.note(m, Invalid, mark.invalid > 0 || spike)
		wasClipped := mic.faults[Clipping].now                                     // The overload may have lasted a little way into this step.
		flat := !mark.jolted && float64(mark.flat) > clippedShare*float64(mo.step) // DC is flat too, until it is known.
		clipped := mo.note(m, Clipping, mo.usable[m] && flat)
		mo.note(m, Offset, mark.offset && mic.power > 0)
		suspect := mo.verdict.Suspect[m] && !mo.verdict.Alone[m]
		damaged = damaged || mo.usable[m] && (invalid || clipped || wasClipped || mark.jolted || mark.muted || suspect)
	}
	if !damaged {
		mo.credit = min(mo.credit+mo.seconds, mostCredit)
		return false
	}
	if mo.credit <= 0 {
		return false
	}
	mo.credit -= mo.seconds
	return true
}

func (mo *Monitor) followLevels() {
	loudest := mo.loudestBut(-1)
	active := mo.usual.Hear(loudest, mo.seconds, levelMemory)
	if active {
		mo.sounded += mo.seconds
	}
	for m := range mo.mics {
		mic := &mo.mics[m]
		mic.highest = max(mic.highest, mic.peak)
		if active && mo.usable[m] {
			if mic.power > closeRatio*mo.loudestBut(m) {
				mic.dominant += mo.seconds
			}
			mic.weak += mo.seconds
			if mic.power > weakRatio*loudest {
				mic.weak = 0
			}
		}
		mo.note(m, Weak, mo.usable[m] && !mo.verdict.Alone[m] && mic.weak >= weakAfter)
		if mic.dominant >= closeAfter || mo.verdict.Alone[m] && mo.verdict.Sounded[m] { // It was only waiting for its own talker.
			mic.faults[Weak] = record{}
		}
	}
}
