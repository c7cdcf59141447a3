package sheet

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

func read(ctx context.Context, text string, options Options) (*Sheet, error) {
	return Read(ctx, io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), options, func(float64) {})
}

// describe gives each channel as name[values] and each carried column as name{cells}, as Write has them.
func describe(text string, options Options) (string, error) {
	s, err := read(context.Background(), text, options)
	if err != nil {
		return "", err
	}
	defer s.Close()
	fields := []Field{{Name: "unused"}}
	for i, c := range s.Columns {
		if c.Role == column.Channel && c.Fault != nil {
			return "", c.Fault
		}
		fields = append(fields, Field{Name: c.Name, Copy: &s.Columns[i]})
	}
	var out strings.Builder
	if err := s.Write(context.Background(), &out, fields, s.Samples([]int{0})); err != nil {
		return "", err
	}
	records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil {
		panic(err)
	}
	var parts []string
	for i, c := range s.Columns {
		var cells []string
		for _, record := range records[1:] {
			cells = append(cells, record[i+1])
		}
		values := mat.NewDense(len(cells), 1, nil)
		if err := s.Samples([]int{i}).Read(values, 0); err != nil {
			return "", err
		}
		if c.Role == column.Channel {
			parts = append(parts, fmt.Sprint(c.Name, values.RawMatrix().Data))
		} else {
			parts = append(parts, fmt.Sprintf("%s{%s}", c.Name, strings.Join(cells, "|")))
		}
	}
	return strings.Join(parts, " "), nil
}

