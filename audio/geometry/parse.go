package geometry

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	mostBytes = 64 << 10
	mostMics  = 256 // The input may have many more channels than are separated.
)

const unitPattern = `(mm|cm|m)`

var (
	metresPer = map[string]float64{"": 1, "m": 1, "cm": 0.01, "mm": 0.001}

	lineBreak   = regexp.MustCompile(`\r\n|\r|\n`)
	comment     = regexp.MustCompile(`(#|//|%).*`)
	nextRow     = regexp.MustCompile(`[\])}]\s*,?\s*[\[({]`)
	quotedComma = regexp.MustCompile(`"([-+]?\d+),(\d+)"`)
	listComma   = regexp.MustCompile(`\D,|,\D|,$|,\d+,`) // It cannot be a decimal mark.
	looseUnit   = regexp.MustCompile(`(\d) +` + unitPattern + `\b`)
	axisValue   = regexp.MustCompile(`\b[xyz]\s*[=:]`)
	axisTitle   = regexp.MustCompile(`\b([xyz])(?:[ _/]*` + unitPattern + `)?\b`)
	anyUnit     = regexp.MustCompile(`\b` + unitPattern + `\b`)
	number      = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)` + unitPattern + `?$`)
	numberLike  = regexp.MustCompile(`^[-+]?(\.?\d|nan$|inf$)`)

	plainSigns  = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u00a0", " ", "\ufeff", "")
	punctuation = strings.NewReplacer("[", " ", "]", " ", "(", " ", ")", " ", "{", " ", "}", " ", `"`, "", "'", "", "|", " ", ";", " ")
)

// A row is the numbers of one microphone.
type row struct {
	line   int // From 1.
	values []float64
}

func (r row) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d %s", r.line, fmt.Sprintf(format, args...))
}

// Parse reads a line of x, y and z in metres for each microphone. Without z, the array is level.
//
// It also takes what spreadsheets and programs write: a header, whose order and unit count; a name or count
// before each line; commas, semicolons, brackets and decimal commas; comments after #; and UTF-16.
func Parse(r io.Reader) (Array, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), mostBytes+1))
	switch {
	case err != nil:
		return Array{}, err
	case len(text) > mostBytes || slices.Contains(text, 0):
		return Array{}, errors.New("it is not a short text: give a line of x y z for each microphone, in UTF-8")
	}
	t := table{axes: "xyz", unit: 1}
	for i, line := range lineBreak.Split(plainSigns.Replace(strings.ToLower(string(text))), -1) {
		for _, part := range nextRow.Split(comment.ReplaceAllString(line, ""), -1) {
			if err := t.add(i+1, part); err != nil {
				return Array{}, err
			}
		}
	}
	mics, err := t.points()
	if err != nil {
		return Array{}, err
	}
	return Array{Mics: mics}, nil
}

type table struct {
	axes   string  // In the order of the columns.
	titled bool    // A header gave them.
	unit   float64 // Metres.
	rows   []row
}

func (t *table) add(line int, text string) error {
	text = strings.TrimSpace(punctuation.Replace(quotedComma.ReplaceAllString(text, "$1.$2")))
	text = looseUnit.ReplaceAllString(axisValue.ReplaceAllString(text, ""), "$1$2")
	comma := " "
	if strings.ContainsAny(text, " \t") && !strings.Contains(text, ".") && !listComma.MatchString(text) {
		comma = "."
	}
	if _, numbers, named := strings.Cut(text, ":"); named && strings.ContainsAny(numbers, "0123456789") {
		text = numbers
	}
	r := row{line: line}
	for _, field := range strings.Fields(strings.ReplaceAll(text, ",", comma)) {
		match := number.FindStringSubmatch(field)
		switch {
		case match != nil:
			value, _ := strconv.ParseFloat(match[1], 64) // Too large is infinite, which Check refuses.
			unit := t.unit
			if match[2] != "" {
				unit = metresPer[match[2]]
			}
			r.values = append(r.values, value*unit)
		case r.values != nil || numberLike.MatchString(field):
			return r.errorf("has %.20q, which is no number: give x y z in metres", field)
		}
	}
	switch {
	case r.values != nil:
		t.rows = append(t.rows, r)
	case t.rows == nil:
		t.readHeader(text)
	case strings.Trim(text, " \t,") != "":
		return r.errorf("has no numbers: give x y z in metres, or start it with #")
	}
	return nil
}

func (t *table) readHeader(text string) {
	var axes string
	if unit := anyUnit.FindString(text); unit != "" {
		t.unit = metresPer[unit]
	}
	for _, title := range axisTitle.FindAllStringSubmatch(text, -1) {
		axes += title[1]
		if title[2] != "" {
			t.unit = metresPer[title[2]]
		}
	}
	if sorted := string(slices.Sorted(slices.Values([]byte(axes)))); sorted == "xy" || sorted == "xyz" {
		t.axes, t.titled = axes, true
	}
}

func (t *table) points() ([]Point, error) {
	if len(t.rows) == 1 && len(t.rows[0].values)%3 == 0 { // A flat list, as an XVF3800 reports its own.
		flat := t.rows[0]
		t.rows = nil
		for values := range slices.Chunk(flat.values, 3) {
			t.rows = append(t.rows, row{flat.line, values})
		}
	}
	if len(t.rows) < 2 || len(t.rows) > mostMics {
		return nil, fmt.Errorf("it has %d microphones: give a line of x y z for each of 2 to %d", len(t.rows), mostMics)
	}
	t.dropCount()
	points, first := make([]Point, len(t.rows)), t.rows[0]
	for m, r := range t.rows {
		switch n := len(r.values); {
		case n > 3 && len(t.rows) <= 3:
			return nil, r.errorf("has %d numbers: give a line of x y z for each microphone, not a line for each axis", n)
		case n < 2 || n > len(t.axes) || t.titled && n != len(t.axes):
			return nil, r.errorf("has %d numbers: give %s in metres", n, strings.Join(strings.Split(t.axes, ""), " "))
		case n != len(first.values):
			return nil, r.errorf("has %d numbers, and line %d has %d", n, first.line, len(first.values))
		}
		for i, value := range r.values {
			points[m][t.axes[i]-'x'] = value
		}
	}
	return points, nil
}

// dropCount drops a first column that numbers the lines. No array has its microphones a metre apart.
func (t *table) dropCount() {
	for m, r := range t.rows {
		step := (r.values[0] - t.rows[0].values[0]) / t.unit
		if len(r.values) < 3 || t.titled && len(r.values) == len(t.axes) || step < float64(m)-1e-9 || step > float64(m)+1e-9 {
			return
		}
	}
	for m := range t.rows {
		t.rows[m].values = t.rows[m].values[1:]
	}
}
