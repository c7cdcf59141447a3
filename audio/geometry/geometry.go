// Package geometry says where the microphones of an array are, which is what it takes to tell a talker's direction.
//
//	array, err := geometry.Load("respeaker-usb")
//	config.Geometry, err = array.Pick(6, []int{1, 2, 3, 4}, nil)
package geometry

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
)

// A Point is x, y and z in metres, with z upwards. The origin may be anywhere.
type Point = [3]float64

// Nowhere stands for a channel that tells nothing of direction, such as a mix that the device has made.
func Nowhere() Point { return Point{math.NaN(), math.NaN(), math.NaN()} }

func isNowhere(p Point) bool { return math.IsNaN(p[0]) && math.IsNaN(p[1]) && math.IsNaN(p[2]) }

// The limits of an array, in metres. A wider one has people within it, and is more likely in centimetres.
const (
	MinSpacing = 0.002
	MaxWidth   = 2.0
)

// An Array is a set of microphones, in the order of their channels.
type Array struct {
	Mics []Point

	// A device that also sends other channels has this many in all, and this many before its microphones.
	channels, before int
}

// Each has its maker's figures and axes.
var named = map[string]Array{
	// Seeed's odas.cfg, in respeaker/usb_4_mic_array and in respeaker/mic_array.
	"respeaker-usb":  {Mics: []Point{{-0.032, 0}, {0, -0.032}, {0.032, 0}, {0, 0.032}}, channels: 6, before: 1},
	"respeaker-4mic": {Mics: []Point{{-0.0405, 0}, {0, 0.0405}, {0.0405, 0}, {0, -0.0405}}},

	// AEC_MIC_ARRAY_GEO, in the manual of Seeed's xvf_host.
	"respeaker-xvf3800": {Mics: []Point{{0.033, -0.033}, {0.033, 0.033}, {-0.033, 0.033}, {-0.033, -0.033}}, channels: 6, before: 2},

	// MATRIX's page on the Voice's microphones, and microphone_array_location.h in its HAL.
	"matrix-voice": {Mics: []Point{
		{0, 0}, {-0.03813, 0.00358}, {-0.02098, 0.03204}, {0.01197, 0.03638},
		{0.03591, 0.01332}, {0.03281, -0.01977}, {0.005, -0.03797}, {-0.02657, -0.02758},
	}},
	"matrix-creator": {Mics: []Point{
		{0.02009, -0.0485}, {-0.02009, -0.0485}, {-0.0485, -0.02009}, {-0.0485, 0.02009},
		{-0.02009, 0.0485}, {0.02009, 0.0485}, {0.0485, 0.02009}, {0.0485, -0.02009},
	}},
}

// Names returns those of the arrays that Load knows, in order.
func Names() []string { return slices.Sorted(maps.Keys(named)) }

// Load returns the array of one of the Names, in any case, or else what Parse makes of the file at that path.
func Load(nameOrPath string) (Array, error) {
	if array, known := named[strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(nameOrPath))]; known {
		array.Mics = slices.Clone(array.Mics)
		return array, nil
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return Array{}, fmt.Errorf("there is no file or array %q: give a file with x y z for each microphone, or one of %s",
			nameOrPath, strings.Join(Names(), ", "))
	} else if err != nil {
		return Array{}, err
	}
	defer file.Close()
	array, err := Parse(file)
	if err != nil {
		return Array{}, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return array, nil
}

// Pick returns a place for each of mics. Those and the references are channels of an input of the given width,
// counting from 0. The array may be for every channel, for all but the references, or for only the chosen ones,
// and is in the input's order in each case. A named array also knows which of its device's channels it is.
func (a Array) Pick(width int, mics, references []int) ([]Point, error) {
	var all, inputs, placed []int
	for channel := range width {
		all = append(all, channel)
		if !slices.Contains(references, channel) {
			inputs = append(inputs, channel)
		}
	}
	switch n := len(a.Mics); {
	case n == len(inputs):
		placed = inputs
	case a.before+n <= width && len(inputs) <= a.channels:
		placed = all[a.before : a.before+n]
	case n == width:
		placed = all
	case n == len(mics):
		placed = slices.Sorted(slices.Values(mics))
	default:
		return nil, fmt.Errorf("the geometry has %d microphones, and %d of the input's %d channels are microphones: "+
			"choose the array's channels, or give a line for each", n, len(mics), width)
	}
	points := make([]Point, len(mics))
	for m, channel := range mics {
		points[m] = Nowhere()
		if i := slices.Index(placed, channel); i >= 0 {
			points[m] = a.Mics[i]
		}
	}
	return points, Check(points)
}

// Check refuses microphones that cannot tell an azimuth, or that no array has.
func Check(mics []Point) error {
	var across float64 // As seen from above.
	for i, a := range mics {
		if sum := a[0] + a[1] + a[2]; !isNowhere(a) && (math.IsNaN(sum) || math.IsInf(sum, 0)) {
			return fmt.Errorf("microphone %d of the geometry is at %v: give metres", i+1, a)
		}
		for j, b := range mics[:i] {
			level := math.Hypot(a[0]-b[0], a[1]-b[1])
			switch apart := math.Hypot(level, a[2]-b[2]); {
			case apart > MaxWidth:
				return fmt.Errorf("microphones %d and %d of the geometry are %.4g m apart, and an array may be %v m wide: "+
					"give metres, not centimetres or millimetres", j+1, i+1, apart, MaxWidth)
			case apart < MinSpacing:
				return fmt.Errorf("microphones %d and %d of the geometry are in one place: give each its own, in metres", j+1, i+1)
			case level > across:
				across = level
			}
		}
	}
	if across < MinSpacing {
		return errors.New("a direction needs at least two microphones of the geometry, and not one above the other")
	}
	return nil
}
