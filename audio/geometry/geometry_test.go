package geometry

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var triangle = []Point{{0.032, 0, 0}, {-0.016, 0.028, 0}, {-0.016, -0.028, 0}}

func same(a, b []Point) bool {
	return slices.EqualFunc(a, b, func(p, q Point) bool {
		return isNowhere(p) && isNowhere(q) || math.Abs(p[0]-q[0])+math.Abs(p[1]-q[1])+math.Abs(p[2]-q[2]) < 1e-9
	})
}

func TestParseTakesFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "0.032 0 0\n-0.016 0.028 0\n-0.016 -0.028 0\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":          plain,
		"UTF-16":         utf16,
		"Notepad":        "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"old Mac":        strings.ReplaceAll(plain, "\n", "\r"),
		"remarks":        "My array\n# made in 2024\n\n 0.032\t0\t0 # front\n\n-.016  +.028 0.\n-0.016 -0.028 0 // right\n\n",
		"CSV":            "x,y,z\n0.032,0,0\n-0.016,0.028,0\n-0.016,-0.028,0\n,,\n",
		"German CSV":     "X;Y;Z\n0,032;0;0\n-0,016;0,028;0\n-0,016;-0,028;0",
		"quoted commas":  `"0,032",0,0` + "\n" + `"-0,016","0,028",0` + "\n" + `"-0,016","-0,028",0`,
		"decimal commas": "0,032 0 0\n-0,016\t0,028\t0\n-0,016 -0,028 0,0",
		"no z":           "0.032, 0\n-0.016, 0.028\n-0.016, -0.028",
		"JSON":           "[[0.032, 0.0, 0.0], [-0.016, 0.028, 0.0], [-0.016, -0.028, 0.0]]",
		"JSON objects":   `[{"x": 0.032, "y": 0, "z": 0}, {"x": -0.016, "y": 0.028, "z": 0}, {"x": -0.016, "y": -0.028, "z": 0}]`,
		"savetxt":        "3.2e-02 0.0e+00 0.0e+00\n-1.6E-02 2.8e-02 0\n-1.6e-02 -2.8e-02 0",
		"xvf_host":       "AEC_MIC_ARRAY_GEO: [0.032, 0.000, 0.000, -0.016, 0.028, 0.000, -0.016, -0.028, 0.000]",
		"from a page":    "0.032\u00a00 0\n\u22120.016 0.028 0\n\u20130.016 \u22120.028 0",
		"names":          "Mic 1: 0.032 0 0\nmic2 -0.016 0.028 0\nright (x=-0.016, y=-0.028, z=0)",
		"pandas":         ",x,y,z\n0,0.032,0,0\n1,-0.016,0.028,0\n2,-0.016,-0.028,0",
		"numbered":       "1 0.032 0\n2 -0.016 0.028\n3 -0.016 -0.028",
		"millimetres":    "| Mic | Y (mm) | X (mm) |\n| --- | --- | --- |\n| 1 | 0 | 32 |\n| 2 | 28 | -16 |\n| 3 | -28 | -16 |",
		"titles":         "x_mm,y_mm,z_mm\n32,0,0\n-16,28,0\n-16,-28,0",
		"units":          "3.2 cm 0 0\n-16mm 28mm 0\n-0.016m -2.8cm 0",
	} {
		if got, err := Parse(strings.NewReader(text)); err != nil || !same(got.Mics, triangle) {
			t.Errorf("%s: got %v, %v", name, got.Mics, err)
		}
	}
}

func TestBadGeometriesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "it has 0 microphones",
		"0 0 0":                              "it has 1 microphones",
		"RIFF\x00\x00":                       "not a short text",
		strings.Repeat("0 0 0\n", 20000):     "not a short text",
		"0 0 0\n0.1 O 0":                     `line 2 has "o"`,
		"0 0 0\nnan 0 0":                     `line 2 has "nan"`,
		"0 0 0\n-0.1.2 0 0":                  `line 2 has "-0.1.2"`,
		"0 0 0\n0.1 0":                       "line 2 has 2 numbers, and line 1 has 3",
		"0 0 0\nand so on":                   "line 2 has no numbers",
		"0.1 0 -0.1 0\n0 0.1 0 -0.1\n":       "not a line for each axis",
		"0,032,0,0\n0,016,0,0\n0,1,0\n0,2,0": "line 1 has 4 numbers",
		"32 0 0\n-32 0 0":                    "not centimetres or millimetres",
		"1e999 0 0\n0 0 0":                   "give metres",
		"0.1 0 0\n0 0.1 0\n0.1 0 0":          "microphones 1 and 3 of the geometry are in one place",
		"0 0 0\n0 0 0.1":                     "one above the other",
	} {
		array, err := Parse(strings.NewReader(text))
		if err == nil {
			err = Check(array.Mics)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestLoadTakesANameOrAPath(t *testing.T) {
	for _, name := range append(Names(), "ReSpeaker_USB") {
		if array, err := Load(name); err != nil || Check(array.Mics) != nil {
			t.Errorf("%s: %v, %v", name, err, Check(array.Mics))
		}
	}
	path := filepath.Join(t.TempDir(), "array.txt")
	if _, err := Load(path); !strings.Contains(fmt.Sprint(err), "respeaker-usb") {
		t.Errorf("a missing file gave %v, want the names", err)
	}
	if err := os.WriteFile(path, []byte("0 0\n0.1 0"), 0o600); err != nil {
		t.Fatal(err)
	}
	if array, err := Load(path); err != nil || !same(array.Mics, []Point{{}, {0.1}}) {
		t.Errorf("got %v, %v", array.Mics, err)
	}
}

func TestPickFollowsTheChannels(t *testing.T) {
	usb, xvf := named["respeaker-usb"], named["respeaker-xvf3800"]
	file, p := Array{Mics: usb.Mics}, usb.Mics
	for name, c := range map[string]struct {
		array            Array
		width            int
		mics, references []int
		want             []Point
	}{
		"some, out of order":        {file, 4, []int{3, 0, 1}, nil, []Point{p[3], p[0], p[1]}},
		"only the chosen":           {file, 8, []int{5, 2, 3, 4}, nil, []Point{p[3], p[0], p[1], p[2]}},
		"all but a reference":       {file, 5, []int{1, 4}, []int{0}, []Point{p[0], p[3]}},
		"a line for the reference":  {file, 4, []int{0, 1, 3}, []int{2}, []Point{p[0], p[1], p[3]}},
		"a whole device":            {usb, 6, []int{0, 1, 2, 3, 4}, []int{5}, append([]Point{Nowhere()}, p...)},
		"part of a device":          {xvf, 6, []int{2, 3, 5}, nil, []Point{xvf.Mics[0], xvf.Mics[1], xvf.Mics[3]}},
		"a device's microphones":    {usb, 4, []int{0, 1, 2, 3}, nil, p},
		"those, and what it played": {usb, 5, []int{0, 1, 2, 3}, []int{4}, p},
		"too few lines":             {file, 6, []int{0, 1, 2, 3, 4, 5}, nil, nil},
	} {
		if got, err := c.array.Pick(c.width, c.mics, c.references); !same(got, c.want) || (err == nil) != (c.want != nil) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
