package recording

import "math"

// A route says which of a file's frames falls on each frame of the output. Where it jumps ahead, audio
// is dropped. Where it jumps back, or lies before the file, silence stands in: nothing plays twice.
type route struct {
	legs   []leg // The first starts at 0, and the last has no end.
	frames int64 // Of the file.
}

// A leg is a straight part of a route.
type leg struct {
	at          int64   // The frame of the output at which it starts.
	start, step float64 // The file's frame there, and how many it advances for each of the output's.
}

// steadyRoute plays a file from its start, at one speed.
func steadyRoute(step float64) route { return route{legs: []leg{{step: step}}} }

func (l leg) position(frame int64) float64 { return l.start + float64(frame-l.at)*l.step }

// end returns the frame of the output at which a leg ends.
func (r route) end(leg int) int64 {
	if leg+1 < len(r.legs) {
		return r.legs[leg+1].at
	}
	return math.MaxInt64
}

// frameOf returns the first frame of the output that has reached a place in the file. It is negative
// for one before the output starts.
func (r route) frameOf(position float64) (frame int64) {
	for i, l := range r.legs {
		frame = l.at + int64(math.Ceil((position-l.start)/l.step-1e-6))
		if i > 0 {
			frame = max(frame, l.at)
		}
		if frame <= r.end(i) {
			break
		}
	}
	return frame
}

// coincides reports whether the file's frames fall on those of the output, so that they can pass untouched.
func (r route) coincides() bool {
	for _, l := range r.legs {
		if l.step != 1 || l.start != math.Round(l.start) {
			return false
		}
	}
	return true
}
