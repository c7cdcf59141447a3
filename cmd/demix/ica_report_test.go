//go:build unix

package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/internal/fixture/icadata"
)

func TestICAReportInABrowser(t *testing.T) {
	const name, label = `<img src=x onerror=alert(1)> & #1.edf`, `EEG <img src=x>`
	h := driftingHead(t)
	h.Blink(0.3, 4)
	saveEDF(t, name, h.X, append(slices.Clone(icadata.Sites[:11]), label))
	demix(t, "ica", name, "-o", "out", "--remove", "blinks", "--report").succeeds(t)
	must(t, os.Rename("out/report.html", "alone.html"))
	var page struct {
		Heading, Why                            string
		Rows                                    []string
		Components, Maps, Lines, Images, Absent int
		Front, Back, Before, After              float64
		Hidden                                  bool
	}
	const script = `
		const all = selector => [...document.querySelectorAll(selector)], one = selector => document.querySelector(selector);
		const maps = await Promise.all(all("image").map(async e => {
			const image = Object.assign(new Image(), {src: e.href.baseVal});
			await image.decode();
			return image;
		}));
		const canvas = new OffscreenCanvas(100, 100).getContext("2d");
		if (maps.length) canvas.drawImage(maps[0], 0, 0, 100, 100);
		const redness = y => canvas.getImageData(50, y, 1, 1).data.slice(0, 3).reduce((red, other) => red - other / 2);
		one("#before").click();
		return {
			heading: one("h1").textContent, why: one(".removed .why").textContent, rows: all(".row span").map(e => e.textContent),
			components: all(".component").length, maps: maps.length, images: document.images.length,
			lines: all(".component .line").filter(e => e.getBBox().width > 1500 && e.getBBox().height > 10).length,
			absent: performance.getEntriesByType("resource").length, front: redness(10), back: redness(90),
			before: one(".line.before").getBBox().height, after: one(".line.after").getBBox().height,
			hidden: getComputedStyle(one(".line.before")).visibility === "hidden",
		};`
	b := startBrowser(t)
	b.open("alone.html")
	b.run(script, &page)
	if page.Heading != name || page.Images+page.Absent > 0 || len(page.Rows) != 13 || page.Rows[11] != label {
		t.Errorf("names did not stay text, or the page needs other files: %+v", page)
	}
	if page.Components != 13 || page.Maps != 13 || page.Lines != 2*13 || !strings.Contains(page.Why, "shape of a blink") {
		t.Errorf("a component lacks its map, spectrum, trace or reason: %+v", page)
	}
	if page.Front < 100 || page.Back > 30 || page.Before < 2*page.After || !page.Hidden {
		t.Errorf("the blinks do not show at the front, and before but not after: %+v", page)
	}

	demix(t, "ica", sensorCSV(t, "n,a,b", icadata.Uniform().Channels), "-o", "out", "--remove", "2", "--report", "--force").succeeds(t)
	b.open("out/report.html")
	b.run(script, &page)
	if page.Components != 2 || page.Maps != 0 || page.Lines != 4 || !strings.Contains(page.Why, "--remove names it") {
		t.Errorf("the page of a plain table has %+v", page)
	}

	tickAndRerun(t, b, h)
}

// tickAndRerun changes ticks as a user would, and gives the command that the page offers to a shell.
func tickAndRerun(t *testing.T, b *browser, h *icadata.Head) {
	t.Helper()
	const name, dir = "-it's $(echo x) `a` \"b\"; <i>\r.edf", "my out"
	h.Clench()
	saveEDF(t, name, h.X, icadata.Sites)
	demix(t, "ica", "--remove", "blinks", "--seed=3", "--report", "-o", dir, "--", name).succeeds(t)
	b.call("Emulation.setDeviceMetricsOverride", params{"width": 1100, "height": 500, "deviceScaleFactor": 1, "mobile": false})
	var page struct {
		Command, Copied, Header, Level, Suspects string
		Ticked                                   []string
		KeyFirst, CommandShows, AxisShows        bool
	}
	look := func() []string {
		b.run(`const one = selector => document.querySelector(selector), box = selector => one(selector).getBoundingClientRect();
			const shows = selector => box(selector).top >= 0 && box(selector).bottom <= innerHeight;
			one(".row:nth-child(3)").scrollIntoView({block: "center"});
			return {
				command: one("#command").textContent, copied: window.copied, header: one("h1 + p").textContent,
				level: one(".levels span").textContent, suspects: one("#suspects").textContent,
				ticked: [...document.querySelectorAll(".removed .tick:checked")].map(e => e.value),
				keyFirst: box("#key").top < box(".component").top, commandShows: shows("#command"), axisShows: shows(".under") && !shows(".row:last-child"),
			};`, &page)
		words, err := exec.Command("sh", "-c", `printf '%s\0' `+page.Command).Output()
		must(t, err)
		return strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00")
	}
	b.open(dir + "/report.html")
	made := []string{"demix", "ica", "./" + name, "-o", dir, "--report", "--seed", "3", "--remove", "blinks"}
	if words := look(); !slices.Equal(words, made) || len(page.Ticked) != 1 {
		t.Fatalf("the command is %q, with ticks at %v", words, page.Ticked)
	}
	if !page.KeyFirst || !page.CommandShows || !page.AxisShows || !strings.HasPrefix(page.Header, "40 s of") ||
		!strings.HasSuffix(page.Level, "0 dB") || !strings.Contains(page.Suspects, "muscle") {
		t.Errorf("something is missing or out of view: %+v", page)
	}

	blinks := page.Ticked[0]
	b.click("#component-12 .tick", 0.5, 0.5)
	b.click("#component-"+blinks+" .tick", 0.5, 0.5)
	b.run(`navigator.clipboard.writeText = async text => { window.copied = text; }; return null;`, new(any))
	b.click("#copy", 0.5, 0.5)
	words := look()
	if !strings.HasSuffix(page.Command, " --remove blinks,12 --keep "+blinks+" --force") || page.Copied != page.Command {
		t.Fatalf("the command is %q, and %q was copied", page.Command, page.Copied)
	}
	demix(t, words[1:]...).succeeds(t)
	b.open(dir + "/report.html")
	if again := look(); !slices.Equal(again, words) || !slices.Equal(page.Ticked, []string{"12"}) {
		t.Errorf("the next page has %q, with ticks at %v", again, page.Ticked)
	}
	b.click("#component-12 .tick", 0.5, 0.5)
	b.click("#component-"+blinks+" .tick", 0.5, 0.5)
	if back := look(); !slices.Equal(back, append(made, "--force")) {
		t.Errorf("undoing the ticks gives %q", back)
	}
}
