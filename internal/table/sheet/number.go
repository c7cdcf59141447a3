package sheet

import (
	"strconv"
	"strings"
)

// typography undoes the minus signs and the digit groups that spreadsheets print.
var typography = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "'", " ", "’", " ")

// plainNumber rewrites a cell whose decimal mark is '.' or ',' for strconv.
// It returns "" if the digits are not grouped as that mark implies.
func plainNumber(cell string, mark byte) string {
	if mark == '.' && !strings.ContainsFunc(cell, func(r rune) bool { return r == ',' || r < '+' || r > 'e' }) {
		return cell
	}
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		cell = "-" + cell[1:len(cell)-1] // As in accounts.
	}
	grouping := ","
	if mark == ',' {
		grouping = "."
	}
	whole, fraction, marked := strings.Cut(strings.ReplaceAll(typography.Replace(cell), grouping, " "), string(mark))
	if groups := strings.Split(whole, " "); len(groups) > 1 {
		lead := strings.TrimLeft(groups[0], "+-")
		if lead == "" || len(lead) > 3 || lead[0] == '0' ||
			count(groups[1:], func(g string) bool { return len(g) != 3 || strings.Trim(g, "0123456789") != "" }) > 0 {
			return ""
		}
		whole = strings.Join(groups, "")
	}
	if marked {
		return whole + "." + fraction
	}
	return whole
}

func readsWith(cell string, mark byte) bool {
	_, err := strconv.ParseFloat(plainNumber(cell, mark), 64)
	return err == nil
}

// isNumber reports whether cell is a number under either decimal mark. NaN counts.
func isNumber(cell string) bool { return readsWith(cell, '.') || readsWith(cell, ',') }

// decimalMark returns the mark that most cells of the first rows need. If every cell reads both
// ways, as 1,234 does, the separator settles it where custom is clear.
func (t table) decimalMark(separator rune) (byte, error) {
	var points, commas int
	var doubt error
	for i, r := range t.data {
		for c, cell := range r.cells {
			if c >= len(t.numeric) || !t.numeric[c] || !strings.ContainsAny(cell, ".,") {
				continue
			}
			switch point, comma := readsWith(cell, '.'), readsWith(cell, ','); {
			case point && !comma:
				points++
			case comma && !point:
				commas++
			case point && doubt == nil && strings.Contains(cell, ",") != (separator == ';'):
				doubt = r.errorf(c, "%q may have a decimal mark or a thousands separator: "+
					"save the file with commas between cells, decimal points and no thousands separators", cell)
			}
		}
		if i >= sampleRows && points+commas > 0 {
			break
		}
	}
	switch {
	case points+commas == 0 && doubt != nil:
		return 0, doubt
	case commas > points || points+commas == 0 && separator == ';':
		return ',', nil
	}
	return '.', nil
}
