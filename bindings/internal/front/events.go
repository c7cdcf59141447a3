package front

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

// An Event is a line of the command's --events, or of two more kinds: "note", with a Text, and "turn", which is one of --rttm.
type Event = timeline.Event

// events wait for the caller. Front.news guards all but the queue.
type events struct {
	timeline     *timeline.Timeline
	backgrounds  *timeline.Backgrounds
	compass      *timeline.Compass
	watch        *timeline.Watch
	pace         []float32    // Only its length counts.
	unwatched    atomic.Int64 // Frames.
	idleLines    bool         // Silent channels are no fault.
	contradicted bool         // A stream has had its note on the geometry.

	mu    sync.Mutex
	queue []Event
}

func (e *events) follow(f *Front) {
	log := timeline.LogTo(e.take)
	e.timeline = timeline.New(f.rate, f.separator, f.namesNow, log)
	e.compass = &timeline.Compass{Rate: f.rate, News: f.separator.Directions, Names: f.namesNow, Log: log}
	e.backgrounds = &timeline.Backgrounds{Rate: f.rate, News: f.separator.BackgroundChanges, Log: log}
	e.watch = timeline.NewWatch(log, func() status.Status {
		now := f.status()
		if now.GeometryContradicted && !e.contradicted && !f.options.config.Offline { // A stream may never end.
			e.contradicted = true
			e.note(now.Done.Seconds(), stream.GeometryNote)
		}
		return now
	})
	e.pace = make([]float32, f.rate)
}

// take gives every track a name, and never fails.
func (e *events) take(event Event) error {
	if event.Name == "" && event.Track > 0 {
		event.Name = timeline.Names{}.Of(cmp.Or(event.Into, event.Track) - 1)
	}
	e.push(event)
	return nil
}

func (e *events) push(event Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.queue = append(e.queue, event)
}

func (e *events) pop() (event Event, found bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.queue) == 0 {
		return event, false
	}
	event, e.queue = e.queue[0], e.queue[1:]
	return event, true
}

func (e *events) note(seconds float64, text string) {
	e.push(Event{Kind: "note", Time: seconds, Text: text})
}

// gather fetches the separator's news. Only the log could make that fail.
func (e *events) gather() {
	_, _, _ = e.timeline.Write(nil), e.backgrounds.Write(nil), e.compass.Write(nil)
	_ = e.watch.Write(audio.Block{e.pace[:min(e.unwatched.Swap(0), int64(len(e.pace)))]})
}

// NextEvent returns the oldest that it has not yet, if there is one.
func (f *Front) NextEvent() (Event, bool) {
	if event, found := f.events.pop(); found || f.options.config.Offline {
		return event, found
	}
	f.news.Lock()
	defer f.news.Unlock()
	f.events.gather()
	return f.events.pop()
}

// sumUp adds the events that follow the end of the audio.
func (f *Front) sumUp() {
	f.news.Lock()
	defer f.news.Unlock()
	e, now, present := &f.events, f.status(), job.Present(f.separator)
	e.gather()
	_, _ = e.timeline.Close(), e.watch.Close()
	f.names, f.settled = f.namesNow(), true
	if f.options.voices != "" {
		f.names = job.TrackNames(present, f.separator.Tracks())
	}
	for _, turn := range e.timeline.WhoSpoke() {
		e.push(Event{Kind: "turn", Time: turn.Start, Duration: turn.End - turn.Start, Track: turn.Track + 1, Name: f.names.Of(turn.Track)})
	}
	now.GeometryContradicted = now.GeometryContradicted && !e.contradicted
	now.Faults = slices.DeleteFunc(now.Faults, func(fault stream.Fault) bool { return e.idleLines && fault.Kind == stream.FaultSilent })
	for _, note := range append(job.Doubts(present, f.names), now.Problems()...) {
		e.note(now.Done.Seconds(), note)
	}
}
