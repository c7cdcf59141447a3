//go:build unix

package main

import (
	"os"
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
}
