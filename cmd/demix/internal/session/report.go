package session

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/report"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// reportAudio is the folder, beside a report, of what it plays other than the tracks' own files.
// With it, the report needs nothing outside its folder, whatever the input was.
const reportAudio = "report-audio"

// attachReport plans the report. mixURL names a file of the microphones that the run saves anyway, or is "".
func (s *session) attachReport(ctx context.Context, turns *timeline.Timeline, mixURL string) *report.Report {
	page := s.planText(ctx, output.File{Path: filepath.Join(s.Out, report.Name), Group: reportGroup}, "The report is")
	r := &report.Report{
		Title: strings.Join(s.input.names, ", "), Command: s.Command, Channels: s.channels, MixURL: mixURL,
		Facts: []string{fmt.Sprint(s.rate(), " Hz"), s.Engine + " engine", fmt.Sprint(s.latency().Round(100*time.Microsecond), " of look-ahead")},
		Mics:  report.NewSketch(s.rate(), len(s.channels)), Tracks: report.NewSketch(s.rate(), s.separator.Tracks()),
	}
	s.job.Mics, s.job.Tracks = append(s.job.Mics, r.Mics), append(s.job.Tracks, r.Tracks)
	if s.compass != nil {
		r.Directions = report.NewDirections(s.Separation.Geometry)
		s.compass.Tell = r.Directions.Add
	}
	urlOf := s.attachReportAudio(r)
	s.finishers = append(s.finishers, func() error {
		r.Turns, r.Transcript, r.Notes = turns.Turns(), s.results.transcript, s.notes()
		stats := s.separator.Stats()
		for _, k := range s.usedTracks() {
			r.Shown = append(r.Shown, report.Track{
				Index: k, Name: s.names().Given(k), URL: urlOf(k), OtherSound: stats.Tracks[k].OtherSound.Seconds(), Bearing: stats.Tracks[k].Bearing,
			})
		}
		return r.Write(page)
	})
	return r
}

// attachReportAudio plans the mix, and the tracks unless a browser can play all of their own files.
// A track's URL holds only once the run is over, since its name may change.
func (s *session) attachReportAudio(r *report.Report) (urlOf func(track int) string) {
	format := audio.Format{Rate: s.rate(), Channels: 1, Encoding: audio.Int16}
	if r.MixURL == "" {
		mix := s.planWAV(filepath.Join(s.Out, reportAudio, "mix.wav"), reportGroup, format)
		s.job.Mics, r.MixURL = append(s.job.Mics, report.Mixdown(mix)), reportAudio+"/mix.wav"
	}
	if s.Track == job.NoTrack && report.Playable(s.trackFormat.Encoding) {
		return func(track int) string { return url.PathEscape(s.trackFile(track)) }
	}
	urlOf = func(track int) string { return reportAudio + "/" + output.Numbered("", "track", track) }
	var copies splitter
	for k := range s.separator.Tracks() {
		copies = append(copies, s.planTrack(k, filepath.Join(s.Out, urlOf(k)), reportGroup, format))
	}
	s.job.Tracks = append(s.job.Tracks, copies)
	return urlOf
}
