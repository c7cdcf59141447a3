package recording

import (
	"fmt"
	"math"
	"strings"
)

// In a room, an offset cannot be told from the sound's travel time. A shifted file errs on the late
// side by this much, since a causal filter can stand for a delay but not for sound that comes early.
const lateSeconds = 0.001

// A placement puts a file on the timeline of the first.
type placement struct {
	clock
	frames int64   // The file's true length.
	peak   float32 // As a scan sees it.
}

// align places each of several files, and returns a note for each that was not simply synchronous.
func align(files []*file) ([]placement, []string, error) {
	placements := make([]placement, len(files))
	var notes []string
	// If the first file shares no sound with another, as when its microphone was dead,
	// that other one is a second reference for the rest.
	references := []int{0}
	for i := 1; i < len(files); i++ {
		note := fmt.Sprintf("shares no sound with %s in the same 10 s, so the two are taken to start together",
			printable(files[0].name))
		found := false
		for _, r := range references {
			e, related, err := compare(files[r], files[i], &placements[r], &placements[i])
			if err != nil {
				return nil, nil, err
			}
			if !related {
				continue
			}
			sameRate := files[r].Format().Rate == files[i].Format().Rate
			c := e.correction(sameRate && placements[r].frames == placements[i].frames)
			note, found = describe(c, files[r].name), true
			if c.offset != 0 && e.spread > 0 {
				c.offset -= lateSeconds
			}
			placements[i].clock = placements[r].then(c)
			break
		}
		if !found && len(references) == 1 {
			references = append(references, i)
		}
		if note != "" {
			notes = append(notes, printable(files[i].name)+": "+note)
		}
	}
	return placements, notes, nil
}

// compare estimates other's clock against ref's, or reports false if they share no sound.
// It records both files' lengths and other's peak on the way.
func compare(ref, other *file, refPlace, otherPlace *placement) (estimate, bool, error) {
	refScan, err := newScan(ref, excerptFrames)
	if err != nil {
		return estimate{}, false, err
	}
	otherScan, err := newScan(other, searchFrames)
	if err != nil {
		return estimate{}, false, err
	}
	matches, err := findMatches(refScan, otherScan)
	if err != nil {
		return estimate{}, false, err
	}
	if refPlace.frames, err = refScan.finish(); err != nil {
		return estimate{}, false, err
	}
	if otherPlace.frames, err = otherScan.finish(); err != nil {
		return estimate{}, false, err
	}
	otherPlace.peak = otherScan.peak

	const passband = 0.45 // Of the rate, in any converter.
	e, found := estimateClock(matches, passband*float64(min(ref.Format().Rate, other.Format().Rate, analysisRate)))
	return e, found, nil
}

// correction returns the part of the estimate that one recorder in a room cannot explain.
// sameShape says whether the files have the same rate and length.
func (e estimate) correction(sameShape bool) clock {
	// Sound needs time to reach a microphone, so an offset is corrected only if every
	// talker's delay lies more than this many seconds to one side of zero.
	var travel float64
	switch {
	case e.fit.significant(): // Two recorders, so only an offset too small to matter stays.
		travel = 0.002
	case sameShape: // Very likely split from one recording.
		travel = 0.015
	default:
		travel = 0.007
	}
	c := e.clock
	if math.Abs(c.offset) <= e.spread+travel {
		c.offset = 0
	}
	// An offset proves that there are two clocks, so the drift then needs less proof.
	if drifts := e.fit.significant() || c.offset != 0 && e.fit.helps(); !drifts {
		c.drift = 0
	}
	return c
}

// describe tells the user of a correction, or returns "" if there is none.
func describe(c clock, refName string) string {
	var found []string
	if c.offset != 0 {
		found = append(found, fmt.Sprintf("started %.3f s %s", math.Abs(c.offset), bySign(c.offset, "earlier", "later")))
	}
	if c.drift != 0 {
		found = append(found, fmt.Sprintf("ran %.2f ppm %s", math.Abs(c.drift)*1e6, bySign(c.drift, "faster", "slower")))
	}
	if found == nil {
		return ""
	}
	return fmt.Sprintf("its recorder %s than that of %s; corrected", strings.Join(found, " and "), printable(refName))
}

func bySign(v float64, positive, negative string) string {
	if v > 0 {
		return positive
	}
	return negative
}
