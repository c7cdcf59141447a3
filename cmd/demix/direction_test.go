//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/stream"
)

func saveGeometry(t *testing.T, path string, mics []room.Point) {
	t.Helper()
	var lines string
	for _, p := range mics {
		lines += fmt.Sprintf("%.4f %.4f %.4f\n", p.X, p.Y, p.Z)
	}
	must(t, os.WriteFile(path, []byte(lines), 0o600))
}

// offSeat returns the degrees from an azimuth to a seat.
func offSeat(azimuth float64, seat int) float64 {
	return math.Abs(math.Remainder(azimuth-math.Atan2(room.Seat(seat).Y, room.Seat(seat).X)*180/math.Pi, 360))
}

func TestEveryOutputSaysWhereTheTalkersAre(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	ring := room.Ring(4, 0.045)
	mix := roomtest.Render(t, room.Gathering(ring, 12, room.Person(0, 0.3, 6), room.Person(1, 6.3, 12))).Mix
	saveWAV(t, "mix.wav", slices.Concat(mix[:1], mix), audio.Int16)
	saveGeometry(t, "ring.txt", ring)
	o := runLine(t, "separate mix.wav --channels 5,2,3,4 --geometry ring.txt -o out --names ,Anna --report --events events --summary -").succeeds(t)
	var summary struct{ Tracks []struct{ Azimuth *float64 } }
	must(t, json.Unmarshal([]byte(o.stdout), &summary))
	if len(summary.Tracks) != 4 || strings.Count(o.stdout, `"azimuth": null`) != 2 || strings.Count(o.stderr, "°") != 2 || strings.Contains(o.stderr, "geometry") {
		t.Fatalf("the summaries are\n%s%s", o.stdout, o.stderr)
	}
	var counts [2]int
	for line := range strings.Lines(textOf(t, "events")) {
		var e struct {
			Event         string
			Track         int
			Time, Azimuth float64
		}
		must(t, json.Unmarshal([]byte(line), &e))
		if seat := int(e.Time / 6.3); e.Event == "direction" && offSeat(e.Azimuth, seat) < 10 && offSeat(*summary.Tracks[e.Track-1].Azimuth, seat) < 5 {
			counts[seat]++
		}
	}
	if min(counts[0], counts[1]) < 35 || max(counts[0], counts[1]) > 60 {
		t.Errorf("in about 5 s each, the talkers were at their seats %v times:\n%s", counts, textOf(t, "events"))
	}

	b := startBrowser(t)
	b.resize(320, 568)
	b.open("out/report.html")
	var shown struct{ Seat, Trace, Start float64 }
	b.run(`const middle = e => (box => [box.left + box.width / 2, box.top + box.height / 2])(e.getBoundingClientRect());
		const path = document.querySelector(".bearings path:last-child"), plot = path.ownerSVGElement.getBoundingClientRect();
		const [x, y] = middle(document.querySelector("#plan ." + path.classList[0])), [x0, y0] = middle(plan);
		return {seat: Math.atan2(y0 - y, x - x0) * 180 / Math.PI, trace: 360 - path.getPointAtLength(path.getTotalLength() / 2).y,
			start: seconds * (path.getBoundingClientRect().left - plot.left) / plot.width};`, &shown)
	if seat := int(shown.Start / 5); offSeat(shown.Seat, seat) > 5 || offSeat(shown.Trace, seat) > 10 {
		t.Errorf("the report shows %+v", shown)
	}
	b.wants("loading", `document.documentElement.scrollWidth <= document.documentElement.clientWidth`)

	ring[0], ring[1] = ring[1], ring[0]
	saveGeometry(t, "swapped.txt", ring)
	runLine(t, "replay mix.wav --channels 2-5 --geometry swapped.txt -o swapped").succeeds(t).mentions(t, "Note: "+stream.GeometryNote)
}

func TestAGeometryMustSuitTheInput(t *testing.T) {
	pannedMix(t, 1)
	saveGeometry(t, "pair.txt", room.Pair())
	must(t, os.WriteFile("wide.txt", []byte("0 0 0\n64 0 0\n"), 0o600))
	before := folderContents(t)
	for flags, words := range map[string]string{
		"absent": "respeaker-usb", "wide.txt": "give metres", "matrix-voice": "--geometry: the geometry has 8 microphones",
		"pair.txt --rttm pair.txt --force": "is an input",
	} {
		runLine(t, "replay mix.wav -o out --geometry "+flags).fails(t, exitFailure, words)
	}
	runLine(t, "live --geometry=").fails(t, exitUsage, "--geometry needs")
	wantUnchanged(t, before)
	if o := runLine(t, "replay mix.wav --summary - --events events"+quick).succeeds(t); strings.Contains(o.stdout+textOf(t, "events"), "azimuth") {
		t.Errorf("without a geometry, the summary is\n%s", o.stdout)
	}
}
