package icareport

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Each path lies in a box of this many units, with Y downwards.
const boxWidth, boxHeight = 1600, 200

// line spreads the values across the box. Those at middle are half way down, and those at middle ± reach at its edges.
func line(values []float64, middle, reach float64) string {
	path := []byte{'M'}
	for i, v := range values {
		y := boxHeight / 2 * (1 - (v-middle)/max(reach, math.SmallestNonzeroFloat64))
		path = append(strconv.AppendInt(path, int64(i*boxWidth/max(1, len(values)-1)), 10), ' ')
		path = append(strconv.AppendInt(path, int64(math.Round(min(max(y, -20*boxHeight), 20*boxHeight))), 10), ' ')
	}
	return string(path)
}

// componentPath shows at least 4 deviations each way, so that a quiet stretch looks quiet.
func componentPath(trace []float64) string {
	low, high := floats.Min(trace), floats.Max(trace)
	return line(trace, (low+high)/2, max(4, 1.05*(high-low)/2))
}

func barsPath(weights []float64) (path string) {
	width, largest := boxWidth/float64(len(weights)), floats.Norm(weights, math.Inf(1))
	var text []byte
	for c, w := range weights {
		text = fmt.Appendf(text, "M%.1f %dv%.0fh%.1fV%[2]dz", (float64(c)+0.1)*width, boxHeight/2, -0.95*boxHeight/2*w/largest, 0.8*width)
	}
	return string(text)
}

// A row is one channel before and after.
type row struct {
	Name, Before, After string
}

// channelRows draws channels of a known unit or place on one scale, which it describes. Others each fill their row.
func channelRows(p *Page) (rows []row, scale string) {
	const deviationsPerRow = 6
	var deviations []float64
	for _, c := range p.Channels {
		deviations = append(deviations, stat.StdDev(c.Before, nil))
	}
	slices.Sort(deviations)
	height := roundStep(deviationsPerRow * deviations[len(deviations)/2])
	shared := height > 0 && (p.Unit != "" || slices.ContainsFunc(p.Channels, func(c Channel) bool { return c.Place != nil }))
	for _, c := range p.Channels {
		middle, reach := stat.Mean(c.Before, nil), height/2
		if !shared {
			all := slices.Concat(c.Before, c.After)
			middle, reach = (floats.Max(all)+floats.Min(all))/2, 0.55*(floats.Max(all)-floats.Min(all))
		}
		r := row{Name: c.Name, Before: line(c.Before, middle, reach)}
		if c.After != nil && !slices.Equal(c.Before, c.After) {
			r.After = line(c.After, middle, reach)
		}
		rows = append(rows, r)
	}
	if !shared {
		return rows, "Each channel is scaled to its own range."
	}
	return rows, fmt.Sprintf("Rows are %.4g %s apart.", height, map[bool]string{true: "units", false: p.Unit}[p.Unit == ""])
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least x.
func roundStep(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= x {
			return factor * power
		}
	}
	return 10 * power
}

// A tick is a label along an axis.
type tick struct {
	Percent float64
	Label   string
}

// ticks returns up to that many round values, short of the axis's end.
func ticks(from, to float64, most int) (out []tick) {
	step := roundStep((to - from) / float64(most))
	for i := math.Ceil(from / step); len(out) <= most && i*step < to-0.04*(to-from); i++ {
		label := strconv.FormatFloat(i*step, 'f', max(0, -int(math.Floor(math.Log10(step)))), 64)
		out = append(out, tick{math.Round(1e4*(i*step-from)/(to-from)) / 100, label})
	}
	return out
}
