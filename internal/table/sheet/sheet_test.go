package sheet

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// describe gives each channel as name[values] and each carried column as name{text}.
func describe(text string) (string, error) {
	columns, err := Read(strings.NewReader(text))
	var parts []string
	for _, c := range columns {
		if c.IsChannel() {
			parts = append(parts, fmt.Sprint(c.Name, c.Values))
		} else {
			parts = append(parts, fmt.Sprintf("%s{%s}", c.Name, strings.Join(c.Text, "|")))
		}
	}
	return strings.Join(parts, " "), err
}

const (
	rows     = "1.5,-2\n-0.25,1400\n3,0.5\n"
	named    = "a[1.5 -0.25 3] b[-2 1400 0.5]"
	nameless = "column 1[1.5 -0.25 3] column 2[-2 1400 0.5]"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a,b\n" + rows)
	for name, c := range map[string]struct{ text, want string }{
		"clean":            {"a,b\n" + rows, named},
		"byte-order mark":  {"\ufeff\"a\",b\n" + rows, named},
		"UTF-16":           {utf16, named},
		"CRLF":             {strings.ReplaceAll("a,b\n"+rows, "\n", "\r\n"), named},
		"CR":               {strings.ReplaceAll("a,b\n"+rows, "\n", "\r"), named},
		"tabs":             {strings.ReplaceAll("a,b\n"+rows, ",", "\t"), named},
		"spaces":           {strings.ReplaceAll("a,b\n"+rows, ",", "   "), named},
		"padding":          {strings.ReplaceAll("a,b\n"+rows, ",", " , "), named},
		"decimal commas":   {"a;b\n1,5;-2\n-0,25;1.400\n3;0,5\n", named},
		"quoted commas":    {"a,b\n\"1,5\",-2\n\"-0,25\",1400\n3,\"0,5\"\n", named},
		"typography":       {"a,b\n+1.5,−2\n(.25),\"1,400\"\n3e0,0.5\n", named},
		"empty rows":       {"\n,\na,b\n\n1.5,-2\n,\n-0.25,1400\n3,0.5\n,\n", named},
		"empty columns":    {",a,b,\n,1.5,-2,\n,-0.25,1400,\n,3,0.5,\n", named},
		"title":            {"Trial 7; \"left\" hand,\na,b\n" + rows, named},
		"title with comma": {"Monday, lab three\na,b\n" + rows, named},
		"notes":            {"rate,500\na,b\n" + rows, named},
		"units":            {"a,b\nuV,uV\n" + rows, named},
		"some units":       {"a,b,c\ns,uV\n1,5,2\n4,2,7\n", "a[1 4] b[5 2] c[2 7]"},
		"no header":        {rows, nameless},
		"only a title":     {"Trial 7\n" + rows, nameless},
		"numbered header":  {"0,1\n" + rows, "0[1.5 -0.25 3] 1[-2 1400 0.5]"},
		"uneven time":      {"Time (s);a\n0,1;5\n0,2;3\n0,9;4\n", "Time (s){0.1|0.2|0.9} a[5 3 4]"},
		"nameless time":    {"0.1,5\n0.21,3\n0.3,4\n", "column 1{0.1|0.21|0.3} column 2[5 3 4]"},
		"dates":            {"a;when\n5;01.02.2024\n3;02.02.2024\n", "a[5 3] when{01.02.2024|02.02.2024}"},
		"nameless dates":   {"2024-02-01 10:00,5\n2024-02-01 10:05,3\n", "column 1{2024-02-01 10:00|2024-02-01 10:05} column 2[5 3]"},
		"sensor named T":   {"T,a\n20,5\n22,3\n21,4\n", "T[20 22 21] a[5 3 4]"},
		"rising sensor":    {"cpi,a\n20,5\n21,3\n29,4\n", "cpi[20 21 29] a[5 3 4]"},
		"sparse labels":    {"a,b,event\n1.5,-2\n-0.25,1400,blink\n3,0.5\n", named + " event{|blink|}"},
	} {
		if got, err := describe(c.text); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestBadCellsAreLocated(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n\n1,oops\n" + rows:           `row 3, column 2: "oops" is not`,
		"1,oops\n" + rows:                  `row 1, column 2: "oops" is not`,
		"a,b\nNA,NA\n" + rows:              `row 2, column 1: "NA" is not`,
		"a,b\n,\n" + rows + "NaN,1\n":      `row 6, column 1: "NaN" is not`,
		"a,b\n" + rows + "1e999,1\n":       `row 5, column 1: "1e999" is not`,
		"a,b\n7\n" + rows:                  "row 2, column 2: the cell is empty",
		"a,b\n" + rows + rows + "1,2,3\n":  "row 8, column 3: this row has 3 cells",
		"a,b\n1,5,2,5\n3,5,4,5\n":          "row 1, column 3: the header has 2 names",
		"a;b\n1,5;2,5\n3.5;4,5\n":          `row 3, column 1: "3.5" does not have ','`,
		"a\tb\n1,234\t5\n7\t2,500\n":       `row 2, column 1: "1,234" may have`,
		"a,b\n$1.50,2\n$2.50,3\n":          `row 2, column 1: "$1.50" is not a plain number`,
		"d,a\n1 May,2\n2 May,3\nTotal,5\n": `row 4, column 1: "Total" is unlike`,
		"a,b\n":                            "no columns of numbers",
		"":                                 "no columns of numbers",
	} {
		if got, err := describe(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := describe("RIFF\x00\x00"); !errors.Is(err, ErrNotText) {
		t.Errorf("binary data gave %v", err)
	}
}

func TestTextNeverBecomesAFormula(t *testing.T) {
	var out strings.Builder
	err := Write(&out, []Column{
		{Name: "=1+1", Values: []float64{-1.5}},
		{Name: "@a,b", Text: []string{"+cmd"}},
		{Name: "-t", Values: []float64{-2}, Text: []string{"-2.00"}},
	})
	if want := "'=1+1,\"'@a,b\",'-t\n-1.5,'+cmd,-2.00\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}

func FuzzColumnsHaveEqualLengths(f *testing.F) {
	for _, seed := range []string{"a,b\n" + rows, "x\nt;a\n1:00;1,5\n\"", "0,1\n1.5", ",\n1\t2\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		columns, _ := Read(strings.NewReader(text))
		for _, c := range columns {
			if n := max(len(c.Values), len(c.Text)); n == 0 || n != max(len(columns[0].Values), len(columns[0].Text)) {
				t.Fatalf("column %q has %d rows", c.Name, n)
			}
		}
	})
}
