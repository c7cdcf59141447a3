// Package ica does independent component analysis: it takes channels that are each a weighted sum
// of unknown sources, and recovers the sources.
//
// [FastICA] is the streaming form, an engine for package stream.
package ica
