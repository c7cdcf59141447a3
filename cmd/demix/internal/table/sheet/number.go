package sheet

import (
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// typography undoes the minus signs and the digit groups that spreadsheets print.
var typography = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "'", " ", "’", " ")

// plainNumber rewrites a cell whose decimal mark is '.' or ',' for strconv.
// It returns "" if the digits are not grouped as that mark implies.
func plainNumber(cell string, mark byte) string {
	if plain, simple := swapMark(cell, mark); simple {
		return plain
	}
	cell = typography.Replace(width.Fold.String(cell))
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		cell = "-" + cell[1:len(cell)-1] // As in accounts.
	} else if digits, negative := strings.CutSuffix(cell, "-"); negative {
		cell = "-" + digits
	}
	grouping := ","
	if mark == ',' {
		grouping = "."
	}
	whole, fraction, marked := strings.Cut(strings.ReplaceAll(cell, grouping, " "), string(mark))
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

// swapMark is plainNumber for the usual cell, which has only digits, signs, an exponent and the mark.
func swapMark(cell string, mark byte) (plain string, simple bool) {
	for i := range len(cell) {
		if b := cell[i]; b-'0' > 9 && b != mark && b|0x20 != 'e' && b != '+' && (b != '-' || i == len(cell)-1) {
			return "", false
		}
	}
	if mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	return cell, true
}

// number reads a cell. NaN and the infinities count as numbers.
func number(cell string, mark byte) (float64, bool) {
	if mark == '.' {
		if v, err := strconv.ParseFloat(cell, 64); err == nil {
			return v, true
		}
	}
	v, err := strconv.ParseFloat(plainNumber(cell, mark), 64)
	return v, err == nil
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

func readsWith(cell string, mark byte) bool {
	_, ok := number(cell, mark)
	return ok
}

// isNumber reports whether cell is a number under either decimal mark. NaN counts.
func isNumber(cell string) bool { return readsWith(cell, '.') || readsWith(cell, ',') }

// decimalMark returns the mark that most cells of the first rows need. If every cell reads both
// ways, as 1,234 does, the separator settles it where custom is clear.
func (l layout) decimalMark() (byte, error) {
	var points, commas, rows int
	var doubt error
	for r, err := range l.body() {
		if err != nil {
			return 0, err
		}
		for c, cell := range l.withoutUnits(r).cells {
			if c >= len(l.numeric) || !l.numeric[c] || !strings.ContainsAny(cell, ".,") {
				continue
			}
			switch point, comma := readsWith(cell, '.'), readsWith(cell, ','); {
			case point && !comma:
				points++
			case comma && !point:
				commas++
			case point && doubt == nil && strings.Contains(cell, ",") != (l.separator == ';'):
				doubt = r.errorf(c, "%q may have a decimal mark or a thousands separator: "+
					"save the file with commas between cells, decimal points and no thousands separators", cell)
			}
		}
		rows++
		if rows >= leadingRows && points+commas > 0 {
			break
		}
	}
	switch {
	case points+commas == 0 && doubt != nil:
		return 0, doubt
	case commas > points || points+commas == 0 && l.separator == ';':
		return ',', nil
	}
	return '.', nil
}
