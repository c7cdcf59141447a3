package transcribe

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// In seconds.
const (
	tickSeconds = 0.01

	// A clip ends at a pause of longPause. From soonSeconds to dueSeconds into it, that shrinks to shortPause.
	// At latestSeconds it is cut wherever it was quietest.
	longPause, shortPause                  = 0.5, 0.15
	soonSeconds, dueSeconds, latestSeconds = 7, 10, 12

	// After overdueSeconds in which the separator has heard no speech, a clip ends even if noise hides the pause here.
	overdueSeconds = 0.8

	tailSeconds  = 0.25 // Follow the last speech, as in a turn.
	onsetSeconds = 0.1  // Of speech, that make a further clip of a turn.

	// confirmSeconds is the longest that the separator takes to tell of a turn's end. An end counts only after that, however
	// early it is known, so that a file gives the same clips as a microphone.
	confirmSeconds = 1.4

	historySeconds = latestSeconds + 4
)

// A LiveCutter is an audio.Sink of the tracks that makes clips while people speak. The separator confirms the
// end of a turn only after a long pause, so it listens for a shorter one itself. All of a turn is in some clip.
type LiveCutter struct {
	rate   float64
	frames int64
	tracks []liveTrack
	take   func(Clip)
	tick   []float32
}

type liveTrack struct {
	history []float32       // A ring, or nil before the first sound.
	turns   []timeline.Turn // Those that are not all in clips. One that is open has no end.
	begun   bool            // The rest is of the first of those.
	voice   *voiceDetector
	spoke   float64 // As Spoke was last told, or 0.

	now          float64 // Judged up to here.
	from         float64 // The next clip's audio starts here.
	onset, heard float64 // Its first and its latest speech.
	voiced       float64 // The seconds of that.
}

// NewLiveCutter returns a LiveCutter that calls take for each clip.
func NewLiveCutter(rate, tracks int, take func(Clip)) *LiveCutter {
	return &LiveCutter{rate: float64(rate), tracks: make([]liveTrack, tracks), take: take}
}

// Follow takes each turn when it starts, with an infinite end, and again when it ends.
func (c *LiveCutter) Follow(turn timeline.Turn) {
	t := &c.tracks[turn.Track]
	if math.IsInf(turn.End, 1) {
		t.turns = append(t.turns, turn)
	} else {
		t.turns[len(t.turns)-1] = turn
	}
}

// Spoke says that the separator has heard speech on a track, no later than a frame. Only where the audio comes in
// real time can that be known often enough to be of use.
func (c *LiveCutter) Spoke(track int, frame int64) { c.tracks[track].spoke = float64(frame) / c.rate }

// Write never fails.
func (c *LiveCutter) Write(tracks audio.Block) error {
	for done := 0; done < tracks.Frames(); {
		n := min(tracks.Frames()-done, int(c.rate))
		for k, samples := range tracks {
			c.keep(&c.tracks[k], samples[done:done+n])
		}
		done, c.frames = done+n, c.frames+int64(n)
		c.cut(false)
	}
	return nil
}

// Close makes the last clips, once every turn has ended.
func (c *LiveCutter) Close() { c.cut(true) }

func (c *LiveCutter) keep(t *liveTrack, samples []float32) {
	if t.history == nil && vec.Peak(samples) > 0 {
		t.history = make([]float32, historySeconds*int(c.rate))
	}
	if t.history != nil {
		n := copy(t.history[c.frames%int64(len(t.history)):], samples)
		copy(t.history, samples[n:])
	}
}

// between appends to dst the audio between two times, with silence for what is not in the history.
func (c *LiveCutter) between(dst []float32, t *liveTrack, from, to float64) []float32 {
	at, end, size := int64(math.Round(from*c.rate)), min(c.frames, int64(math.Round(to*c.rate))), int64(len(t.history))
	for ; at < min(end, max(0, c.frames-size)); at++ {
		dst = append(dst, 0)
	}
	for at < end {
		part := t.history[at%size:][:min(end-at, size-at%size)]
		dst, at = append(dst, part...), at+int64(len(part))
	}
	return dst
}

