package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/scenefile"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/report"
	"github.com/demix-audio/demix/internal/system/output"
)

// DemoSeconds ends the demo before either voice repeats.
const DemoSeconds = 30

var demoScoring = fmt.Sprintf("SDR is the voice against all else, at its best microphone and in its track, from %v on.", bench.WarmUp)

// A demo is a session on a simulated room, which also saves the room's sound and scores the tracks.
type demo struct {
	*session
	scene         *room.Recording
	before, after metrics.Scores
}

// Demo separates a conversation of built-in voices into the folder c.Out, with a report, and prints their scores.
// If ctx ends, it returns ctx's error.
func Demo(ctx context.Context, c Config) error {
	scene, err := room.Conversation(2, room.Pair(), DemoSeconds, 1).Render()
	if err != nil {
		return err
	}
	c.Separation.Sources, c.Encoding, c.Report = len(scene.Images), new(audio.Int16), true
	s, err := newSession(c, input{Source: bench.Play(scene.Mix, scene.Rate), names: []string{"A conversation in a simulated room"}})
	if err != nil {
		return err
	}
	d := &demo{session: s, scene: scene}
	if _, err := s.run(ctx, d.attach); err != nil {
		return err
	}
	return d.print()
}

func (d *demo) attach(ctx context.Context) {
	d.attachTracks(ctx)
	d.plan.Supersedes = append(d.plan.Supersedes, scenefile.Group)
	paths := scenefile.Paths(d.Out, len(d.scene.Images))
	for i, sound := range slices.Concat([]audio.Block{d.scene.Mix}, d.scene.Images) {
		file := d.planWAV(paths[i], scenefile.Group, audio.Format{Rate: d.rate(), Channels: len(sound), Encoding: audio.Int16})
		d.finishers = append(d.finishers, func() error { return file.Write(sound) })
	}

	tracks := audio.NewBlock(d.separator.Tracks(), d.scene.Mix.Frames())
	d.job.Tracks = append(d.job.Tracks, bench.Fill(tracks))
	var page *report.Report
	d.finishers = append(d.finishers, func() error {
		if ctx.Err() != nil { // A part of the tracks has no score.
			return ctx.Err()
		}
		return d.score(tracks, page)
	})
	page = d.attachReport(ctx, d.attachTimeline(ctx), scenefile.MixName)
}

func (d *demo) score(tracks audio.Block, page *report.Report) (err error) {
	truth := d.scene.Truth(bench.WarmUp.Seconds(), 0)
	if d.before, err = truth.Unseparated(d.scene.Mix); err != nil {
		return err
	}
	d.after, err = truth.SDR(tracks)
	for i, score := range d.after {
		page.Scores = append(page.Scores, report.Score{Source: i + 1, Track: score.Track + 1, Before: d.before[i].SDR, After: score.SDR})
	}
	page.Scoring = demoScoring
	return err
}

func (d *demo) print() error {
	console.Notes(d.Stderr, d.fileNotes)
	t := console.NewTable(d.Stdout)
	t.Row("Separated two people who take turns, interrupt and move in a simulated room, with %v of delay.\n", d.latency())
	t.Row("Voice\tSDR before\tSDR after\tTrack")
	for i, score := range d.after {
		t.Row("%d\t%5.1f dB\t%5.1f dB\t%s", i+1, d.before[i].SDR, score.SDR, output.Numbered(d.Out, "track", score.Track))
	}
	t.Row("Mean\t%5.1f dB\t%5.1f dB\t", d.before.Mean().SDR, d.after.Mean().SDR)
	t.Row("\n%s", demoScoring)
	t.Row("Listen to %s, then to each track: it keeps one person, also where both speak.", filepath.Join(d.Out, scenefile.MixName))
	t.Row("Or open %s in a browser, to see them and switch between them.", filepath.Join(d.Out, report.Name))
	return t.Flush()
}
