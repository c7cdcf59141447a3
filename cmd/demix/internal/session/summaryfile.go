package session

import (
	"context"
	"encoding/json"
	"math"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// A summaryFile is a run's summary for programs. Times are in seconds, and numbers count from 1.
type summaryFile struct {
	Complete  bool               `json:"complete"`
	Duration  float64            `json:"duration"`
	Rate      int                `json:"rate"`
	Inputs    []inputSummary     `json:"inputs"`
	Tracks    []trackSummary     `json:"tracks"`
	Alignment []alignmentSummary `json:"alignment"`
	Notes     []string           `json:"notes"`
}

type inputSummary struct {
	File        string `json:"file"`
	Channels    int    `json:"channels"`
	Microphones []int  `json:"microphones"` // Those of its channels that were separated.
}

type trackSummary struct {
	Track          int     `json:"track"`
	Name           string  `json:"name"`
	File           string  `json:"file,omitempty"`
	TalkTime       float64 `json:"talk_time"`
	Turns          int     `json:"turns"`
	OtherSoundTime float64 `json:"other_sound_time"`
	Input          string  `json:"input,omitempty"`
	Channel        int     `json:"channel,omitempty"` // Within that input.
	Azimuth        any     `json:"azimuth,omitempty"` // Only with a geometry, and then null if it is unknown.
}

type alignmentSummary struct {
	File      string          `json:"file"`
	Reference string          `json:"reference,omitempty"`
	Start     float64         `json:"start"`
	Drift     float64         `json:"drift_ppm"`
	Wander    float64         `json:"wander"`
	Repairs   []repairSummary `json:"repairs"`
}

type repairSummary struct {
	Time    float64 `json:"time"`
	Missing float64 `json:"missing"`
}

func (s *session) attachSummary(ctx context.Context, turns *timeline.Timeline) {
	w := s.planText(ctx, output.File{Path: s.Summary, Group: turnsGroup}, "The summary is")
	s.finishers = append(s.finishers, func() error {
		return console.WriteJSON(w, summaryFile{
			Complete: s.results.complete, Duration: rounded(s.status().Done.Seconds(), 6), Rate: s.outRate(), Inputs: s.inputSummaries(),
			Tracks: s.trackSummaries(turns.Turns()), Alignment: s.alignmentSummaries(), Notes: append([]string{}, s.notes()...),
		})
	})
}

func rounded(v float64, places int) float64 {
	return math.Round(v*math.Pow10(places))/math.Pow10(places) + 0 // Adding zero turns -0 into 0.
}

func (s *session) inputSummaries() (inputs []inputSummary) {
	for channel := range s.input.Format().Channels {
		if origin := s.input.origin(channel); origin.Channel == 0 {
			inputs = append(inputs, inputSummary{File: s.input.paths[origin.File], Channels: origin.Channels, Microphones: []int{}})
		}
	}
	for _, channel := range s.channels {
		origin := s.input.origin(channel)
		inputs[origin.File].Microphones = append(inputs[origin.File].Microphones, origin.Channel+1)
	}
	return inputs
}

func (s *session) trackSummaries(turns []timeline.Turn) (tracks []trackSummary) {
	now := s.status()
	for i, k := range s.usedTracks() {
		own := turnsOf(k, turns)
		track := trackSummary{Track: k + 1, Name: s.names().Of(k), TalkTime: rounded(talkTime(own), 3), Turns: len(own)}
		track.OtherSoundTime = rounded(min(now.Tracks[k].OtherSound, now.Done).Seconds(), 3)
		if bearing := now.Tracks[k].Bearing; bearing.Known {
			track.Azimuth = timeline.Degrees(bearing.Usual, 1)
		} else if s.Geometry != "" {
			track.Azimuth = json.RawMessage("null")
		}
		switch {
		case len(s.trackPaths) == 0:
		case s.Track == job.NoTrack:
			track.File = s.trackPaths[i]
		case int(s.Track) == k+1:
			track.File = s.trackPaths[0]
		}
		if channel, known := s.originOf(k); known {
			origin := s.input.origin(channel)
			track.Input, track.Channel = s.input.paths[origin.File], origin.Channel+1
		}
		tracks = append(tracks, track)
	}
	return tracks
}

func (s *session) alignmentSummaries() []alignmentSummary {
	summaries := []alignmentSummary{}
	for i, a := range s.input.alignments() {
		summary := alignmentSummary{
			File: s.input.paths[i], Start: rounded(a.Start, 6), Drift: rounded(1e6*a.Drift, 2), Wander: rounded(a.Wander, 6), Repairs: []repairSummary{},
		}
		if a.Reference != i {
			summary.Reference = s.input.paths[a.Reference]
		}
		for _, r := range a.Repairs {
			summary.Repairs = append(summary.Repairs, repairSummary{rounded(r.At, 3), rounded(r.Missing, 6)})
		}
		summaries = append(summaries, summary)
	}
	return summaries
}
