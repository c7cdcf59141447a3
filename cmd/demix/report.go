package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/ui/report"
	"github.com/demix-audio/demix/internal/ui/timeline"
)

// reportAudio is the folder, beside a report, of what it plays other than the tracks' own files.
// With it, the report needs nothing outside its folder, whatever the input was.
const reportAudio = "report-audio"

var reportAudioName = regexp.MustCompile(`^(mix|track-[1-9][0-9]*)\.wav$`)

// openReport attaches --report. Without that, it claims an earlier run's report, which would show
// that run and play this one.
func (s *session) openReport(ctx context.Context, turns *timeline.Timeline) error {
	path, dir := filepath.Join(s.flags.out, report.Name), filepath.Join(s.flags.out, reportAudio)
	if !s.flags.report {
		if len(s.trackPaths) == 0 || s.flags.track != "" || !report.IsAt(path) {
			return nil
		}
		if err := s.files.Claim(path); err != nil {
			return err
		}
		return s.claimStale(dir, reportAudioName, nil)
	}
	page, err := s.createText(ctx, path, "The report is")
	if err != nil {
		return err
	}
	r := &report.Report{
		Title: strings.Join(s.origin.names, ", "), Channels: s.channels,
		Facts: reportFacts(s.rate(), s.flags.engine, s.latency()),
		Mics:  report.NewSketch(s.rate(), len(s.channels)), Tracks: report.NewSketch(s.rate(), s.separator.Tracks()),
	}
	s.job.Mics, s.job.Tracks = append(s.job.Mics, r.Mics), append(s.job.Tracks, r.Tracks)
	if err := s.createReportAudio(r, dir); err != nil {
		return err
	}
	s.finishers = append(s.finishers, func() error {
		r.Turns, r.Notes = turns.Turns(), s.notes()
		return r.Write(page)
	})
	return nil
}

// createReportAudio saves the mix, and the tracks unless a browser can play all of their own files.
func (s *session) createReportAudio(r *report.Report, dir string) error {
	var fresh []string
	create := func(name string) (audio.Sink, string, error) {
		fresh = append(fresh, filepath.Join(dir, name))
		file, err := s.createWAV(filepath.Join(dir, name), audio.Format{Rate: s.rate(), Channels: 1, Encoding: audio.Int16})
		return file, reportAudio + "/" + name, err
	}
	mix, url, err := create("mix.wav")
	if err != nil {
		return err
	}
	s.job.Mics, r.MixURL = append(s.job.Mics, report.Mixdown(mix)), url

	var copies splitter
	for k := range s.separator.Tracks() {
		url := numberedPath("", "track", k)
		if s.flags.track != "" || !report.Playable(s.trackFormat.Encoding) {
			var file audio.Sink
			if file, url, err = create(url); err != nil {
				return err
			}
			copies = append(copies, file)
		}
		r.TrackURLs = append(r.TrackURLs, url)
	}
	if copies != nil {
		s.job.Tracks = append(s.job.Tracks, copies)
	}
	return s.claimStale(dir, reportAudioName, fresh)
}

func reportFacts(rate int, engine string, lookAhead time.Duration) []string {
	return []string{fmt.Sprint(rate, " Hz"), engine + " engine", fmt.Sprint(lookAhead.Round(100*time.Microsecond), " of look-ahead")}
}
