package montage

import (
	"math"
	"strconv"
	"strings"
)

// ring is the distance from Cz to Fpz, T7 and Oz, as a share of that to the nasion.
const ring = 0.8

// A row is a line of sites across the head. It starts on the midline, and ends on the ring at an
// angle from the nose.
type row struct {
	letters      string
	midline, end float64 // Y, and degrees.
}

var rows = map[string]row{
	"n": {"N", 1, 18}, "fp": {"Fp", ring, 18}, "af": {"AF", 0.6, 36}, "f": {"F", 0.4, 54},
	"fc": {"FC", 0.2, 72}, "ft": {"FT", 0.2, 72}, "c": {"C", 0, 90}, "t": {"T", 0, 90},
	"cp": {"CP", -0.2, 108}, "tp": {"TP", -0.2, 108}, "p": {"P", -0.4, 126}, "po": {"PO", -0.6, 144},
	"o": {"O", -ring, 162}, "i": {"I", -1, 162},
}

// otherNames has the older names of the 10-20 system, and the nearest sites to the ears and mastoids.
var otherNames = map[string]string{
	"t1": "ft9", "t2": "ft10", "t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8", "a1": "t9", "a2": "t10", "m1": "tp9", "m2": "tp10",
}

// splitSite takes "fp1" apart. The number is 0 for the midline's z, and -1 if there is none.
func splitSite(name string) (letters string, number int) {
	if letters, midline := strings.CutSuffix(name, "z"); midline {
		return letters, 0
	}
	letters = strings.TrimRight(name, "0123456789")
	if number, err := strconv.Atoi(name[len(letters):]); err == nil && number > 0 {
		return letters, number
	}
	return name, -1
}

// locate places a site by the system's own rule, of equal steps along each row. Odd numbers are on the left.
func locate(letters string, number int) (e Electrode, placed bool) {
	name := letters + strconv.Itoa(number)
	if usual, renamed := otherNames[name]; renamed {
		e, placed = locate(splitSite(usual))
		e.Site = strings.ToUpper(name)
		return e, placed
	}
	r, known := rows[letters]
	if !known || number < 0 || number > 10 {
		return e, false
	}
	if number == 0 {
		return Electrode{Kind: EEG, Site: r.letters + "z", Y: r.midline}, true
	}
	steps, radius := (number+1)/2, ring // The ring is 4 steps from the midline.
	switch {
	case steps == 5:
		steps, radius = 4, 1
	case math.Abs(r.midline) >= ring: // These rows are one step long.
		steps, radius = 4, math.Abs(r.midline)
	}
	sin, cos := math.Sincos(r.end * math.Pi / 180)
	part := float64(steps) / 4
	e = Electrode{Kind: EEG, Site: r.letters + strconv.Itoa(number), X: part * radius * sin, Y: r.midline + part*part*(radius*cos-r.midline)}
	if number%2 == 1 {
		e.X = -e.X
	}
	return e, true
}

func (e Electrode) isEar() bool { return math.Hypot(e.X, e.Y) > 0.99 && math.Abs(e.X) > 0.9 }

// Frontal returns 2 for a site on the forehead (Fp, AF or N), 1 for the row behind (F), and otherwise 0.
func (e Electrode) Frontal() int {
	switch letters, _ := splitSite(strings.ToLower(e.Site)); letters {
	case "fp", "af", "n":
		return 2
	case "f":
		return 1
	}
	return 0
}
