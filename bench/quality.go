package bench

import (
	"cmp"
	"context"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/stream"
)

// Quality is scored from WarmUp to the end of a scene, which comes before any voice repeats.
const (
	WarmUp                            = 8 * time.Second
	sceneSeconds, conversationSeconds = 23, 40
)

// A Room is a built-in scene.
type Room struct {
	Name string
	room.Scene
}

// Rooms returns the built-in scenes, at 16 kHz: two conversations, and then sources that stand still and sound at once.
func Rooms() []Room {
	echoing := room.Talkers(2, room.Pair(), sceneSeconds)
	echoing.Room = room.Room{Width: 7, Depth: 5.5, Height: 3, RT60: 0.6}
	return []Room{
		{"meeting", room.Conversation(3, room.Ring(6, 0.05), conversationSeconds, 1)},
		{"laptop", room.Conversation(2, room.Pair(), conversationSeconds, 1)},
		{"pair", room.Talkers(2, room.Pair(), sceneSeconds)},
		{"echoing", echoing},
		{"puck", room.Talkers(3, room.Puck(), sceneSeconds)},
		{"podcast", room.Talkers(3, room.CloseMics(3), sceneSeconds)},
		{"instant", room.Instantaneous(bleedMatrix(2, 2), sceneSeconds)},
	}
}

// A Contender is a separator to score. The scene sets its Rate and Mics, and Sources if that is zero.
type Contender struct {
	Engine string // The name of Config.Engine.
	Config stream.Config
}

// Quality is how well one room was separated. Figures are means over talkers, in dB.
type Quality struct {
	Room    string  `json:"room"`
	Mics    int     `json:"mics"`
	Talkers int     `json:"talkers"`
	MicSDR  float64 `json:"best_mic_sdr_db"`
	Results []Score `json:"results"` // In the order of the contenders.
}

// A Score is one contender's part of a Quality.
type Score struct {
	Engine string       `json:"engine"`
	Delay  Milliseconds `json:"delay_ms"`
	SDR    float64      `json:"sdr_db"`
	SNR    float64      `json:"snr_db,omitzero"` // Only in still rooms.
}

// MeasureQuality runs each contender on the room.
func MeasureQuality(ctx context.Context, r Room, contenders []Contender) (Quality, error) {
	rec, err := r.Render()
	if err != nil {
		return Quality{}, err
	}
	before, err := micSDR(rec, WarmUp.Seconds())
	if err != nil {
		return Quality{}, err
	}
	quality := Quality{Room: r.Name, Mics: len(rec.Mix), Talkers: len(r.Sources), MicSDR: before}
	for _, c := range contenders {
		c.Config.Sources = cmp.Or(c.Config.Sources, quality.Talkers)
		tracks, err := Separate(ctx, c.Config, rec)
		if err != nil {
			return Quality{}, err
		}
		mean, err := score(rec, tracks, WarmUp.Seconds())
		if err != nil {
			return Quality{}, err
		}
		delay := cmp.Or(c.Config.Delay, stream.DefaultDelay)
		quality.Results = append(quality.Results, Score{c.Engine, milliseconds(delay), mean.SDR, mean.SNR})
	}
	return quality, nil
}

// score returns the mean over talkers, from some seconds on. People who move get only a scale-invariant SDR.
func score(rec *room.Recording, tracks audio.Block, from float64) (metrics.Ratios, error) {
	if len(rec.People) > 0 {
		scores, err := rec.Conversation(from, 0).Score(tracks)
		return metrics.Ratios{SDR: scores.SDR}, err
	}
	scores, err := rec.Truth(from, 0).SDR(tracks)
	return scores.Mean(), err
}

// micSDR is like score, for each talker's best microphone.
func micSDR(rec *room.Recording, from float64) (float64, error) {
	if len(rec.People) > 0 {
		scores, err := rec.Conversation(from, 0).Score(rec.Mix)
		return scores.MicSDR, err
	}
	scores, err := rec.Truth(from, 0).Unseparated(rec.Mix)
	return scores.Mean().SDR, err
}
