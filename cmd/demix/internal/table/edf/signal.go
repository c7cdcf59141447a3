package edf

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// microvolts has the units of voltage, in lower case. Some are µ in UTF-8 or Shift JIS, read as Latin-1.
var microvolts = map[string]float64{
	"v": 1e6, "mv": 1e3, "uv": 1, "µv": 1, "âµv": 1, "î¼v": 1, "ƒêv": 1, "microv": 1, "nv": 1e-3,
}

// A Signal is one channel of a File.
type Signal struct {
	Label, Unit string
	PerRecord   int // Samples in each record.

	fields [signalFields][]byte
	offset int // Bytes from the start of a record.

	// The ends of the digital range stand for those of the physical one, which may run downwards.
	// Both are cut to what a sample can hold.
	digital, physical [2]float64
	overstated        bool // The header's own ranges reach further.
	unsigned          bool
}

func (s *Signal) parse() error {
	s.Label, s.Unit = plain(s.fields[labelField]), plain(s.fields[unitField])
	var ok bool
	s.PerRecord, ok = whole(s.fields[perRecordField])
	if !ok || s.PerRecord < 0 {
		return damaged("the number of samples in a record", s.fields[perRecordField])
	}
	return nil
}

// parseRanges leaves a signal not Scaled if a range is blank, as those of annotations and unused signals often are.
func (s *Signal) parseRanges(sampleBytes int) {
	var digital, physical [2]float64
	for end := range 2 {
		d, hasDigital := number(s.fields[digitalMinField+end])
		p, hasPhysical := number(s.fields[physicalMinField+end])
		if !hasDigital || !hasPhysical {
			return
		}
		digital[end], physical[end] = d, p
	}
	// The standard has only signed samples, but a range such as 0 to 65535 can only mean unsigned ones.
	limit := math.Exp2(float64(8*sampleBytes - 1))
	least, greatest := -limit, limit
	if s.unsigned = digital[0] >= 0 && digital[1] > limit && digital[1] <= 2*limit; s.unsigned {
		least, greatest = 0, 2*limit
	}
	s.digital, s.physical = digital, physical
	for end, d := range digital {
		if d < least || d > greatest {
			s.digital[end], s.overstated = min(max(d, least), greatest-1), true
			s.physical[end] += (s.digital[end] - d) * (physical[1] - physical[0]) / (digital[1] - digital[0])
		}
	}
}

// IsAnnotations reports whether the signal holds the text of EDF+ or BDF+.
func (s Signal) IsAnnotations() bool {
	return s.Label == "EDF Annotations" || s.Label == "BDF Annotations"
}

// IsScaled reports whether the header says what the signal's samples stand for.
func (s Signal) IsScaled() bool {
	gain, offset := s.scale()
	return s.PerRecord > 0 && !s.IsAnnotations() && gain != 0 && !math.IsNaN(gain-gain+offset-offset)
}

// IsVoltage reports whether the unit is the volt or a part of one.
func (s Signal) IsVoltage() bool { return microvolts[strings.ToLower(s.Unit)] != 0 }

// perUnit is what Samples multiplies the signal's physical values by.
func (s Signal) perUnit() float64 { return cmp.Or(microvolts[strings.ToLower(s.Unit)], 1) }

// scale returns what takes a sample to its value: gain·sample + offset.
func (s Signal) scale() (gain, offset float64) {
	gain = s.perUnit() * (s.physical[1] - s.physical[0]) / (s.digital[1] - s.digital[0])
	return gain, s.perUnit()*s.physical[0] - gain*s.digital[0]
}

// cover widens the physical range, if it must, to hold the values from low to high.
func (s *Signal) cover(low, high float64) (widened bool) {
	gain, _ := s.scale()
	slack := 0.49 * math.Abs(gain) // That much rounds to the end of the range.
	bottom := 0
	if s.physical[0] > s.physical[1] {
		bottom = 1
	}
	if low < s.perUnit()*s.physical[bottom]-slack {
		s.setPhysical(bottom, low/s.perUnit(), math.Floor)
		widened = true
	}
	if high > s.perUnit()*s.physical[1-bottom]+slack {
		s.setPhysical(1-bottom, high/s.perUnit(), math.Ceil)
		widened = true
	}
	if widened && s.overstated { // The new ends stand for the digital range as it was cut.
		s.setPhysical(bottom, s.physical[bottom], math.Floor)
		s.setPhysical(1-bottom, s.physical[1-bottom], math.Ceil)
		for end, d := range s.digital {
			s.set(digitalMinField+end, strconv.FormatFloat(d, 'f', -1, 64))
		}
	}
	return widened
}

// setPhysical rounds v, in the given direction, to as many digits as its field has room for.
func (s *Signal) setPhysical(end int, v float64, round func(float64) float64) {
	text := "0"
	for digits := 7; digits > 0 && v != 0; digits-- {
		place := math.Pow10(int(math.Floor(math.Log10(math.Abs(v)))) + 1 - digits)
		short := strconv.FormatFloat(round(v/place)*place, 'e', digits-1, 64)
		rounded, _ := strconv.ParseFloat(short, 64) // It was just written.
		text = strconv.FormatFloat(rounded, 'f', -1, 64)
		if len(text) > fieldBytes[physicalMinField] && (digits <= 2 || math.Abs(v) >= 1e7) {
			text = short
		}
		if len(text) <= fieldBytes[physicalMinField] {
			break
		}
	}
	s.set(physicalMinField+end, text)
	s.physical[end], _ = number(s.fields[physicalMinField+end])
}

func (s *Signal) set(field int, text string) { s.fields[field] = padded(text, fieldBytes[field]) }

func padded(text string, size int) []byte { return fmt.Appendf(nil, "%-*.*s", size, size, text) }
