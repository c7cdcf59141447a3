// Package fca is the conversation engine: full-rank spatial covariance analysis, blind and causal. It
// serves people, who take turns, move, and may outnumber the microphones.
//
//	onsets ─► locator ─► trial ─► places ─► M-step ─► covariances
//	                       ▲                  ▲            │
//	frames ──────────► E-step: who sounds in each cell ◄───┤
//	                       ├─► levels ─► Wiener filter ◄───┘ ─► a signal for each place ─► tracks
//	                       └─► speech and voice models ─► spells ─► package people ────────┘
//
// A new place is located by the onsets of its sound, and starts with the covariance of that direct path
// in a diffuse room. It is real once that explains the sound better than any known place can, and a talker's
// once the speech model says so. One in a known place's direction shows by the signature of its echoes. Package people then
// says whose. All this runs on the audio path, so it takes
// about a syllable. For a finished recording, a first pass writes a script of who speaks when, and a pipeline
// runs the second ahead of the filter on other cores.
//
// Where sources stand still and sound at once, the long linear filter of package iva does better. It is
// then learned beside the audio path, and played instead.
package fca
