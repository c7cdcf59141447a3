package scenefile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/internal/system/output"
)

// A Result says how well tracks hold the true sources.
type Result struct {
	Sources []Match        `json:"sources"`
	Mean    metrics.Ratios `json:"mean"`
	Notes   []string       `json:"-"` // Remarks on the files, for the user.
}

// A Match is a source with its track.
type Match struct {
	Source string `json:"source"`
	Track  string `json:"track"`
	Mic    int    `json:"mic"` // Counting from 1.
	metrics.Ratios
}

// Score compares every channel of the tracks' files with the sources' files, over a span in which a to
// of zero means the end. A folder stands for its source-1.wav or track-1.wav and so on.
func Score(ctx context.Context, sourcePaths, trackPaths []string, from, to time.Duration) (Result, error) {
	trackPaths = expand(trackPaths, "track")
	all, err := open(ctx, slices.Concat(trackPaths, expand(sourcePaths, "source")))
	defer all.close()
	if err != nil {
		return Result{}, err
	}
	tracks, sources := all[:len(trackPaths)], all[len(trackPaths):]
	if err := checkAlike(all, sources); err != nil {
		return Result{}, err
	}
	format, names := sources[0].Format(), channelNames(tracks)
	scorer := metrics.NewScorer(format.Rate, len(names), len(sources), format.Channels)
	if err := readSpan(ctx, scorer, all, from, to); err != nil {
		return Result{}, err
	}
	scores, err := scorer.Evaluate()
	if err != nil {
		return Result{}, err
	}

	r := Result{Mean: scores.Mean(), Notes: all.notes()}
	for _, s := range scores {
		r.Sources = append(r.Sources, Match{sources[s.Source].path, names[s.Track], s.Mic + 1, s.Ratios})
	}
	if shortest, longest := slices.MinFunc(all, byLength), slices.MaxFunc(all, byLength); to == 0 && shortest.frames < longest.frames {
		r.Notes = append(r.Notes, fmt.Sprintf("%s is %d frames shorter than %s, so scoring stops at its end",
			shortest.path, longest.frames-shortest.frames, longest.path))
	}
	if silent := len(sources) - len(scores); silent > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("left out %d of the sources, for being silent throughout the span", silent))
	}
	return r, nil
}

func byLength(a, b *file) int { return cmp.Compare(a.frames, b.frames) }

// expand replaces each folder with its word-1.wav, word-2.wav and so on.
func expand(args []string, word string) (paths []string) {
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		for i := 0; ; i++ {
			path := output.Numbered(arg, word, i)
			if _, err := os.Stat(path); err != nil && i > 0 {
				break
			}
			paths = append(paths, path)
		}
	}
	return paths
}

func checkAlike(all, sources files) error {
	first := sources[0]
	for _, f := range all {
		if a, b := first.Format().Rate, f.Format().Rate; a != b {
			return fmt.Errorf("%s is at %d Hz and %s at %d Hz: resample one to match", first.path, a, f.path, b)
		}
	}
	for _, f := range sources {
		if a, b := first.Format().Channels, f.Format().Channels; a != b {
			return fmt.Errorf("%s has %d channels and %s has %d: they must match", f.path, b, first.path, a)
		}
	}
	return nil
}

func channelNames(all files) (names []string) {
	for _, f := range all {
		for c := range f.Format().Channels {
			name := f.path
			if f.Format().Channels > 1 {
				name = fmt.Sprintf("%s, channel %d", f.path, c+1)
			}
			names = append(names, name)
		}
	}
	return names
}

// readSpan gives the sink the channels of all files, over the span and for as long as each has audio.
// Only reading tells a file's true length, so the span is checked last.
func readSpan(ctx context.Context, sink audio.Sink, all files, from, to time.Duration) error {
	rate := all[0].Format().Rate
	first, last, err := metrics.SpanFrames(rate, math.MaxInt, from.Seconds(), to.Seconds())
	if err != nil {
		return err
	}
	block := audio.NewBlock(len(channelNames(all)), blockFrames)
	common := 0 // Frames so far that all files have.
	for at := 0; at < last && slices.ContainsFunc(all, func(f *file) bool { return !f.ended }); at += blockFrames {
		rest := block
		for _, f := range all {
			if err := f.fill(rest[:f.Format().Channels]); err != nil || ctx.Err() != nil {
				return cmp.Or(ctx.Err(), err)
			}
			rest = rest[f.Format().Channels:]
		}
		common = slices.MinFunc(all, byLength).frames
		if start, end := max(first, at), min(last, common); start < end {
			if err := sink.Write(block.Slice(nil, start-at, end-at)); err != nil {
				return err
			}
		}
	}
	_, _, err = metrics.SpanFrames(rate, common, from.Seconds(), to.Seconds())
	return err
}
