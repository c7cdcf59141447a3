//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/report"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job/timeline"
)

// openHour shows the report of nearly an hour in which Anna speaks for 3.54 s of every 6, and Ben over her now and then.
// Only its length is real, since separating that much would take too long.
func openHour(t *testing.T) *browser {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	const rate, seconds = 3000, 3300
	sound, err := wavfile.Create("sound.wav", audio.Format{Rate: 8000, Channels: 1, Encoding: audio.Int16}, false)
	must(t, err)
	must(t, sound.WriteSilence(8000*seconds))
	must(t, sound.Close())
	sketch := report.NewSketch(rate, 2)
	for range seconds {
		must(t, sketch.Write(audio.NewBlock(2, rate)))
	}
	r := report.Report{
		Title: "hour.wav", Command: "demix separate " + strings.Repeat("folder/", 20) + "<b>.wav", Mics: sketch, Tracks: sketch, MixURL: "sound.wav",
		Shown: []report.Track{{Name: "Anna", URL: "sound.wav?1"}, {Index: 1, Name: "Ben", URL: "sound.wav?2"}},
	}
	for at := 0.0; at < seconds; at += 6 {
		r.Turns = append(r.Turns, timeline.Turn{Start: at, End: at + 3.54})
		if int(at)%600 == 0 {
			r.Turns = append(r.Turns, timeline.Turn{Track: 1, Start: at + 1, End: at + 3})
		}
	}
	for _, turn := range r.Turns {
		if int(turn.Start)%100 < 12 {
			r.Transcript = append(r.Transcript, transcript.Line{Turn: turn, Text: fmt.Sprint("some words that were said at ", turn.Start)})
		}
	}
	var page strings.Builder
	must(t, r.Write(&page))
	must(t, os.WriteFile("report.html", []byte(page.String()), 0o600))
	b := startBrowser(t)
	b.resize(1000, 700)
	b.open("report.html")
	b.wants("loading", `audio.readyState > 0`)
	return b
}

func TestTheReportOfAnHour(t *testing.T) {
	b := openHour(t)
	// Speed and volume.
	b.clickNamed("more media controls")
	b.clickNamed("playback speed")
	b.clickNamed("1.25")
	b.wants("the menu", `audio.playbackRate == 1.25 && document.activeElement != audio`)
	for _, key := range []string{"1", ">", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"} {
		b.press(key)
	}
	b.wants("the keys", `chosen.textContent == "Anna" && audio.volume == 0.8 && settings.textContent == "Volume 80% · Speed 1.5×"`)
	b.press("m")
	b.wants("M", `audio.muted`)

	// The transcript follows the track that plays.
	const lit = `[...document.querySelectorAll(".now b")].map(e => e.textContent).join("")`
	const inView = `(box => box.top >= transcript.getBoundingClientRect().top && box.bottom <= transcript.getBoundingClientRect().bottom)
			(document.querySelector(".now").getBoundingClientRect())`
	b.run(`audio.currentTime = 1802; return null;`, new(any))
	b.wants("a jump", lit+` == "Anna:" && `+inView+` && scrollY == 0`)
	b.press("2")
	b.wants("a switch to Ben", lit+` == "Ben:"`)
	b.press("0")
	b.wants("a switch to the mix", lit+` == "Anna:Ben:"`)
	b.run(`transcript.scrollTop = 0; audio.currentTime = 1805.9; await audio.play(); return null;`, new(any))
	b.wants("playing on", `document.querySelector(".now")?.dataset.start == 1806 && `+inView)
	b.press(" ")

	// Lines.
	playing := func(track string, from int) string {
		return fmt.Sprintf(`chosen.textContent == %q && !audio.paused && audio.currentTime >= %d && audio.currentTime < %[2]d + 20`, track, from)
	}
	var at struct{ X, Y float64 }
	b.run(`const line = document.querySelector("[data-start='600'].line"); line.scrollIntoView({block: "center"});
			const box = line.getBoundingClientRect(); return {x: box.left + 150, y: box.top + box.height / 2};`, &at)
	b.drag(at.X, at.Y, 80)
	b.wants("selecting words", `!getSelection().isCollapsed && audio.paused`)
	b.press("Enter")
	b.wants("Enter on a line with selected words", playing("Anna", 600))
	b.run(`audio.pause(); audio.currentTime = 598; return null;`, new(any))
	b.drag(at.X+40, at.Y, 0)
	b.wants("a click on the selected words", playing("Anna", 600))
	b.press("Tab")
	b.press(" ")
	b.wants("Space on the next line", playing("Ben", 601))
	b.press(" ")
	b.wants("Space again", `audio.paused && audio.currentTime >= 601`)

	// Time and room.
	b.click(".axis [data-start='1800']", 0.8, 0.5)
	b.wants("a click on 30:00", `audio.currentTime == 1800`)
	var inked float64
	b.run(`const bar = document.querySelector(".turns path"), box = bar.ownerSVGElement.viewBox.baseVal; let hits = 0;
			for (let i = 0; i < 1000; i++) hits += bar.isPointInFill(new DOMPoint(box.width * (i + 0.5) / 1000, box.y + box.height * (i * 0.618034 % 1)));
			return hits / 1000;`, &inked)
	if inked < 0.54 || inked > 0.64 {
		t.Errorf("someone who speaks 59%% of the time fills %.0f%% of their row", 100*inked)
	}
	b.resize(320, 568)
	b.wants("narrowing", `document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
	b.wants("narrowing", `[...document.querySelectorAll(".axis span")].every(e => e.getBoundingClientRect().right <= e.parentNode.getBoundingClientRect().right)`)
	b.wants("loading", `command.textContent.endsWith("/<b>.wav") && naming.textContent.includes("--names Anna,Ben")`)
}
