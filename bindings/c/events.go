package main

// #include "demix.h"
import "C"

import (
	"cmp"
	"math"
	"strings"

	"github.com/demix-audio/demix/bindings/internal/front"
)

var kinds = map[string]C.int{
	"speech_start": C.DEMIX_SPEECH_START, "speech_end": C.DEMIX_SPEECH_END, "direction": C.DEMIX_DIRECTION,
	"same_talker": C.DEMIX_SAME_TALKER, "fault_start": C.DEMIX_FAULT_START, "fault_end": C.DEMIX_FAULT_END,
	"turn": C.DEMIX_TURN, "note": C.DEMIX_NOTE, "background_start": C.DEMIX_BACKGROUND_START, "background_end": C.DEMIX_BACKGROUND_END,
}

//export demixGoNextEvent
func demixGoNextEvent(handle C.demix_t, out *C.demix_event) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) {
		if out == nil {
			return 0, errNull
		}
		for e, found := f.NextEvent(); found; e, found = f.NextEvent() {
			if kind, known := kinds[e.Kind]; known {
				setEvent(out, kind, e)
				return 1, nil
			}
		}
		return 0, nil
	}))
}

func setEvent(out *C.demix_event, kind C.int, e front.Event) {
	*out = C.demix_event{
		kind: kind, track: C.int(e.Track - 1), into: C.int(e.Into - 1), channel: C.int(e.Channel - 1),
		time: C.double(e.Time), duration: C.double(e.Duration), azimuth: C.double(math.NaN()),
	}
	if e.Azimuth != nil {
		out.azimuth = C.double(*e.Azimuth)
	}
	setText(out.name[:], e.Name)
	setText(out.text[:], cmp.Or(e.Fault, e.Text))
}

//export demixGoGetTrack
func demixGoGetTrack(handle C.demix_t, index C.int, out *C.demix_track) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) {
		if out == nil {
			return 0, errNull
		}
		t, err := f.Track(int(index))
		*out = C.demix_track{level: C.double(t.Level), azimuth: C.double(t.Azimuth), usual_azimuth: C.double(t.UsualAzimuth)}
		if t.Speaking {
			out.speaking = 1
		}
		setText(out.name[:], t.Name)
		return 0, err
	}))
}

// setText fills zeros with as many whole characters as leave one of them.
func setText(dst []C.char, text string) {
	for i, b := range []byte(strings.ToValidUTF8(text[:min(len(text), len(dst)-1)], "")) {
		dst[i] = C.char(b)
	}
}
