// Package report writes a page that shows and plays a separation. It needs no network or server.
package report

import (
	"cmp"
	_ "embed" // For the page.
	"fmt"
	"html/template"
	"io"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

// Name is the report's file name.
const Name = "report.html"

//go:embed page.html
var pageTemplate string

// A Report is what one page shows.
type Report struct {
	Title   string   // What was separated, such as a file's name.
	Command string   // The one that made the page.
	Facts   []string // How, in a few words each.
	Notes   []string // Problems, with what to do about them.

	Mics, Tracks *Sketch
	Channels     []int // For each microphone, its channel in the input, counting from 0. Nil means in order.
	Turns        []timeline.Turn
	Transcript   []transcript.Line
	Directions   *Directions // Nil without a geometry.

	// Shown lists the channels of Tracks that the page has.
	Shown []Track

	// MixURL is relative to the page, as all URLs are. Each file must be Playable, and mono or stereo.
	MixURL string

	// Scores are there only if the true sources were known. Scoring says how they were measured.
	Scores  []Score
	Scoring string
}

// A Track is one that the page shows.
type Track struct {
	Index int    // Counting from 0.
	Name  string // Or "".
	URL   string

	OtherSound float64 // Seconds of sound outside its turns.
	Bearing    stream.Bearing
}

// A Score is one source's signal-to-distortion ratio in dB, at its best microphone and in its track.
type Score struct {
	Source, Track int // Counting from 1.
	Before, After float64
}

// A page is a Report with its pictures drawn.
type page struct {
	*Report
	Seconds            float64
	Length             string
	Top                float64 // kHz.
	Ticks              []tick
	MicRows, TrackRows []row
	EmptyRows          []row // Of tracks that hold nothing.
	Lines              []line

	Seats         []located // Of the tracks that have an azimuth.
	MicSpots      []spot
	BearingsWidth float64 // The length of the audio, in the columns of their paths.
}

// A located track has a spot for its usual azimuth, and a path of that over time.
type located struct {
	spot
	Name, Path string
	Azimuth    float64
}

// A row is the pictures of one channel.
type row struct {
	Number, Columns int
	Width           float64 // The length of the audio, in columns.
	Waveform        string
	Spectrogram     template.URL

	Name, URL, Turns, Holds string // Only for a track.
}

// A line is one of the transcript.
type line struct {
	transcript.Line
	Number     int // Of its track.
	Name, Time string
}

// Write writes the page.
func (r *Report) Write(w io.Writer) error {
	seconds, unit := r.Tracks.seconds(), r.Tracks.columnSeconds()
	p := page{Report: r, Seconds: seconds, Length: clock(seconds), Top: float64(r.Tracks.top()) / 1000, Ticks: ticks(seconds)}
	scale := commonScale(r.Mics, r.Tracks)
	var err error
	if p.MicRows, err = scale.rows(r.Mics); err != nil {
		return err
	}
	tracks, err := scale.rows(r.Tracks)
	if err != nil {
		return err
	}
	for m, channel := range r.Channels {
		p.MicRows[m].Number = channel + 1
	}
	for _, shown := range r.Shown {
		track := &tracks[shown.Index]
		path, spoke := turnsPath(r.Turns, shown.Index, unit)
		track.Name, track.URL, track.Turns = cmp.Or(shown.Name, fmt.Sprint("Track ", track.Number)), shown.URL, path
		if usual := shown.Bearing.Usual; shown.Bearing.Known && r.Directions != nil {
			p.Seats = append(p.Seats, located{seat(track.Number, usual), track.Name, r.Directions.path(shown.Index), timeline.Degrees(usual, 0)})
		}
		switch {
		case spoke > 0:
			track.Holds = fmt.Sprintf("Speech for %s, %.0f%% of the time", clock(max(1, spoke)), 100*spoke/seconds)
			if shown.OtherSound > spoke {
				track.Holds += ", and other sound for " + clock(max(1, shown.OtherSound))
			}
		case shown.OtherSound > 0 || scale.holdsSound(r.Tracks.columns[shown.Index]): // Steady noise shows only in its level.
			track.Holds = "Other sound, no speech"
		default:
			track.Holds = "Nothing"
			p.EmptyRows = append(p.EmptyRows, *track)
			continue
		}
		p.TrackRows = append(p.TrackRows, *track)
	}
	if p.Seats != nil {
		p.MicSpots, p.BearingsWidth = r.Directions.micSpots(p.MicRows), seconds/r.Directions.seconds
	}
	for _, said := range r.Transcript {
		p.Lines = append(p.Lines, line{Line: said, Number: said.Track + 1, Name: tracks[said.Track].Name, Time: clock(said.Start)})
	}
	return template.Must(template.New(Name).Parse(pageTemplate)).Execute(w, p)
}

func (s scale) rows(sketch *Sketch) (rows []row, err error) {
	for c, columns := range sketch.columns {
		r := row{Number: c + 1, Columns: len(columns), Width: sketch.seconds() / sketch.columnSeconds(), Waveform: s.waveform(columns)}
		if r.Spectrogram, err = s.spectrogram(columns); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}