const (
	rows     = "1.5,-2\n-0.25,1400\n3,0.5\n"
	named    = "a[1.5 -0.25 3] b[-2 1400 0.5]"
	nameless = "column 1[1.5 -0.25 3] column 2[-2 1400 0.5]"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a,b\n" + rows)
	for name, c := range map[string]struct{ text, want string }{
		"clean":              {"a,b\n" + rows, named},
		"byte-order mark":    {"\ufeff\"a\",b\n" + rows, named},
		"UTF-16":             {utf16, named},
		"CRLF":               {strings.ReplaceAll("a,b\n"+rows, "\n", "\r\n"), named},
		"CR":                 {strings.ReplaceAll("a,b\n"+rows, "\n", "\r"), named},
		"tabs":               {strings.ReplaceAll("a,b\n"+rows, ",", "\t"), named},
		"spaces":             {strings.ReplaceAll("a,b\n"+rows, ",", "   "), named},
		"padding":            {strings.ReplaceAll("a,b\n"+rows, ",", " , "), named},
		"decimal commas":     {"a;b\n1,5;-2\n-0,25;1.400\n3;0,5\n", named},
		"quoted commas":      {"a,b\n\"1,5\",-2\n\"-0,25\",1400\n3,\"0,5\"\n", named},
		"typography":         {"a,b\n+1.5,−2\n(.25),\"1,400\"\n3e0,0.5\n", named},
		"empty rows":         {"\n,\na,b\n\n1.5,-2\n,\n-0.25,1400\n3,0.5\n,\n", named},
		"empty columns":      {",a,b,\n,1.5,-2,\n,-0.25,1400,\n,3,0.5,\n", named},
		"title":              {"Trial 7; \"left\" hand,\na,b\n" + rows, named},
		"title with comma":   {"Monday, lab three\na,b\n" + rows, named},
		"notes":              {"rate,500\na,b\n" + rows, named},
		"units":              {"a,b\nuV,uV\n" + rows, named},
		"some units":         {"a,b,c\ns,uV\n1,5,2\n4,2,7\n", "a[1 4] b[5 2] c[2 7]"},
		"no header":          {rows, nameless},
		"only a title":       {"Trial 7\n" + rows, nameless},
		"numbered header":    {"0,1\n" + rows, "0[1.5 -0.25 3] 1[-2 1400 0.5]"},
		"uneven time":        {"Time (s);a\n0,1;5\n0,2;3\n0,9;4\n", "Time (s){0.1|0.2|0.9} a[5 3 4]"},
		"nameless time":      {"0.1,5\n0.21,3\n0.3,4\n", "column 1{0.1|0.21|0.3} column 2[5 3 4]"},
		"dates":              {"a;when\n5;01.02.2024\n3;02.02.2024\n", "a[5 3] when{01.02.2024|02.02.2024}"},
		"nameless dates":     {"2024-02-01 10:00,5\n2024-02-01 10:05,3\n", "column 1{2024-02-01 10:00|2024-02-01 10:05} column 2[5 3]"},
		"sensor named T":     {"T,a\n20,5\n22,3\n21,4\n", "T[20 22 21] a[5 3 4]"},
		"rising sensor":      {"cpi,a\n20,5\n21,3\n29,4\n", "cpi[20 21 29] a[5 3 4]"},
		"wide digits":        {"a,b\n１．５,－２\n-0.25,1400\n3,0.5\n", named},
		"trailing minus":     {"a,b\n1.5,2-\n0.25-,1400\n3,0.5\n", named},
		"units in cells":     {"a,b\n1.5 µV,-$2\n-0.25 µV,\"$1,400\"\n3µV,$0.5\n", named},
		"percent and euros":  {"a;b\n1,5%;-2 €\n-0,25%;1.400 €\n3%;0,5 €\n", named},
		"code fence":         {"```csv\na,b\n" + rows + "```\n", named},
		"notes below":        {"a,b\n" + rows + "Source: lab 3\n", named},
		"NUL padding":        {"a,b\n1.5\x00,-2\n-0.25,1400\n3,0.5\n\x00\x00", named},
		"total":              {"a,b\n" + rows + "Total,1398.5\n", named},
		"totals by name":     {"who,a,b\nx,1.5,-2\ny,-0.25,1400\nz,3,0.5\nTOTAL:,4,1398\nMean,1,466\n", "who{x|y|z} " + named},
		"totals by sum":      {"who,a,b\nx,1.5,-2\ny,-0.25,1400\nz,3,0.5\n合計,4.25,1398.5\n", "who{x|y|z} " + named},
		"bare totals":        {"a,b\n" + rows + "4.25,1398.5\n", named},
		"a label called max": {"who,a,b\nmax,1.5,-2\ny,-0.25,1400\nmax,3,0.5\n", "who{max|y|max} " + named},
		"tickers":            {"Date,7203,6758\n4 May,1.5,-2\n5 May,-0.25,1400\n6 May,3,0.5\n", "Date{4 May|5 May|6 May} 7203[1.5 -0.25 3] 6758[-2 1400 0.5]"},
		"time and numbers":   {"time,450,500\n1,1.5,-2\n2,-0.25,1400\n4,3,0.5\n", "time{1|2|4} 450[1.5 -0.25 3] 500[-2 1400 0.5]"},
		"wavelengths":        {"450,500,550\n0.1,0.5,0.2\n0.7,0.3,0.4\n", "450[0.1 0.7] 500[0.5 0.3] 550[0.2 0.4]"},
		"missing electrodes": {"a,x,y,z,b\n1.5,nan,NA,,-2\n-0.25,nan,NA,,1400\n3,nan,NA,,0.5\n", "a[1.5 -0.25 3] x{nan|nan|nan} y{NA|NA|NA} z{||} b[-2 1400 0.5]"},
		"markers with gaps":  {"a,b,Trigger\n1.5,-2,007\n-0.25,1400\n3,0.5,-1\n", named + " Trigger{007||-1}"},
		"sparse labels":      {"a,b,event\n1.5,-2\n-0.25,1400,blink\n3,0.5\n", named + " event{|blink|}"},
	} {
		if got, err := describe(c.text, Options{}); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestBadCellsAreLocated(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n\n1,oops\n" + rows:                       `row 3, column 2: "oops" is not`,
		"1,oops\n" + rows:                              `row 1, column 2: "oops" is not`,
		"a,b\nNA,NA\n" + rows:                          `row 2, column 1: "NA" is not`,
		"a,b\n,\n" + rows + "NaN,1\n":                  `row 6, column 1: "NaN" is not`,
		"a,b\n" + rows + "1e999,1\n":                   `row 5, column 1: "1e999" is not`,
		"a,b\n7\n" + rows:                              "row 2, column 2: the cell is empty",
		"a,b\n" + rows + rows + "1,2,3\n":              "row 8, column 3: this row has 3 cells",
		"a,b\n1,5,2,5\n3,5,4,5\n":                      "row 1, column 3: the header has 2 names",
		"a;b\n1,5;2,5\n3.5;4,5\n":                      `row 3, column 1: "3.5" does not have ','`,
		"a\tb\n1,234\t5\n7\t2,500\n":                   `row 2, column 1: "1,234" may have`,
		"a,b\n$1.50,2\n£2.50,3\n€4,7\n3 kr,1\n":        `row 2, column 1: "$1.50" is not a plain number`,
		"d,a\n1 May,2\n2 May,3\nLater,9\n":             `row 4, column 1: "Later" is unlike the cells above it: add --footer 1`,
		"d,a\n1 May,2\n2 May,3\nSubtotal,5\n3 May,1\n": `row 4, column 1: "Subtotal" stands among`,
		"d,a,b\n1 May,2,1\n2 May,3,7\n3 May,1,4\n4 Ma": "row 5, column 2: the cell is empty",
		"a,b\nx,y\n":                                   "no columns of numbers",
		"a,b\n":                                        "no samples below it",
		"":                                             "is empty",
	} {
		if got, err := describe(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := describe("RIFF\x00\x00", Options{}); !errors.Is(err, ErrNotText) {
		t.Errorf("binary data gave %v", err)
	}
}

// noisy returns rows of three channels around the given level, to the given decimals.
func noisy(level float64, decimals int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for range 40 {
		fmt.Fprintf(&text, "%.*f,%.*f,%.*f\n", decimals, level+40*random.NormFloat64(),
			decimals, level+40*random.NormFloat64(), decimals, level+40*random.NormFloat64())
	}
	return text.String()
}

func TestAFirstRowOfNumbersIsAHeaderOnlyIfItIsUnlikeTheRest(t *testing.T) {
	yes, no := true, false
	for name, c := range map[string]struct {
		text    string
		options Options
		want    string
	}{
		"codes above prices":            {"7203,6758,9984\n" + noisy(500, 2), Options{}, "7203["},
		"wavelengths above counts":      {"450,500,550\n" + noisy(500, 0), Options{}, "450["},
		"zeros at the start":            {"0,0,0\n" + noisy(500, 2), Options{}, "column 1[0 "},
		"a wild first sample":           {"9000.1,-7000.3,8000.7\n" + noisy(500, 2), Options{}, "column 1[9000.1 "},
		"a sample like the rest":        {noisy(500, 0), Options{}, "column 1["},
		"a clock from 0":                {"0,1\n0.5,0.3\n1,0.7\n1.5,0.2\n", Options{}, "column 1{0|0.5|"},
		"codes above whole prices":      {"7203,6758,9984\n" + noisy(500, 0), Options{}, "add --header yes"},
		"settled as a header":           {"7203,6758,9984\n" + noisy(500, 0), Options{Header: &yes}, "7203["},
		"settled as a sample":           {"450,500,550\n" + noisy(500, 2), Options{Header: &no}, "column 1[450 "},
		"names above, and a yes":        {"a,b,c\n450,500,550\n" + noisy(500, 2), Options{Header: &yes}, "a[450 "},
		"a title above the wavelengths": {"Run 7\n450,500,550\n" + noisy(5, 2), Options{}, "450["},
	} {
		if got, err := describe(c.text, c.options); !strings.HasPrefix(got, c.want) && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %.40q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestFooterSettlesTheLastRows(t *testing.T) {
	for footer, want := range []string{"d{1 May|2 May|Total} a[2 3 5]", "d{1 May|2 May} a[2 3]"} {
		if got, err := describe("d,a\n1 May,2\n2 May,3\nTotal,5\n", Options{Footer: &footer}); got != want {
			t.Errorf("a footer of %d: got %q, %v", footer, got, err)
		}
	}
}

func TestMixturesOfSwitchesAreChannels(t *testing.T) {
	text := "a,b\n" + strings.Repeat("0,0\n2,1\n3,4\n1,3\n2,1\n", 20)
	if got, err := describe(text, Options{}); strings.Count(got, "[") != 2 {
		t.Errorf("got %.40q, %v", got, err)
	}
}

func TestTextNeverBecomesAFormula(t *testing.T) {
	s, err := read(t.Context(), "=1+1,\"@a,b\",-time\n-1.5,+cmd,-2.00\n7.5,-x;=y,-1.00\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	c := s.Columns
	err = s.Write(t.Context(), &out, []Field{{Name: c[0].Name}, {Name: c[1].Name, Copy: &c[1]}, {Name: c[2].Name, Copy: &c[2]}}, s.Samples([]int{0}))
	if want := "'=1+1,\"'@a,b\",'-time\n-1.5,'+cmd,-2.00\n7.5,\"'-x;=y\",-1.00\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}

func FuzzWhatIsReadCanBeWrittenAndHasFiniteChannels(f *testing.F) {
	for _, seed := range []string{"a,b\n" + rows, "x\nt;a\n1:00;1,5\n\"", "0,1\n1.5", ",\n1\t2\n", "d,$1\n1 May,$2\nTotal,3%\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := describe(text, Options{})
		if err != nil && strings.Contains(err.Error(), "has changed") || strings.Contains(got, "[NaN") && !strings.Contains(text, "[NaN") {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
