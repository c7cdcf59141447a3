package session

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// recentLines is more than a screen shows.
const recentLines = 100

// A transcriptFile is one form of the transcript.
type transcriptFile struct {
	ending string
	whole  transcriptWriter
	more   transcriptWriter // Adds to what whole wrote. Nil if the file is written only at the end.

	path    string
	growing io.Writer // Nil until it has a line.
}

type transcriptWriter func(io.Writer, []transcript.Line, timeline.Names) error

// captions passes each line on as the recogniser gives it: to the files that grow, the events and the displays.
type captions struct {
	*session
	files *output.Set
	log   *timeline.Log
	news  atomic.Pointer[captionNews]

	mutex       sync.Mutex
	forms       []transcriptFile
	err         error // The first of any growing file. The end writes them again.
	progress    *console.Progress
	done, total float64 // Seconds of speech.
}

// captionNews is what the displays show. It never changes.
type captionNews struct {
	recent []transcript.Line
	count  int // Of all lines so far.
}

// planCaptions makes the files optional, since a run in which no words were found has none.
func (s *session) planCaptions(log *timeline.Log) *captions {
	c := &captions{session: s, log: log}
	c.news.Store(new(captionNews))
	if s.Recogniser == nil || !s.AllInFolder() {
		return c
	}
	c.forms = []transcriptFile{
		{ending: ".txt", whole: transcript.WriteText, more: transcript.WriteText}, {ending: ".vtt", whole: transcript.WriteVTT, more: transcript.AppendVTT},
		{ending: ".srt", whole: transcript.WriteSRT}, {ending: ".json", whole: transcript.WriteJSON},
	}
	for i := range c.forms {
		form := &c.forms[i]
		form.path = filepath.Join(s.Out, "transcript"+form.ending)
		if s.Separation.Offline {
			form.more = nil
		}
		s.plan.Files = append(s.plan.Files, output.File{Path: form.path, Kind: output.Text, Group: transcriptGroup, Optional: true, Followed: form.more != nil})
	}
	return c
}

// add may be called from any goroutine. A line is in the files before anybody hears of it.
func (c *captions) add(line transcript.Line) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.done += line.End - line.Start
	if c.progress != nil {
		c.progress.Set("Transcribing", c.done/c.total)
	}
	if line.Text == "" {
		return
	}
	names := c.namesNow()
	for i := range c.forms {
		if form := &c.forms[i]; form.more != nil && c.err == nil {
			c.err = c.grow(form, line, names)
		}
	}
	c.log.Caption(line.Turn, line.Text, names)
	news := c.news.Load()
	c.news.Store(&captionNews{append(slices.Clone(news.recent[max(0, len(news.recent)-recentLines):]), line), news.count + 1})
}

func (c *captions) grow(form *transcriptFile, line transcript.Line, names timeline.Names) (err error) {
	write := form.more
	if form.growing == nil {
		write = form.whole
		if form.growing, err = c.files.Create(form.path); err != nil {
			return err
		}
	}
	return write(form.growing, []transcript.Line{line}, names)
}

func (c *captions) showProgress(progress *console.Progress, total float64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.progress, c.total = progress, max(total, 1)
	progress.Set("Transcribing", c.done/c.total)
}

// finish writes every file whole, after the last call to add. Lines have come in the order in which they were heard.
func (c *captions) finish(lines []transcript.Line) (err error) {
	var paths []string
	for _, form := range c.forms {
		write := func(w io.Writer) error { return form.whole(w, lines, c.names()) }
		if form.growing != nil {
			err = errors.Join(err, c.files.Rewrite(form.path, write))
		} else if w, failure := c.files.Create(form.path); failure != nil {
			err = errors.Join(err, failure)
		} else {
			err = errors.Join(err, write(w))
		}
		paths = append(paths, form.path)
	}
	if err == nil && paths != nil {
		c.saved = append(c.saved, fmt.Sprint("The transcript is in ", output.List(paths)))
	}
	return err
}

// recentCaptions returns the latest lines, and how many there have been. Any goroutine may call it.
func (s *session) recentCaptions() (recent []transcript.Line, count int) {
	if s.transcription == nil {
		return nil, 0
	}
	news := s.transcription.captions.news.Load()
	return news.recent, news.count
}
