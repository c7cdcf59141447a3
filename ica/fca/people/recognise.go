package people

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/model/voice"
)

// A Match says whose clip a voice is, as indices of clips or Nobody.
type Match struct {
	Clip  int
	Rival int // One that is nearly as likely. It is Clip itself if a stranger is.
}

// Recognise pairs the voices of a meeting with clips of people who may be absent, so that the whole is likeliest.
// No clip is used twice, and a stranger gets none.
func Recognise(voices, clips []voice.Evidence) []Match {
	if len(voices) == 0 || len(clips) == 0 {
		return nil
	}
	options := len(clips) + len(voices) // The rest stand for strangers.
	odds := make([]float64, len(voices)*options)
	for i := range voices {
		for k := range clips {
			odds[i*options+k] = voice.Compare(&voices[i], &clips[k])
		}
	}
	var solver assign.Solver
	chosen := solver.Best(odds, len(voices), options)
	holder := make(map[int]int)
	for i, k := range chosen {
		holder[k] = i
	}
	matches := make([]Match, len(voices))
	for i, own := range chosen {
		m := Match{Nobody, Nobody}
		if own < len(clips) {
			m.Clip = own
		}
		least := doubtOdds
		for other, k := range chosen {
			loss := odds[i*options+own] // Of being a stranger, whose clip may go to another.
			if k >= len(clips) {
				loss -= max(0, odds[other*options+own])
			}
			if m.Clip != Nobody && loss < least {
				m.Rival, least = own, loss
			}
		}
		for k := range clips {
			loss := odds[i*options+own] - odds[i*options+k] // Of taking clip k instead.
			if other, held := holder[k]; held {
				loss += odds[other*options+k] - max(0, odds[other*options+own])
			}
			if k != own && loss < least {
				m.Rival, least = k, loss
			}
		}
		matches[i] = m
	}
	return matches
}

// Others says which of some voices are not that of a clip. In doubt they may be, since to lose someone's words is worse than to
// hear another's. Less is needed against one while another is a good match.
func Others(voices *[MostPeople]voice.Evidence, clip *voice.Evidence) (others [MostPeople]bool) {
	var odds [MostPeople]float64
	for k := range voices {
		odds[k] = voice.Compare(&voices[k], clip)
	}
	found := min(max(slices.Max(odds[:]), 0), foundOdds)
	for k := range odds {
		others[k] = odds[k]-found < -otherOdds
	}
	return others
}
