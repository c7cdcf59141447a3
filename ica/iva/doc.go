// Package iva is the engine for rooms. It runs independent vector analysis on the last half minute of
// sound, in every frequency bin, and turns the result into filters that need almost no look-ahead.
//
// Give [Engine] to package stream. docs/engines.md explains the method and lists its sources.
package iva
