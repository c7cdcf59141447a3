//go:build unix

package main

import (
	"encoding/json"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/cmd/demix/internal/session"
)

// tourScript plays from 5 s on, and presses each button. It pauses before it presses the mix's again.
const tourScript = `
const until = async happened => { while (!happened() && !audio.error) await new Promise(go => setTimeout(go, 10)); };
const stops = [];
await until(() => audio.readyState > 0);
audio.currentTime = 5;
await audio.play();
for (const button of [...buttons.slice(1), buttons[0]]) {
	if (button === buttons[0]) audio.pause();
	const left = audio.currentTime, pressed = performance.now();
	button.click();
	await until(() => audio.readyState > 2 && !audio.seeking);
	const came = audio.currentTime, took = (performance.now() - pressed) / 1000;
	await until(() => audio.paused || audio.currentTime > came);
	stops.push({file: audio.currentSrc, left, came, took, paused: audio.paused, seconds: audio.duration || 0});
}
return stops;`

// tour checks that the player goes through the given files without losing its place.
func tour(t *testing.T, b *browser, seconds float64, files ...string) {
	t.Helper()
	var stops []struct {
		File                      string
		Left, Came, Took, Seconds float64
		Paused                    bool
	}
	b.run(tourScript, &stops)
	if len(stops) != len(files) {
		t.Fatalf("the player has %+v, want %q", stops, files)
	}
	for i, stop := range stops {
		if !strings.HasSuffix(stop.File, files[i]) || stop.Left < 4.9 || stop.Came < stop.Left-0.01 || stop.Came > stop.Left+stop.Took+0.1 ||
			stop.Paused != (i == len(files)-1) || stop.Seconds != seconds {
			t.Errorf("the switch to %s gave %+v", files[i], stop)
		}
	}
}

func TestReportInABrowser(t *testing.T) {
	const name = `<img src=x onerror=alert(1)> "a" & #1.wav`
	mix := pannedMix(t, 25).Mix
	b := startBrowser(t)

	saveWAV(t, name, mix, audio.Int24)
	demix(t, "replay", name, "--engine", "fastica", "-o", "out", "--report").succeeds(t).mentions(t, "out/report.html")
	must(t, os.Remove(name))
	must(t, os.Rename("out", "moved #1 100%"))
	b.open("moved #1 100%/report.html")
	var page struct {
		Heading          string
		Images, Drawn    int
		Turns, ClickedAt float64
		Fetched, Pressed []string
	}
	b.run(`
		const plot = document.querySelectorAll(".plot")[1], box = plot.getBoundingClientRect();
		plot.dispatchEvent(new MouseEvent("click", {clientX: box.left + 0.4 * box.width}));
		const pressed = () => document.querySelector("[aria-pressed=true]").textContent, clicked = pressed();
		document.dispatchEvent(new KeyboardEvent("keydown", {key: "0"}));
		const drawn = [...document.querySelectorAll("image")].map(e => Object.assign(new Image(), {src: e.href.baseVal}).decode());
		return {
			heading: document.querySelector("h1").textContent, images: document.images.length, drawn: (await Promise.all(drawn)).length,
			turns: plot.querySelector("path").getBoundingClientRect().width / box.width, clickedAt: audio.currentTime,
			pressed: [clicked, pressed()], fetched: performance.getEntriesByType("resource").map(e => e.name).filter(n => !n.startsWith("file:")),
		};`, &page)
	if page.Heading != name || page.Images != 0 || page.Drawn != 4 || page.Turns < 0.8 || page.Turns > 1.01 ||
		math.Abs(page.ClickedAt-10) > 0.1 || !slices.Equal(page.Pressed, []string{"Track 2", "Mix"}) || len(page.Fetched) > 0 {
		t.Errorf("the page has %+v", page)
	}
	tour(t, b, 25, "25/track-1.wav", "25/track-2.wav", "report-audio/mix.wav")

	// Chromium cannot play these tracks, and the input is gone.
	demixWithInput(t, asS16(mix), strings.Fields(rawInput+"--engine fastica --format f64 -o piped --report")...).succeeds(t)
	b.open("piped/report.html")
	tour(t, b, 25, "report-audio/track-1.wav", "report-audio/track-2.wav", "report-audio/mix.wav")

	runLine(t, "replay mix.wav -o flac --format flac --report"+quick).succeeds(t)
	b.open("flac/report.html")
	tour(t, b, 25, "flac/track-1.flac", "flac/track-2.flac", "report-audio/mix.wav")

	demix(t, "demo").succeeds(t)
	b.open("demo/report.html")
	tour(t, b, session.DemoSeconds, "demo/track-1.wav", "demo/track-2.wav", "demo/mix.wav")

	must(t, os.Rename("piped/report.html", "report.html"))
	b.open("report.html")
	b.wants("replay", `command.textContent == "demix replay - --raw s16le --rate 16000 --mics 2 --engine fastica --format f64 -o piped --report"`)
	var complaint string
	b.run(`while (missing.hidden) await new Promise(go => setTimeout(go, 10)); return missing.textContent;`, &complaint)
	if !strings.Contains(complaint, "move its whole folder") {
		t.Errorf("without its audio, the page says %q", complaint)
	}
}

