package recording

import (
	"cmp"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio/wavfile"
)

// Metadata returns, after Align, what the files say of their audio, for a copy of the recording at some
// rate. The timecode and the tags are those of the first file that has any, and the cues are those of all.
func (r *Recording) Metadata(rate int) (m wavfile.Metadata) {
	for i, f := range r.files {
		route := steadyRoute(1)
		if r.joined != nil {
			route = r.joined.routes[i]
		}
		scale := float64(rate) / float64(r.Format().Rate)
		moved := func(frame int64) int64 { return int64(math.Round(scale * float64(route.frameOf(float64(frame))))) }

		if own := f.metadata.Broadcast; own != nil && m.Broadcast == nil {
			day := int64(secondsPerDay) * int64(rate)
			start := int64(math.Round(float64(own.Timecode)*float64(rate)/f.rate())) - moved(0)
			if start < 0 { // The output starts before midnight.
				start += day
			}
			m.Broadcast = &wavfile.Broadcast{Origin: own.Origin, Timecode: start}
		}
		m.Tags = cmp.Or(m.Tags, f.metadata.Tags)
		earlier := m.Cues
		for _, cue := range f.metadata.Cues {
			cue.Frame, cue.Frames = max(0, moved(cue.Frame)), moved(cue.Frame+cue.Frames)-max(0, moved(cue.Frame))
			if !slices.Contains(earlier, cue) { // A recorder marks each of its files.
				m.Cues = append(m.Cues, cue)
			}
		}
	}
	slices.SortStableFunc(m.Cues, func(a, b wavfile.Cue) int { return cmp.Compare(a.Frame, b.Frame) })
	return m
}
