// Package fca is the conversation engine: full-rank spatial covariance analysis, blind and causal. It
// serves people, who take turns, move, and may outnumber the microphones.
//
//	onsets ─► locator ─► places ─► trial ─► talkers ─► M-step ─► covariances
//	                                 ▲                   ▲            │
//	frames ────────────────────► E-step: who sounds in each cell ◄────┤
//	                                 └─► Wiener filter ◄──────────────┘ ─► tracks
//
// A newcomer is located by the onsets of their sound, and starts with the covariance of that direct path
// in a diffuse room. They become a talker once that explains the sound better than anyone known can. All
// this runs on the audio path, so it takes about a syllable. For a finished recording, a pipeline runs it ahead
// on other cores instead.
//
// Where sources stand still and sound at once, the long linear filter of package iva does better. It is
// then learned beside the audio path, and played instead.
package fca
