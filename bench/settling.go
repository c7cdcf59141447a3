package bench

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
)

const (
	settleWindowSeconds = 2
	settleHopSeconds    = 0.5

	// settleMargin is how close to its final SDR a separation is once it has settled, and how far
	// above the microphones that must be for there to be a separation at all, in dB.
	settleMargin = 3
)

// Settling says how soon separation got as good as it ended up.
type Settling struct {
	// Seconds is the start of the first 2 s that score within 3 dB of FinalSDR. It is nil if the
	// tracks ended up no better than the microphones.
	Seconds *float64 `json:"seconds"`

	// FinalSDR and MicSDR score the tracks and the best microphones over the last third, in dB.
	FinalSDR float64 `json:"final_sdr_db"`
	MicSDR   float64 `json:"best_mic_sdr_db"`
}

// findSettling scores tracks that are aligned with rec.
func findSettling(rec *room.Recording, tracks audio.Block) (Settling, error) {
	length := float64(tracks.Frames()) / float64(rec.Rate)
	truth := rec.Truth(length*2/3, 0)
	final, err := truth.SDR(tracks)
	if err != nil {
		return Settling{}, err
	}
	mics, err := truth.Unseparated(rec.Mix)
	if err != nil {
		return Settling{}, err
	}
	settling := Settling{FinalSDR: final.Mean().SDR, MicSDR: mics.Mean().SDR}
	if settling.FinalSDR < settling.MicSDR+settleMargin {
		return settling, nil
	}
	for truth.From = 0; truth.From < length*2/3; truth.From += settleHopSeconds {
		truth.To = min(truth.From+settleWindowSeconds, length)
		scores, err := truth.SDR(tracks)
		if err != nil {
			return Settling{}, err
		}
		if scores.Mean().SDR >= settling.FinalSDR-settleMargin {
			break
		}
	}
	settling.Seconds = new(min(truth.From, length*2/3))
	return settling, nil
}