func TestReportAnswersTheMouseAndTheKeys(t *testing.T) {
	useNewcomer(t)
	pannedMix(t, 25.7)
	demix(t, "separate", "mix.wav", "--engine", "newcomer", "-o", "out", "--report", "--names", "A #1 & 100%",
		"--transcribe", `sh -c 'echo "<img src=x>"' {}`).succeeds(t)
	b := startBrowser(t)
	b.resize(1000, 400)
	b.open("out/report.html")
	// want checks the chosen track, whether it plays, and that it has not yet gone far past a time.
	want := func(after, track string, playing bool, seconds float64) {
		t.Helper()
		var got struct {
			Track   string
			Playing bool
			Time    float64
		}
		b.run(`while (audio.readyState < 1 && !audio.error) await new Promise(go => setTimeout(go, 10));
			return {track: audio.error ? "error" : chosen.textContent, playing: !audio.paused, time: audio.currentTime};`, &got)
		if got.Track != track || got.Playing != playing || got.Time < seconds-0.1 || !playing && seconds > 0 && got.Time > seconds+0.1 {
			t.Errorf("after %s, the player has %+v", after, got)
		}
	}
	want("loading", "Mix", false, 0)
	b.press("ArrowRight")
	b.press("ArrowRight")
	b.press("ArrowLeft")
	want("the arrows", "Mix", false, 5)
	b.click(".axis", 0.5, 0.5)
	want("a click on the ruler", "Mix", false, 12.85)

	b.click("audio", 0.035, 0.5)
	want("a click on its button", "Mix", true, 12.85)
	b.press("1")
	b.press(" ")
	want("a digit and Space", "A #1 & 100%", false, 0)
	b.click("audio", 0.4, 0.5)
	b.press("0")
	want("a click on its slider and a digit", "Mix", false, 0)

	b.click("#choices button", 0.5, 0.5)
	b.press("Tab")
	b.press(" ")
	want("Space on a button", "A #1 & 100%", true, 0)
	b.press("4")
	b.press(" ")
	want("a digit and Space again", "Track 4", false, 0)
	b.click(".line", 0.5, 0.5)
	want("a click on a line", "A #1 & 100%", true, 0)

	b.resize(320, 568)
	var page struct {
		Line, Facts, Folded  string
		Images               int
		Player, Width, Start float64
	}
	b.run(`const text = selector => document.querySelector(selector).textContent;
		lines[1].click();
		return {line: text(".line"), facts: text("h1 + p"), folded: text("summary"), images: document.images.length, start: audio.currentTime,
			player: document.getElementById("player").offsetHeight, width: document.documentElement.scrollWidth};`, &page)
	if page.Line != "0:00 A #1 & 100%: <img src=x>" || page.Images > 0 || !strings.HasPrefix(page.Facts, "0:25 ") || page.Folded != "Nothing on Track 2" ||
		math.Abs(page.Start-2) > 0.1 || page.Player > 568/6 || page.Width > 320 {
		t.Errorf("the page has %+v", page)
	}
}

func TestNewTracksRemoveAnOldReportButNotAUsersPage(t *testing.T) {
	pannedMix(t, 1)
	run := func(flags string) (files []string) {
		demix(t, strings.Fields("replay mix.wav --engine fastica --force -o out "+flags)...).succeeds(t)
		for file := range folderContents(t) {
			if path.Ext(file) != "" && strings.HasPrefix(file, "out/report") {
				files = append(files, file)
			}
		}
		return files
	}
	if one, all, none := run("--report --track loudest"), run("--report"), run(""); len(one) != 4 || len(all) != 2 || len(none) != 0 {
		t.Errorf("the runs left %q, %q and %q", one, all, none)
	}
	must(t, os.WriteFile("out/report.html", []byte("mine"), 0o600))
	run("")
	if textOf(t, "out/report.html") != "mine" {
		t.Error("a page that demix did not write has changed")
	}
}

func TestMusicIsCalledOtherSound(t *testing.T) {
	t.Chdir(t.TempDir())
	scene := room.Instantaneous([][]float64{{1, 0.6}, {0.5, 1}}, 6)
	scene.Sources[1].Sound = room.Music(6, 16000, 1)
	saveWAV(t, "mix.wav", roomtest.Render(t, scene).Mix, audio.Int16)
	demix(t, "separate", "mix.wav", "--engine", "fastica", "-o", "out", "--report", "--summary", "summary.json").succeeds(t)

	page, err := os.ReadFile("out/report.html")
	must(t, err)
	if strings.Count(string(page), "<small>Speech for") != 1 || strings.Count(string(page), "<small>Other sound") != 1 {
		t.Error("the report does not show one talker and one other sound")
	}
	text, err := os.ReadFile("summary.json")
	must(t, err)
	var summary struct {
		Tracks []struct {
			Talk  float64 `json:"talk_time"`
			Other float64 `json:"other_sound_time"`
		}
	}
	must(t, json.Unmarshal(text, &summary))
	talker, music := summary.Tracks[0], summary.Tracks[1]
	if talker.Talk == 0 {
		talker, music = music, talker
	}
	if talker.Talk < 5 || talker.Other > 0.5 || music.Talk > 0 || music.Other < 5 {
		t.Errorf("the summary has %+v", summary)
	}
}