func (c *LiveCutter) cut(last bool) {
	available := float64(c.frames) / c.rate
	for k := range c.tracks {
		for t := &c.tracks[k]; len(t.turns) > 0; t.turns, t.begun = t.turns[1:], false {
			over := t.turns[0].End + confirmSeconds
			if len(t.turns) > 1 {
				over = min(over, t.turns[1].Start)
			}
			if !t.begun {
				t.begin(int(c.rate))
			}
			for t.now+tickSeconds <= min(available, over) {
				c.judge(t)
			}
			if over > available && !last {
				break
			}
			if end := min(available, t.turns[0].End); t.unsent(end) {
				c.send(t, end, end)
			}
		}
	}
}

func (t *liveTrack) begin(rate int) {
	if t.voice == nil {
		t.voice = newVoiceDetector(rate)
	}
	t.voice.reset()
	t.begun, t.from = true, max(0, t.turns[0].Start-leadSeconds)
	t.now, t.heard, t.voiced = t.from, t.from, 0
}

// unbroken reports whether nothing of the turn has been sent.
func (t *liveTrack) unbroken() bool { return t.from <= t.turns[0].Start }

// unsent reports whether a turn with this end has speech that is in no clip.
func (t *liveTrack) unsent(end float64) bool {
	return t.unbroken() || t.voiced >= onsetSeconds && t.onset < end-onsetSeconds || t.from < end-tailSeconds-onsetSeconds
}

// judge takes the next tick, and sends a clip if it is time.
func (c *LiveCutter) judge(t *liveTrack) {
	var others float32
	for k := range c.tracks {
		if other := &c.tracks[k]; other != t && other.history != nil {
			c.tick = c.between(c.tick[:0], other, t.now, t.now+tickSeconds)
			others = max(others, vec.Dot(c.tick, c.tick))
		}
	}
	c.tick = c.between(c.tick[:0], t, t.now, t.now+tickSeconds)
	if t.voice.hear(c.tick, float64(others)) && t.now >= t.turns[0].Start {
		if t.voiced == 0 {
			t.onset = t.now
		}
		t.voiced, t.heard = t.voiced+tickSeconds, t.now+tickSeconds
	}
	t.now += tickSeconds

	length := t.now - t.from
	haste := max(0, min(1, (length-soonSeconds)/(dueSeconds-soonSeconds)))
	overdue := t.spoke > t.turns[0].Start && t.now-t.spoke >= overdueSeconds
	switch paused := t.now-t.heard >= longPause-haste*(longPause-shortPause); {
	case paused && t.voiced >= onsetSeconds:
		end := min(t.now, t.heard+tailSeconds)
		c.send(t, end, min(t.now, end+trailSeconds))
	case overdue && t.unsent(t.spoke+tailSeconds):
		c.send(t, t.spoke+tailSeconds, t.spoke+tailSeconds+trailSeconds)
	case length >= latestSeconds:
		samples := c.between(nil, t, t.from, t.now)
		end := t.from + float64(quietest(samples, int(c.rate), soonSeconds, shortPause))/c.rate
		c.send(t, end, end)
		t.onset, t.voiced = end, max(0, t.heard-end)
	case paused || overdue:
		t.voiced = 0
	}
}

// send makes a clip of the speech up to end, with the audio up to to.
func (c *LiveCutter) send(t *liveTrack, end, to float64) {
	span := Span{Turn: t.turns[0], from: t.from, to: to}
	start := t.onset
	if t.unbroken() || t.voiced < onsetSeconds || t.onset-t.from > confirmSeconds { // The separator has heard speech that was missed here.
		start = max(t.from, span.Start)
	}
	span.Start, span.End = toMillisecond(start), toMillisecond(end)
	if samples := c.between(nil, t, span.from, span.to); len(samples) > 0 && span.Start < span.End {
		c.take(Clip{span, encode(samples, int(c.rate))})
	}
	t.from, t.voiced = to, 0
}
