package bench

import (
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
)

// ScoredPerTalker is how long a run must be, for each talker, to say anything of quality. In less, the
// engine has hardly met them.
const ScoredPerTalker = 5 * time.Second

// settleMargin is how close to its final SDR a separation is once it has settled, and how far above the
// microphones that must be for there to be a separation at all, in dB.
const settleMargin = 3

// Settling says how soon separation got as good as it ended up.
type Settling struct {
	// Seconds is the first whole second from which the rest scores within 3 dB of FinalSDR. It is nil
	// if the tracks ended up no better than the microphones.
	Seconds *float64 `json:"seconds"`

	// FinalSDR and MicSDR score the tracks and the best microphones over the second half, in dB.
	FinalSDR float64 `json:"final_sdr_db"`
	MicSDR   float64 `json:"best_mic_sdr_db"`
}

// findSettling scores tracks that are aligned with rec.
func findSettling(rec *room.Recording, tracks audio.Block) (*Settling, error) {
	half := float64(tracks.Frames()) / float64(rec.Rate) / 2
	scoreFrom, err := scorer(rec, tracks, half)
	if err != nil {
		return nil, err
	}
	final, err := scoreFrom(half)
	settling := &Settling{FinalSDR: final.SDR, MicSDR: final.MicSDR}
	if err != nil || final.SDR < final.MicSDR+settleMargin {
		return settling, err
	}
	from := 0.0
	for ; from < half; from++ {
		rest, err := scoreFrom(from)
		if err != nil {
			return nil, err
		}
		if rest.SDR >= final.SDR-settleMargin {
			break
		}
	}
	settling.Seconds = new(min(from, half))
	return settling, nil
}

// scorer returns a function that scores the tracks from some seconds on. Its MicSDR holds only for half.
func scorer(rec *room.Recording, tracks audio.Block, half float64) (func(from float64) (metrics.TurnScores, error), error) {
	if people := rec.Everyone(); people != nil {
		comparison, err := rec.Conversation(0, 0).Compare(tracks, people)
		return comparison.Score, err
	}
	before, err := micSDR(rec, half)
	return func(from float64) (metrics.TurnScores, error) {
		mean, err := score(rec, tracks, from)
		return metrics.TurnScores{SDR: mean.SDR, MicSDR: before}, err
	}, err
}
